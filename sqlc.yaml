version: "2"
sql:
  # What requests and workers run: look-ups by key, and writes.
  - engine: postgresql
    schema: [migrations, queries/river]
    queries: queries
    gen:
      go: &go
        package: queries
        out: queries
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        omit_unused_structs: true
        query_parameter_limit: 2
        initialisms: [id, url, api]
        rename:
          email_verification_token: Token
          verification_command: Command
          verification_resend_receipt: Receipt
          # These tables and columns keep the names under which they were released.
          trouble: FailureReason
          experiment_side: ExperimentVariant
          in_trial: IsTreatment
          trial_version: TreatmentVersion
          trial_share: TreatmentShare
          trial_values: TreatmentValues
          current_values: ControlValues
          carried_by: SupersededBy
          run_ended_at: StreakEndedAt
        overrides:
          - { db_type: uuid, go_type: github.com/google/uuid.UUID }
          - { db_type: uuid, nullable: true, go_type: { import: github.com/google/uuid, type: UUID, pointer: true } }
          - { db_type: timestamptz, go_type: time.Time }
          - { db_type: timestamptz, nullable: true, go_type: { import: time, type: Time, pointer: true } }
          - { db_type: date, go_type: time.Time }
          - { db_type: pg_catalog.interval, go_type: time.Duration }
          - { db_type: pg_catalog.int4, go_type: int }
          - { db_type: pg_catalog.int4, nullable: true, go_type: { type: int, pointer: true } }
          - { column: "*.app_id", go_type: counterfoil/internal/ledger.AppID }
          - { column: "*.purpose", go_type: counterfoil/internal/ledger.Purpose }
          - { column: apps.id, go_type: counterfoil/internal/ledger.AppID }
          - { column: outbox_events.cause, go_type: &cause { import: counterfoil/internal/ledger, type: Cause, pointer: true } }
          - { column: delivery_attempts.cause, go_type: *cause }
          - { column: delivery_reports.cause, go_type: *cause }
          # The database's enumerations are the ledger's types.
          - { db_type: origin, go_type: counterfoil/internal/ledger.Origin }
          - { db_type: origin, nullable: true, go_type: { import: counterfoil/internal/ledger, type: Origin, pointer: true } }
          - { db_type: status, go_type: counterfoil/internal/ledger.Status }
          - { db_type: status, nullable: true, go_type: { import: counterfoil/internal/ledger, type: Status, pointer: true } }
          - { db_type: method, go_type: counterfoil/internal/ledger.Method }
          - { db_type: method, nullable: true, go_type: { import: counterfoil/internal/ledger, type: Method, pointer: true } }
          - { db_type: method_set, go_type: counterfoil/internal/ledger.MethodSet }
          - { db_type: method_set, nullable: true, go_type: { import: counterfoil/internal/ledger, type: MethodSet, pointer: true } }
          - { db_type: cancel_cause, go_type: counterfoil/internal/ledger.CancelCause }
          - { db_type: cancel_cause, nullable: true, go_type: { import: counterfoil/internal/ledger, type: CancelCause, pointer: true } }
          - { db_type: command_status, go_type: counterfoil/internal/ledger.CommandStatus }
          - { db_type: command_status, nullable: true, go_type: { import: counterfoil/internal/ledger, type: CommandStatus, pointer: true } }
          - { db_type: decision, go_type: counterfoil/internal/ledger.Decision }
          - { db_type: decision, nullable: true, go_type: { import: counterfoil/internal/ledger, type: Decision, pointer: true } }
          - { db_type: reason, go_type: counterfoil/internal/ledger.Reason }
          - { db_type: reason, nullable: true, go_type: { import: counterfoil/internal/ledger, type: Reason, pointer: true } }
          - { db_type: token_action, go_type: counterfoil/internal/ledger.TokenAction }
          - { db_type: token_action, nullable: true, go_type: { import: counterfoil/internal/ledger, type: TokenAction, pointer: true } }
          - { db_type: entry_point, go_type: counterfoil/internal/ledger.EntryPoint }
          - { db_type: entry_point, nullable: true, go_type: { import: counterfoil/internal/ledger, type: EntryPoint, pointer: true } }
          - { db_type: use_kind, go_type: counterfoil/internal/ledger.UseKind }
          - { db_type: use_kind, nullable: true, go_type: { import: counterfoil/internal/ledger, type: UseKind, pointer: true } }
          - { db_type: outcome, go_type: counterfoil/internal/ledger.Outcome }
          - { db_type: outcome, nullable: true, go_type: { import: counterfoil/internal/ledger, type: Outcome, pointer: true } }
          - { db_type: delivery, go_type: counterfoil/internal/ledger.MailState }
          - { db_type: delivery, nullable: true, go_type: { import: counterfoil/internal/ledger, type: MailState, pointer: true } }
          - { db_type: mail_class, go_type: counterfoil/internal/ledger.MailClass }
          - { db_type: mail_class, nullable: true, go_type: { import: counterfoil/internal/ledger, type: MailClass, pointer: true } }
          - { db_type: trouble, go_type: counterfoil/internal/ledger.FailureReason }
          - { db_type: trouble, nullable: true, go_type: { import: counterfoil/internal/ledger, type: FailureReason, pointer: true } }
          - { db_type: report_kind, go_type: counterfoil/internal/ledger.ReportKind }
          - { db_type: report_kind, nullable: true, go_type: { import: counterfoil/internal/ledger, type: ReportKind, pointer: true } }
          - { db_type: role, go_type: counterfoil/internal/ledger.Role }
          - { db_type: role, nullable: true, go_type: { import: counterfoil/internal/ledger, type: Role, pointer: true } }
          - { db_type: scope, go_type: counterfoil/internal/ledger.Scope }
          - { db_type: scope, nullable: true, go_type: { import: counterfoil/internal/ledger, type: Scope, pointer: true } }
          - { db_type: webhook_state, go_type: counterfoil/internal/ledger.WebhookState }
          - { db_type: webhook_state, nullable: true, go_type: { import: counterfoil/internal/ledger, type: WebhookState, pointer: true } }
  # What the console and counterfoil audit read, on a pool of its own.
  - engine: postgresql
    schema: [migrations, queries/river]
    queries: queries/reports
    gen:
      go:
        <<: *go
        package: reports
        out: queries/reports
