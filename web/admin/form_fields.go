package admin

// The fields that every form has. The view's formFields writes them.

import (
	"crypto/hmac"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/text"
	"counterfoil/web"
)

// unkeptFields are never stored, or shown again.
var unkeptFields = []string{"password", "current", "code", "request_key", "stamp"}

// senderOf is the operator who is signed in or else, by the form's stamp, the one whose session has ended.
func (con *Console) senderOf(c *fiber.Ctx) (uuid.UUID, error) {
	if err := con.identify(c); !errors.Is(err, errNotSignedIn) {
		return operatorOf(c).ID, err
	}
	stamp := web.Field(c, "stamp")
	named, _, _ := strings.Cut(stamp, ".")
	id := web.IDOrNil(named)
	if !hmac.Equal([]byte(stamp), []byte(con.stampOf(id))) {
		return uuid.Nil, operator.ErrNoOperator
	}
	_, err := con.accounts.Get(c.UserContext(), id)
	return id, err
}

// stampOf goes into an operator's forms. Without it, a stranger could have forms kept, and fill an operator's page with them.
func (con *Console) stampOf(id uuid.UUID) string {
	return id.String() + "." + hex.EncodeToString(con.keyring.FormStamp(id))
}

// formID covers the target and every field, so one request_key on two targets names two forms.
func (con *Console) formID(c *fiber.Ctx, sender uuid.UUID) uuid.UUID {
	fields := web.Fields(c)
	if fields.Get("request_key") == "" {
		fields.Set("request_key", rand.Text())
	}
	return con.keyring.FormID(sender, c.Path()+"?"+fields.Encode())
}

func typedFields(c *fiber.Ctx) url.Values {
	fields := web.Fields(c)
	for _, name := range unkeptFields {
		fields.Del(name)
	}
	return fields
}

// triesOf is for a form that a page shows again: the outcomes of its latest tries, with spaces between.
func triesOf(c *fiber.Ctx) string {
	const most = 50
	tries := append(strings.Fields(outcomeOf(c).Typed.Get("tries")), c.Query(outcomeParameter))
	return strings.Join(tries[max(len(tries)-most, 0):], " ")
}

func earlierTries(field string) (ids []uuid.UUID) {
	for id := range strings.FieldsSeq(field) {
		ids = append(ids, web.IDOrNil(id))
	}
	return ids
}

// consolePage returns a path that a browser gave, if it is one of the console's.
func consolePage(given, otherwise string) string {
	const maxLength = 4000
	page, err := url.Parse(given)
	if err != nil || !strings.HasPrefix(given, overviewPath) || !text.Plain(given, maxLength) {
		return otherwise
	}
	if page.Path != overviewPath && !strings.HasPrefix(page.Path, overviewPath+"/") {
		return otherwise
	}
	return given
}

// act is the operator and the form's reason, with no idempotency key. It is for a use case that is safe to repeat.
func act(c *fiber.Ctx) auditlog.Act {
	return auditlog.Act{Actor: operatorOf(c).Email, Reason: text.Line(web.Field(c, "reason"))}
}

// keyedAct also has the form's id as an idempotency key, for a use case that must not run twice.
// That holds even if the form's outcome is lost.
func keyedAct(c *fiber.Ctx) auditlog.Act {
	by := auditlog.Act{Actor: operatorOf(c).Email, Reason: text.Trim(web.Field(c, "reason"))}
	if id, _ := c.Locals(formLocal{}).(uuid.UUID); web.Field(c, "request_key") != "" {
		by.Key = id.String()
	}
	return by
}

// parseNumber reads the number of a settings version or an experiment. For anything else it gives 0, which neither has.
func parseNumber(typed string) int {
	number, err := strconv.ParseUint(typed, 10, 31)
	if err != nil {
		return 0
	}
	return int(number)
}
