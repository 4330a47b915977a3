// Package webhook sends events to an app's HTTP endpoints, following the Standard Webhooks specification.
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

// Types lists every event type.
var Types = []Type{Verified, MailBounced, MailFailed, UserErased, Declined, Expired}

// UsualTypes are the event types that an endpoint receives by default. Never add to this list: existing receivers may not be
// able to handle a new type.
var UsualTypes = []Type{Verified, MailBounced, MailFailed, UserErased}

// ParseTypes parses a list of event types, separated by commas or spaces. It returns them in the order of Types.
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

// SpellTypes joins event types with commas, in the format that ParseTypes reads.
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
	Purpose        ledger.Purpose       `json:"purpose,omitzero"`
	UserID         string               `json:"user_id"`
	Email          string               `json:"email,omitzero"`
	PreviousEmail  string               `json:"previous_email,omitzero"`
	TokenVersion   int                  `json:"token_version,omitzero"`
	Method         ledger.Method        `json:"method,omitzero"`
	Reason         ledger.FailureReason `json:"reason,omitzero"`
	Cause          ledger.Cause         `json:"cause,omitzero"`
}

// Publish stores a message for each of the app's endpoints that subscribes to the event's type, and queues it unless the
// endpoint is turned off. If user is not nil, erasing that user also deletes the messages.
func Publish(ctx context.Context, tx *postgres.Tx, app ledger.AppID, user *uuid.UUID, event Event) error {
	return PublishAll(ctx, tx, []Publication{{App: app, User: user, Event: event}})
}

// Publication is an event for one app. User is nil if the event is not to be erased with a user.
type Publication struct {
	App   ledger.AppID
	User  *uuid.UUID
	Event Event
}

// PublishAll is Publish for several events. It takes the same number of database round trips for any number of events.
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

// Kind returns the name under which River, the job queue, stores this type of job.
func (Job) Kind() string { return "deliver_webhook" }

// InsertOpts allows a first attempt, plus one retry for each entry in retryDelays.
func (Job) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: len(retryDelays) + 1}
}
