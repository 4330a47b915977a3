package bounce

import (
	"cmp"
	"context"
	"crypto/subtle"
	"net/http"
	"regexp"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

// Postmark reads Postmark's webhooks. They have no signature, and use HTTP basic authentication.
type Postmark struct {
	// Credentials are user:password.
	Credentials string
}

// Headers implements Provider.
func (Postmark) Headers(id uuid.UUID) map[string]string {
	return map[string]string{
		"X-PM-Metadata-" + idField: id.String(),
		"X-PM-TrackLinks":          "None",
	}
}

type postmarkRecord struct {
	RecordType string
	Type       string
	Details    string
	MessageID  string
	Metadata   struct {
		ID string `json:"counterfoil_id"`
	}
}

// Events implements Provider.
func (p Postmark) Events(_ context.Context, header http.Header, body []byte) ([]Event, error) {
	request := http.Request{Header: header}
	user, password, _ := request.BasicAuth()
	if subtle.ConstantTimeCompare([]byte(user+":"+password), []byte(p.Credentials)) != 1 {
		return nil, errUnauthenticated
	}
	var record postmarkRecord
	if err := decode(body, &record); err != nil {
		return nil, err
	}
	return keepIfKnown(record.event().quoting(record.Metadata.ID).knownToProviderAs(record.MessageID)), nil
}

func (r postmarkRecord) event() Event {
	switch {
	case r.RecordType == "Delivery" && r.Type == "":
		return delivered(r.Details)
	case r.RecordType == "SpamComplaint" && (r.Type == "" || r.Type == "SpamComplaint"):
		return complaint(r.Details)
	case r.RecordType == "Bounce":
		return r.failure()
	}
	return Event{}
}

// postmarkAccountError matches the errors that are about our sender or our account. Over SMTP, Postmark accepts a mail first,
// and reports these as a bounce. It documents that type of bounce only for suppressed recipients, so that stays the default.
var postmarkAccountError = regexp.MustCompile(`(?i)sender signature|out of credits|not allowed to send|pending approval`)

// failure converts a Postmark bounce record to an event. It returns an empty event for the bounce types that are not real
// failures, such as "Transient" and "AutoResponder".
func (r postmarkRecord) failure() Event {
	switch r.Type {
	case "HardBounce":
		return failure(r.Details, ledger.CauseNoSuchMailbox)
	case "SoftBounce", "DnsError", "BadEmailAddress", "Unknown":
		return failure(r.Details, ledger.CauseUnexplained)
	case "Blocked", "DMARCPolicy", "SpamNotification", "VirusNotification":
		return softFailure(r.Details, ledger.CauseTheirPolicy)
	case "SMTPApiError", "ManuallyDeactivated":
		if postmarkAccountError.MatchString(r.Details) {
			return unsent(r.Details)
		}
		return failureBy(ledger.CauseProviderList, cmp.Or(r.Details, r.Type))
	}
	return Event{}
}
