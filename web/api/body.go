package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strings"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

// read returns the request's caller, with its idempotency key, and the decoded JSON body. An empty body counts as {}.
func read[Body any](c *fiber.Ctx) (caller verification.Caller, body Body, err error) {
	// Leave the client address empty: the request comes from the app's server, not from the person who verifies.
	caller.RequestID = web.Caller(c).RequestID
	if caller.Key, err = web.HeaderKey(c); err != nil {
		return caller, body, err
	}
	body, err = decode[Body](c.BodyRaw())
	return caller, body, err
}

// decode parses a JSON body. It refuses unknown fields, so that a misspelt field such as return_url is not silently ignored.
func decode[Body any](raw []byte) (body Body, err error) {
	raw, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&body); err == nil {
		if _, err = decoder.Token(); !errors.Is(err, io.EOF) {
			err = errors.New("more follows the first value")
		}
	}
	mismatch, mismatched := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, io.EOF):
		return body, nil
	case web.IsRefusal(err):
		return body, err
	case mismatched && mismatch.Type.Kind() == reflect.Bool:
		return body, problem.New(problem.InvalidBody, "%s must be true or false.", mismatch.Field)
	case mismatched && mismatch.Field != "":
		return body, problem.New(problem.InvalidBody, "%s must be a string.", mismatch.Field)
	case mismatched:
		return body, problem.New(problem.InvalidBody, "The body must be a JSON object.")
	}
	return body, problem.New(problem.InvalidBody, "The body can't be read as JSON: %s.", text.Line(strings.TrimPrefix(err.Error(), "json: ")))
}

// userID is a user id in JSON. It accepts a string, or an integer of any size, whose digits are kept as written.
type userID string

var integer = regexp.MustCompile(`^-?\d+$`)

func (id *userID) UnmarshalJSON(raw []byte) error {
	if integer.Match(raw) {
		*id = userID(raw)
		return nil
	}
	if json.Unmarshal(raw, (*string)(id)) != nil {
		return verification.CheckUserID("")
	}
	return nil
}

// withClient sets the caller's client address from the field client_ip, if the app gave one.
func withClient(caller verification.Caller, clientIP string) (verification.Caller, error) {
	if clientIP == "" {
		return caller, nil
	}
	var readable bool
	if caller.Client, readable = web.ParseClient(clientIP); !readable {
		return caller, problem.New(problem.InvalidField, "client_ip must be one IPv4 or IPv6 address.")
	}
	return caller, nil
}
