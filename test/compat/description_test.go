package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	. "counterfoil/test/bed"
)

// terms are a description as flat statements. A later one keeps every offer, and adds no demand
// to what was offered before.
type terms struct {
	offers  []string
	demands []demand
}

type demand struct{ on, what string }

func termsOf(t *testing.T, yaml string) (all terms) {
	description := Must(openapi3.NewLoader().LoadFromData([]byte(yaml)))(t)
	all.schema("webhook", description.Components.Schemas["WebhookEvent"].Value, false)
	for path, item := range description.Paths.Map() {
		for method, operation := range item.Operations() {
			all.operation(method+" "+path, operation, item.Parameters)
		}
	}
	return all
}

func (all *terms) offer(format string, args ...any) {
	all.offers = append(all.offers, fmt.Sprintf(format, args...))
}

func (all *terms) demand(holds bool, on, what string) {
	if holds {
		all.demands = append(all.demands, demand{on, what})
	}
}

func (all *terms) operation(name string, operation *openapi3.Operation, shared openapi3.Parameters) {
	all.offer("%s", name)
	all.offer("%s is called %s", name, operation.OperationID)
	for _, parameter := range slices.Concat(shared, operation.Parameters) {
		all.schema(name+" "+parameter.Value.In+" "+parameter.Value.Name, parameter.Value.Schema.Value, true)
		all.demand(parameter.Value.Required, name, "needs "+parameter.Value.Name)
	}
	if body := operation.RequestBody; body != nil {
		all.demand(body.Value.Required, name, "needs a body")
		for media, content := range body.Value.Content {
			all.schema(name+" takes "+media, content.Schema.Value, true)
		}
	}
	for status, response := range operation.Responses.Map() {
		all.offer("%s %s", name, status)
		for header := range response.Value.Headers {
			all.offer("%s %s has the header %s", name, status, header)
		}
		for media, content := range response.Value.Content {
			all.schema(name+" "+status+" "+media, content.Schema.Value, false)
		}
	}
}

// schema turns both ways: a required field is a demand in a request, and an offer in a response.
func (all *terms) schema(at string, s *openapi3.Schema, request bool) {
	all.offer("%s", at)
	for _, kind := range s.Type.Slice() {
		all.offer("%s is %s %s", at, kind, s.Format)
	}
	for _, value := range s.Enum {
		all.offer("%s may be %v", at, value)
	}
	all.demand(request && len(s.Enum) > 0, at, "is one of a list")
	all.demand(request && s.MaxLength != nil, at, fmt.Sprint("is no longer than ", orZero(s.MaxLength)))
	all.demand(request && s.MinLength > 0, at, fmt.Sprint("is no shorter than ", s.MinLength))
	all.demand(request && !s.Nullable, at, "is never null")
	all.demand(!request && s.Nullable, at, "may be null")
	for _, field := range s.Required {
		if all.demand(request, at, "needs "+field); !request {
			all.offer("%s always has %s", at, field)
		}
	}
	for field, property := range s.Properties {
		all.schema(at+"."+field, property.Value, request)
	}
	for _, part := range slices.Concat(s.AllOf, s.OneOf, s.AnyOf) {
		all.schema(at, part.Value, request)
	}
	if s.Items != nil {
		all.schema(at+"[]", s.Items.Value, request)
	}
}

func orZero(n *uint64) uint64 {
	if n == nil {
		return 0
	}
	return *n
}

func breaks(released, now terms) (found []string) {
	for _, offer := range released.offers {
		if !slices.Contains(now.offers, offer) {
			found = append(found, "gone: "+offer)
		}
	}
	for _, d := range now.demands {
		if slices.Contains(released.offers, d.on) && !slices.Contains(released.demands, d) {
			found = append(found, "new: "+d.on+" "+d.what)
		}
	}
	return found
}

func currentDescription(t *testing.T) string {
	return string(Must(os.ReadFile(Root() + "/web/api/openapi.yaml"))(t))
}

// alwaysDemanded is what 0.1.0 refused a request without, though its description didn't say so.
// TestAllThatAReleaseTookStillPasses holds that the server asks no more than it did.
var alwaysDemanded = []string{
	"new: POST /v1/email-verifications needs Idempotency-Key",
	"new: POST /v1/email-verifications/{id}/resend needs Idempotency-Key",
	"new: POST /v1/email-verifications/confirm takes application/json needs token",
	"new: POST /v1/email-verifications/confirm takes application/json needs verification_id",
	"new: POST /v1/email-verifications/confirm takes application/json needs code",
}

func TestAllThatAReleaseTookStillPasses(t *testing.T) {
	t.Parallel()
	const create, confirm = "/v1/email-verifications", "/v1/email-verifications/confirm"
	s := NewSite(t)
	receipt, mail := s.Begin("1", "ana@example.com")
	s.Post(confirm, "", Fields{"token": mail.Token(), "verification_id": receipt.Get("verification_id"), "code": ""}).Want(200)
	receipt, mail = s.Begin("2", "bo@example.com")
	s.Post(confirm, "", Fields{"token": "", "verification_id": receipt.Get("verification_id"), "code": mail.Code}).Want(200)

	s.Loose = true // OpenAPI can't say that one of two headers is required
	receipt = s.Call("POST", create, `{"user_id": 3, "email": "cy@example.com"}`, "X-Request-Key", "k").Want(201)
	s.Call("POST", receipt.Path()+"/resend", "", "X-Request-Key", "k2").Want(202)
}

func TestDescriptionOnlyGrows(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(t *testing.T, dir string) {
		released := string(Must(os.ReadFile(filepath.Join(dir, "openapi.yaml")))(t))
		found := breaks(termsOf(t, released), termsOf(t, currentDescription(t)))
		found = slices.DeleteFunc(found, func(b string) bool { return slices.Contains(alwaysDemanded, b) })
		Equal(t, "breaks", strings.Join(found, "\n"), "")
	})
}

func TestBreaksInTheDescriptionAreFound(t *testing.T) {
	t.Parallel()
	current := currentDescription(t)
	for _, c := range []struct{ from, to, want string }{
		{"/v1/results/redeem:", "/v1/results/spend:", "gone: POST /v1/results/redeem"},
		{"required: [user_id, email]", "required: [user_id, email, locale]", "needs locale"},
		{"maxLength: 1024", "maxLength: 100", "no longer than 100"},
		{"[issued, reused, rotated,", "[issued, rotated,", "may be reused"},
		{"page_url: { type: string,", "page_url: { type: string, nullable: true,", "page_url may be null"},
		{"token_version: { type: integer", "token_version: { type: string", "token_version is integer"},
	} {
		Contains(t, strings.Join(breaks(termsOf(t, current), termsOf(t, strings.Replace(current, c.from, c.to, 1))), "\n"), c.want)
	}
	grown := strings.NewReplacer(
		"[issued, reused,", "[issued, renewed, reused,",
		"  result: { type: string }", "  result: { type: string }\n                note: { type: string }",
	).Replace(current)
	Equal(t, "breaks in a description that grew", len(breaks(termsOf(t, current), termsOf(t, grown))), 0)
}
