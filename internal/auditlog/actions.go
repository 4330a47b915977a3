package auditlog

import "strings"

// Action names what an operator did. The values are stored, and appear in the export and the JSON log.
type Action string

// The actions.
const (
	SignIn       Action = "sign_in"
	SignInFailed Action = "sign_in_failed"

	PersonView     Action = "person_view"
	Diagnosis      Action = "diagnosis"
	Resend         Action = "resend"
	ResendOverride Action = "resend_override"
	Revoke         Action = "revoke"
	VerifyManually Action = "verify_manual"
	Block          Action = "block"
	Unblock        Action = "unblock"
	Erase          Action = "erase"
	PersonExport   Action = "person_export"
	ReceiptsExport Action = "receipts_export"
	AuditExport    Action = "audit_export"
	SettingsChange Action = "settings_change"

	Cancel     Action = "cancel"
	BulkResend Action = "bulk_resend"
	BulkCancel Action = "bulk_cancel"
	BulkLift   Action = "bulk_lift"

	ExperimentStart   Action = "experiment_start"
	ExperimentKeep    Action = "experiment_keep"
	ExperimentDiscard Action = "experiment_discard"

	OperatorAdd        Action = "operator_add"
	OperatorRole       Action = "operator_role"
	OperatorRemove     Action = "operator_remove"
	PasswordChange     Action = "password_change"
	SecondFactorEnrol  Action = "second_factor_enrol"
	SecondFactorRemove Action = "second_factor_remove"
	SecondFactorReset  Action = "second_factor_reset"
	RecoveryCodesRenew Action = "recovery_codes_renew"
	SSOReset           Action = "sso_reset"

	AppAdd    Action = "app_add"
	AppRename Action = "app_rename"
	AppClose  Action = "app_close"
	AppReopen Action = "app_reopen"

	APIKeyCreate  Action = "api_key_create"
	APIKeyRevoke  Action = "api_key_revoke"
	WebhookAdd    Action = "webhook_add"
	WebhookRemove Action = "webhook_remove"
	WebhookEnable Action = "webhook_enable"
	WebhookEvents Action = "webhook_events"
	WebhookReplay Action = "webhook_replay"

	RotateWebhookSecret Action = "webhook_rotate"
	MoveWebhook         Action = "webhook_move"
)

// Actions lists them all.
var Actions = []Action{
	SignIn, SignInFailed,
	PersonView, Diagnosis, Resend, ResendOverride, Revoke, VerifyManually, Block, Unblock, Erase,
	Cancel, BulkResend, BulkCancel, BulkLift,
	PersonExport, ReceiptsExport, AuditExport, SettingsChange, ExperimentStart, ExperimentKeep, ExperimentDiscard,
	OperatorAdd, OperatorRole, OperatorRemove, PasswordChange, SecondFactorEnrol, SecondFactorRemove, SecondFactorReset, RecoveryCodesRenew, SSOReset,
	AppAdd, AppRename, AppClose, AppReopen,
	APIKeyCreate, APIKeyRevoke, WebhookAdd, WebhookRemove, WebhookEnable, WebhookEvents, WebhookReplay,
	RotateWebhookSecret, MoveWebhook,
}

// CountedActions are the actions that change nothing and can happen at any rate. Log.Count records them, and retention deletes them.
var CountedActions = []string{string(SignInFailed), string(PersonView), string(Diagnosis)}

// actionWords has the labels of the actions whose stored names would read badly.
var actionWords = map[Action]string{
	SignIn:              "sign-in",
	SignInFailed:        "failed sign-in",
	PersonView:          "view of a person",
	ResendOverride:      "resend, overriding the cooldown",
	VerifyManually:      "verify by hand",
	BulkResend:          "resend in bulk",
	BulkCancel:          "cancel in bulk",
	BulkLift:            "lift blocks",
	PersonExport:        "export of a person",
	ReceiptsExport:      "export of receipts",
	AuditExport:         "export of the audit log",
	ExperimentStart:     "start an experiment",
	ExperimentKeep:      "keep an experiment",
	ExperimentDiscard:   "discard an experiment",
	OperatorAdd:         "add an operator",
	OperatorRole:        "change a role",
	OperatorRemove:      "remove an operator",
	SecondFactorEnrol:   "turn a second factor on",
	SecondFactorRemove:  "turn a second factor off",
	SecondFactorReset:   "reset a second factor",
	RecoveryCodesRenew:  "renew recovery codes",
	SSOReset:            "reset single sign-on",
	AppAdd:              "add an app",
	AppRename:           "rename an app",
	AppClose:            "close an app",
	AppReopen:           "reopen an app",
	APIKeyCreate:        "create an API key",
	APIKeyRevoke:        "revoke an API key",
	WebhookAdd:          "add a webhook",
	WebhookRemove:       "remove a webhook",
	WebhookEnable:       "turn a webhook on",
	WebhookEvents:       "change a webhook's events",
	WebhookReplay:       "replay a webhook",
	RotateWebhookSecret: "rotate a webhook",
	MoveWebhook:         "move a webhook",
}

// Words returns the action's label for people to read.
func (a Action) Words() string {
	if words, listed := actionWords[a]; listed {
		return words
	}
	return strings.ReplaceAll(string(a), "_", " ")
}
