package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

// Choice reads a query parameter that must be one of choices, in any letter case. It returns "" if the parameter is missing.
func Choice[Word ~string](c *fiber.Ctx, name string, choices []Word) (Word, error) {
	chosen := Word(strings.ToLower(text.Trim(Query(c, name))))
	if chosen != "" && !slices.Contains(choices, chosen) {
		return "", problem.New(problem.InvalidField, "%s is one of %s.", name, strings.Trim(fmt.Sprint(choices), "[]"))
	}
	return chosen, nil
}
