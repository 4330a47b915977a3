version: "2"
sql:
  - engine: postgresql
    schema: migrations
    queries: queries
    gen:
      go:
        package: queries
        out: queries
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        emit_all_enum_values: true
        emit_enum_valid_method: true
        omit_unused_structs: true
        query_parameter_limit: 2
        initialisms: [id, url, api]
        rename:
          email_verification_token: Token
          verification_command: Command
          verification_resend_receipt: Receipt
        overrides:
          - { db_type: uuid, go_type: github.com/google/uuid.UUID }
          - { db_type: uuid, nullable: true, go_type: { import: github.com/google/uuid, type: UUID, pointer: true } }
          - { db_type: timestamptz, go_type: time.Time }
          - { db_type: timestamptz, nullable: true, go_type: { import: time, type: Time, pointer: true } }
          - { db_type: date, go_type: time.Time }
          - { db_type: pg_catalog.interval, go_type: time.Duration }
          - { db_type: pg_catalog.int4, go_type: int }
          - { db_type: pg_catalog.int4, nullable: true, go_type: { type: int, pointer: true } }
