package admin

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/report"
)

// column is one of an export's.
type column[Row any] struct {
	name string
	cell func(Row) string
}

var receiptColumns = []column[report.ReceiptRow]{
	{"created_at", func(r report.ReceiptRow) string { return timeCell(&r.CreatedAt) }},
	{"email", func(r report.ReceiptRow) string { return textCell(r.Email) }},
	{"user_id", func(r report.ReceiptRow) string { return textCell(r.ExternalID) }},
	{"decision", func(r report.ReceiptRow) string { return string(r.Decision) }},
	{"reason", func(r report.ReceiptRow) string { return optionalCell(r.Reason) }},
	{"cooldown_overridden", func(r report.ReceiptRow) string { return strconv.FormatBool(r.CooldownOverridden) }},
	{"cooldown_bucket", func(r report.ReceiptRow) string { return timeCell(&r.CooldownBucket) }},
	{"retry_at", func(r report.ReceiptRow) string { return timeCell(r.RetryAt) }},
	{"token_version", func(r report.ReceiptRow) string { return optionalCell(r.TokenVersion) }},
	{"token_action", func(r report.ReceiptRow) string { return optionalCell(r.TokenAction) }},
	{"delivery", func(r report.ReceiptRow) string { return optionalCell(r.MailState) }},
	{"entry_point", func(r report.ReceiptRow) string { return string(r.EntryPoint) }},
	{"settings_version", func(r report.ReceiptRow) string { return strconv.Itoa(r.SettingsVersion) }},
	{"request_key", func(r report.ReceiptRow) string { return textCell(r.RequestKey) }},
	{"request_id", func(r report.ReceiptRow) string { return r.RequestID.String() }},
	{"command_id", func(r report.ReceiptRow) string { return r.CommandID.String() }},
	{"verification_id", func(r report.ReceiptRow) string { return r.VerificationID.String() }},
	{"outbox_event_id", func(r report.ReceiptRow) string { return optionalCell(r.OutboxEventID) }},
}

var auditColumns = []column[ledger.AuditEntry]{
	{"created_at", func(e ledger.AuditEntry) string { return timeCell(&e.CreatedAt) }},
	{"actor", func(e ledger.AuditEntry) string { return textCell(e.Actor) }},
	{"action", func(e ledger.AuditEntry) string { return e.Action }},
	{"subject", func(e ledger.AuditEntry) string { return textCell(e.Subject) }},
	{"reason", func(e ledger.AuditEntry) string { return textCell(e.Reason) }},
	{"times", func(e ledger.AuditEntry) string { return strconv.Itoa(e.Times) }},
	{"person_id", func(e ledger.AuditEntry) string { return optionalCell(e.UserID) }},
}

func optionalCell[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

func timeCell(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// formula also looks after a semicolon, where a spreadsheet in many locales begins a new cell.
var formula = regexp.MustCompile(`(^|;)([\s\p{Z}\p{Cf}"]*[=+\-@＝＋－＠])`)

// textCell puts an apostrophe before whatever a spreadsheet would run.
func textCell(value string) string { return formula.ReplaceAllString(value, "$1'$2") }
