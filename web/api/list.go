package api

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/text"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

const (
	usualLimit = 50
	maxLimit   = 200
)

var listParameters = []string{"purpose", "status", "email", "user_id", "tag", "delivery", "created_after", "created_before", "limit", "cursor"}

type listAnswer struct {
	Data       []listed `json:"data"`
	NextCursor *string  `json:"next_cursor"`
}

func (a *API) verificationList(c *fiber.Ctx) error {
	filter, err := readFilter(c)
	if err != nil {
		return err
	}
	page, err := a.reports(c).Verifications(c.UserContext(), filter)
	if err != nil {
		return err
	}
	answer := listAnswer{Data: []listed{}}
	for _, row := range page.Rows {
		user := ledger.User{ExternalID: row.ExternalID, Origin: row.Origin}
		answer.Data = append(answer.Data, listedOf(verification.Record{Verification: row.Verification, User: user, Status: row.Status}, row.LastMail))
	}
	if page.Older != nil {
		answer.NextCursor = new(formatCursor(keyOf(c).AppID, *page.Older))
	}
	return c.JSON(answer)
}

// checkParameters refuses unknown, repeated and empty query parameters. If such a filter were ignored, the list would
// hold everybody, and a caller's bulk job would act on all of them.
func checkParameters(c *fiber.Ctx) error {
	seen := map[string]bool{}
	for rawName, value := range c.Request().URI().QueryArgs().All() {
		name := string(rawName)
		switch {
		case !slices.Contains(listParameters, name):
			return problem.New(problem.InvalidField, "There is no parameter %q. There are: %s.", text.Line(name), strings.Join(listParameters, ", "))
		case seen[name]:
			return problem.New(problem.InvalidField, "%s is given twice, and takes one value.", name)
		case text.Trim(string(value)) == "" && name != "cursor":
			return problem.New(problem.InvalidField, "%s is empty. Give it a value, or leave it out.", name)
		}
		seen[name] = true
	}
	return nil
}

func readFilter(c *fiber.Ctx) (f report.VerificationFilter, err error) {
	if err := checkParameters(c); err != nil {
		return f, err
	}
	if f.Size, err = readLimit(c); err != nil {
		return f, err
	}
	if f.Purposes, err = readPurposes(c); err != nil {
		return f, err
	}
	if f.Status, err = web.Choice(c, "status", ledger.Statuses); err != nil {
		return f, err
	}
	if f.Delivery, err = web.Choice(c, "delivery", ledger.MailStates); err != nil {
		return f, err
	}
	if f.Address, err = readEmail(c); err != nil {
		return f, err
	}
	if f.UserID = web.Query(c, "user_id"); f.UserID != "" {
		if err := verification.CheckUserID(f.UserID); err != nil {
			return f, err
		}
	}
	if f.Tag, err = verification.ParseTag(web.Query(c, "tag")); err != nil {
		return f, err
	}
	if f.After, err = readTime(c, "created_after", time.Unix(0, 0)); err != nil {
		return f, err
	}
	before, err := readTime(c, "created_before", report.Newest.At)
	if err != nil {
		return f, err
	}
	if f.Before, err = parseCursor(keyOf(c).AppID, text.Trim(web.Query(c, "cursor"))); err != nil {
		return f, err
	}
	f.Before = f.Before.Until(before)
	return f, nil
}

func readLimit(c *fiber.Ctx) (int, error) {
	typed := text.Trim(web.Query(c, "limit"))
	if typed == "" {
		return usualLimit, nil
	}
	limit, err := strconv.Atoi(typed)
	if err != nil || limit < 1 || limit > maxLimit {
		return 0, problem.New(problem.InvalidField, "limit is a whole number from 1 to %d.", maxLimit)
	}
	return limit, nil
}

// readPurposes returns the purposes to list. The default is verify alone, so that a caller who knows nothing of purposes never takes
// a sign-in for a verified address.
func readPurposes(c *fiber.Ctx) ([]ledger.Purpose, error) {
	const anyPurpose = "any"
	chosen, err := web.Choice(c, "purpose", slices.Concat(ledger.Purposes, []ledger.Purpose{anyPurpose}))
	if chosen == anyPurpose {
		return ledger.Purposes, nil
	}
	return []ledger.Purpose{cmp.Or(chosen, ledger.PurposeVerify)}, err
}

func readEmail(c *fiber.Ctx) (string, error) {
	typed := web.Query(c, "email")
	if typed == "" {
		return "", nil
	}
	parsed, err := address.Parse(typed)
	if err != nil {
		return "", problem.New(problem.InvalidEmail, "%v In a query, write a plus as %%2B.", err)
	}
	return parsed.Folded(), nil
}

// readTime parses a query parameter as an RFC 3339 time, or as a date, which means midnight UTC. If the parameter is missing,
// it returns the argument "otherwise". A time without a zone is ambiguous, and is refused.
func readTime(c *fiber.Ctx, name string, otherwise time.Time) (time.Time, error) {
	typed := strings.ToUpper(text.Trim(web.Query(c, name)))
	if typed == "" {
		return otherwise, nil
	}
	date, clock := typed, "00:00:00Z"
	if end := strings.IndexAny(typed, "T "); end >= 0 {
		date, clock = typed[:end], typed[end+1:]
	}
	// An offset's plus arrives as a space unless it was percent-encoded.
	at, err := time.Parse(time.RFC3339, date+"T"+strings.Replace(clock, " ", "+", 1))
	if err != nil {
		return time.Time{}, problem.New(problem.InvalidField, "%s is a time with its zone, such as 2026-03-31T09:00:00Z, or a date.", name)
	}
	return at, nil
}

// storedCursor is the binary form of a list cursor. It includes the app, so that a cursor from another app's list is
// refused.
type storedCursor struct {
	App    int32
	Micros int64
	ID     uuid.UUID
}

func formatCursor(app ledger.AppID, cursor report.Cursor) string {
	packed, _ := binary.Append(nil, binary.BigEndian, storedCursor{App: int32(app), Micros: cursor.At.UnixMicro(), ID: cursor.ID}) // can't fail for a fixed-size struct
	return base64.RawURLEncoding.EncodeToString(packed)
}

func parseCursor(app ledger.AppID, typed string) (report.Cursor, error) {
	if typed == "" {
		return report.Newest, nil
	}
	errUnknown := problem.New(problem.InvalidField, "cursor is not a next_cursor of this app's list.")
	var stored storedCursor
	packed, err := base64.RawURLEncoding.DecodeString(typed)
	if err != nil {
		return report.Cursor{}, errUnknown
	}
	if used, err := binary.Decode(packed, binary.BigEndian, &stored); err != nil || used != len(packed) {
		return report.Cursor{}, errUnknown
	}
	if ledger.AppID(stored.App) != app || stored.Micros < 0 || stored.Micros > report.Newest.At.UnixMicro() {
		return report.Cursor{}, errUnknown
	}
	return report.Cursor{At: time.UnixMicro(stored.Micros), ID: stored.ID}, nil
}
