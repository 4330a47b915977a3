package bounce

import (
	"context"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"counterfoil/internal/problem"
)

// Provider reads the webhooks of one mail service, such as Postmark.
type Provider interface {
	// Events authenticates a webhook request, and returns the deliveries, bounces and complaints in it.
	Events(ctx context.Context, header http.Header, body []byte) ([]Event, error)
	// Headers returns the headers to add to a mail. They make the provider quote the mail's id in its
	// events, and stop it from rewriting the mail's links to track clicks.
	Headers(id uuid.UUID) map[string]string
}

// idField is the name under which a provider's metadata carries a mail's id.
const idField = "counterfoil_id"

var (
	errUnauthenticated = problem.New(problem.Unauthorized, "The request's signature or credentials are missing, wrong or too old.")
	errInvalidJSON     = problem.New(problem.InvalidBody, "The body is not this provider's JSON.")
)

// mailHeaders is how SES and Resend list the headers of the mail that an event is about.
type mailHeaders []struct {
	Name  string
	Value string
}

func (h mailHeaders) get(name string) string {
	for _, header := range h {
		if strings.EqualFold(header.Name, name) {
			return header.Value
		}
	}
	return ""
}
