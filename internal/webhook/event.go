// Package webhook tells the app what happened, after the Standard Webhooks specification.
package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

// Type names an event.
type Type string

// The events.
const (
	Verified    Type = "verification.verified"
	MailBounced Type = "mail.bounced"
	MailFailed  Type = "mail.failed"
	UserErased  Type = "user.erased"
	Declined    Type = "verification.declined"
	Expired     Type = "verification.expired"
)

// Types lists them all.
var Types = []Type{Verified, MailBounced, MailFailed, UserErased, Declined, Expired}

// UsualTypes are what an endpoint gets unless it asks for others. The list never grows, so that no receiver gets a type that it doesn't know.
var UsualTypes = []Type{Verified, MailBounced, MailFailed, UserErased}

// ParseTypes reads a list with commas or spaces between, and returns it in the order of Types.
func ParseTypes(typed string) ([]Type, error) {
	names := text.List(strings.ToLower(typed))
	if len(names) == 0 {
		return nil, problem.New(problem.InvalidField, "Choose at least one event.")
	}
	for _, name := range names {
		if !slices.Contains(Types, Type(name)) {
			return nil, problem.New(problem.InvalidField, "There is no event %q. There are: %s.", text.Line(name), SpellTypes(Types))
		}
	}
	return slices.DeleteFunc(slices.Clone(Types), func(t Type) bool { return !slices.Contains(names, string(t)) }), nil
}

// SpellTypes writes a list as ParseTypes reads it.
func SpellTypes(types []Type) string { return strings.Join(namesOf(types), ",") }

func namesOf(types []Type) (names []string) {
	for _, t := range types {
		names = append(names, string(t))
	}
	return names
}

// Event is a webhook's body.
type Event struct {
	Type      Type      `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`
}

// Data says whom an event is about.
type Data struct {
	VerificationID uuid.UUID            `json:"verification_id,omitzero"`
	UserID         string               `json:"user_id"`
	Email          string               `json:"email,omitzero"`
	PreviousEmail  string               `json:"previous_email,omitzero"`
	TokenVersion   int                  `json:"token_version,omitzero"`
	Method         ledger.Method        `json:"method,omitzero"`
	Reason         ledger.FailureReason `json:"reason,omitzero"`
	Cause          ledger.Cause         `json:"cause,omitzero"`
}

// Publish queues the event for each of the app's endpoints that has asked for its type, and keeps it for those that are off.
// The messages are erased with the user, if one is given.
func Publish(ctx context.Context, tx *postgres.Tx, app ledger.AppID, user *uuid.UUID, event Event) error {
	return PublishAll(ctx, tx, []Publication{{App: app, User: user, Event: event}})
}

// Publication is an event for one app. User is nil if the event is not to be erased with a user.
type Publication struct {
	App   ledger.AppID
	User  *uuid.UUID
	Event Event
}

// PublishAll is Publish for several events. Its number of round trips does not depend on how many there are.
func PublishAll(ctx context.Context, tx *postgres.Tx, publications []Publication) error {
	if len(publications) == 0 {
		return nil
	}
	var events queries.WebhookFanOutParams
	for _, p := range publications {
		p.Event.Timestamp = p.Event.Timestamp.UTC()
		body, err := json.Marshal(p.Event)
		if err != nil {
			return fmt.Errorf("encode the event %s: %w", p.Event.Type, err)
		}
		events.Apps = append(events.Apps, int(p.App))
		events.UserIds = append(events.UserIds, *cmp.Or(p.User, &uuid.Nil))
		events.Types = append(events.Types, string(p.Event.Type))
		events.Bodies = append(events.Bodies, string(body))
	}
	messages, err := tx.WebhookFanOut(ctx, events)
	if err != nil {
		return fmt.Errorf("store the event %s: %w", events.Types[0], err)
	}

	var jobs []postgres.Job
	for _, message := range messages {
		if message.State == ledger.WebhookStatePending {
			jobs = append(jobs, jobFor(message.ID, message.EndpointID))
		}
	}
	return tx.Enqueue(ctx, jobs...)
}

// Job delivers one message to its endpoint.
type Job struct {
	MessageID uuid.UUID `json:"message_id"`
}

func jobFor(message, endpoint uuid.UUID) postgres.Job {
	return postgres.Job{Args: Job{MessageID: message}, Queue: queueOf(endpoint)}
}

// Kind names the job to River.
func (Job) Kind() string { return "deliver_webhook" }

// InsertOpts allows one attempt, and one more after each of retryDelays.
func (Job) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: len(retryDelays) + 1}
}
