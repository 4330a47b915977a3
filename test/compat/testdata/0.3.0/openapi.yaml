openapi: 3.0.3
info:
  title: Counterfoil
  version: "1"
  description: |
    Email verification in which every request gets a receipt.

    Ids are opaque strings. Responses may gain fields, and enumerations may gain values.
    Errors follow RFC 9457: branch on `code`, never on `detail`.
    An API key belongs to one app, and another app's ids are unknown to it. A key with the scope read may call only the GET routes.
    An unknown field in a request is refused, so that a misspelt name does not go unnoticed.
  license: { name: MIT }
servers:
  - url: /
security:
  - apiKey: []
paths:
  /v1/email-verifications:
    get:
      operationId: listVerifications
      summary: List verifications, the newest first
      description: |
        Pass next_cursor as cursor, with the same filters, until it is null. A page costs the same at any depth.
        An unknown or empty parameter is refused, so that a job cannot act on every user by mistake.
        With status or delivery, a page looks at 2,000 verifications at most, so it may be short or empty and still not be the last.
      parameters:
        - { name: purpose, in: query, description: "One purpose, or any for all of them.", schema: { type: string, default: verify, enum: [verify, sign_in, reset, approve, invite, any] } }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/Status" } }
        - { name: email, in: query, description: "A whole address, in any case. A plus is %2B.", schema: { type: string } }
        - { name: user_id, in: query, schema: { type: string } }
        - { name: tag, in: query, description: "A whole tag, in its own letter case.", schema: { type: string, maxLength: 40 } }
        - { name: delivery, in: query, description: The last mail's state., schema: { type: string, enum: [queued, accepted, delivered, bounced, failed, cancelled] } }
        - { name: created_after, in: query, description: "Strictly later than this time, which must include its zone. A date alone means midnight in UTC.", schema: { type: string, example: "2026-03-31T09:00:00Z" } }
        - { name: created_before, in: query, description: "Strictly earlier than this time, in the same format as created_after.", schema: { type: string, example: "2026-03-31T09:00:00Z" } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 50 } }
        - { name: cursor, in: query, description: "The next_cursor of the previous page.", schema: { type: string } }
      responses:
        "200":
          description: A page.
          content: { application/json: { schema: { $ref: "#/components/schemas/VerificationPage" } } }
        "422": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: createVerification
      summary: Ask one of your users to prove that they read a mailbox
      description: |
        Needs an idempotency key. A purpose other than verify always starts a separate verification.
        For verify, the same user and address continue the open verification, as a resend.
        Another address cancels the user's open verify verification; the verified address stands until the new one is proven.
        A user_id that a hosted signup generated continues that person.
      parameters:
        - $ref: "#/components/parameters/RequiredIdempotencyKey"
        - $ref: "#/components/parameters/RequestKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [user_id, email]
              properties:
                user_id:
                  description: Your id for the user, with no control characters. 42 and "42" are the same user.
                  oneOf:
                    - { type: string, minLength: 1, maxLength: 255 }
                    - { type: integer }
                email: { type: string, description: As the person typed it. }
                locale: { type: string, nullable: true, example: pt-BR, description: "The language of the pages and the mail. Without a match, Accept-Language decides, and then English. Script and region count, so zh-HK gets traditional Chinese, and no gets nb. POSIX, Java, Android and WordPress spellings also work, such as ja_JP.UTF-8, sr_RS@latin, zh_HK_#Hans, pt-rBR and nl_NL_formal." }
                return_url: { type: string, nullable: true, description: Where the browser goes after proof. It must match the return_urls setting. }
                continue_url: { type: string, nullable: true, description: Where a browser with no result goes back to your app. It must match the return_urls setting. }
                reverify: { type: boolean, nullable: true, description: "Send a mail even if the address is already verified. It stays verified meanwhile. The cooldown and budgets apply." }
                address_change: { type: boolean, nullable: true, description: "The address is to replace one that Counterfoil has not verified. The mail says so, and its link cannot ask for a new mail once it has expired." }
                state: { type: string, nullable: true, maxLength: 1024, description: Comes back in the return URL's query. }
                tag: { type: string, nullable: true, maxLength: 40, description: "A label, such as a campaign, for filtering the list and breaking down the overview. A request that continues a verification and sends a mail replaces its tag, but the overview counts a person under their first tag. Those counts are kept forever, so leave out personal data. A tag that contains an email address is refused." }
                priority: { type: string, nullable: true, enum: [normal, bulk, null], description: "A bulk mail leaves only when no other mail waits. The default is normal." }
                client_ip: { $ref: "#/components/schemas/ClientIP" }
                purpose: { $ref: "#/components/schemas/AskedPurpose" }
                context: { type: string, nullable: true, maxLength: 255, description: "What the proof is for, such as delete-project:17. It never reaches a browser or a mail. approve needs it, and verify does not take it." }
                description: { type: string, nullable: true, maxLength: 300, description: "One line that the pages and the mail's body quote, such as who invites, what is approved or the wording of a consent. It never appears in the subject. Your users may have written it, so it is refused if it contains a control or bidirectional character, :// or www." }
                methods: { type: array, nullable: true, minItems: 1, items: { type: string, enum: [link, code] }, description: "What the mail carries. A method that is left out cannot confirm, and a code-only mail has no link to the hosted pages. The default is code for approve, link for invite, and otherwise both." }
      responses:
        "200": { $ref: "#/components/responses/Replay" }
        "201":
          description: "A mail was queued."
          content: { application/json: { schema: { $ref: "#/components/schemas/Receipt" } } }
        "202":
          description: "The request was suppressed. The receipt says why."
          content: { application/json: { schema: { $ref: "#/components/schemas/Receipt" } } }
        "400": { $ref: "#/components/responses/Problem" }
        "403": { $ref: "#/components/responses/Problem" }
        "409": { $ref: "#/components/responses/Problem" }
        "422": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/email-verifications/{id}/resend:
    post:
      operationId: resendVerification
      summary: Ask for another mail
      description: "Needs an idempotency key. Reopens an expired verification."
      parameters:
        - $ref: "#/components/parameters/ID"
        - $ref: "#/components/parameters/RequiredIdempotencyKey"
        - $ref: "#/components/parameters/RequestKey"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                client_ip: { $ref: "#/components/schemas/ClientIP" }
      responses:
        "202":
          description: The receipt, sent or suppressed, first or replayed.
          headers: { Idempotent-Replayed: { $ref: "#/components/headers/Replayed" } }
          content: { application/json: { schema: { $ref: "#/components/schemas/Receipt" } } }
        "400": { $ref: "#/components/responses/Problem" }
        "404": { $ref: "#/components/responses/Problem" }
        "409": { $ref: "#/components/responses/Problem" }
        "410": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/email-verifications/confirm:
    post:
      operationId: confirmVerification
      summary: Confirm a link's token or a code
      description: "Give token, or verification_id and code. With an idempotency key, a retry gets the first response and does not count as another guess."
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/RequestKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              anyOf:
                - $ref: "#/components/schemas/ConfirmByLink"
                - $ref: "#/components/schemas/ConfirmByCode"
      responses:
        "200":
          description: The proof is accepted.
          headers: { Idempotent-Replayed: { $ref: "#/components/headers/Replayed" } }
          content: { application/json: { schema: { $ref: "#/components/schemas/VerificationSummary" } } }
        "400": { $ref: "#/components/responses/Problem" }
        "410": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/email-verifications/{id}/cancel:
    post:
      operationId: cancelVerification
      summary: Cancel a verification permanently
      description: Repeating the request also returns 200. A verified verification cannot be cancelled.
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200": { $ref: "#/components/responses/Verification" }
        "404": { $ref: "#/components/responses/Problem" }
        "409": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/email-verifications/{id}:
    get:
      operationId: getVerification
      summary: Read a verification with its receipts
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200": { $ref: "#/components/responses/Verification" }
        "404": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/commands/{id}:
    get:
      operationId: getCommand
      summary: Read what became of one request
      parameters:
        - $ref: "#/components/parameters/ID"
      responses:
        "200":
          description: The command.
          content: { application/json: { schema: { $ref: "#/components/schemas/Command" } } }
        "404": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/users/{user_id}:
    parameters:
      - { name: user_id, in: path, required: true, description: Percent-encoded., schema: { type: string } }
    get:
      operationId: getUser
      summary: Read a user's verified and pending addresses
      responses:
        "200":
          description: The user.
          content: { application/json: { schema: { $ref: "#/components/schemas/User" } } }
        "404": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: eraseUser
      summary: Erase a person's records and keys
      description: Blocks and the last day's send counts stay as keyed hashes, so erasing resets no limit.
      responses:
        "204": { description: "Erased, now or before." }
        default: { $ref: "#/components/responses/Problem" }
  /v1/users/{user_id}/export:
    get:
      operationId: exportUser
      summary: Export all the data about a person
      description: It has no link, code or other secret. Each call is in the audit log. A response that is broken off is not valid JSON.
      parameters:
        - { name: user_id, in: path, required: true, description: Percent-encoded., schema: { type: string } }
      responses:
        "200":
          description: The person's records, each kind the oldest first.
          content: { application/json: { schema: { $ref: "#/components/schemas/Export" } } }
        "404": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/diagnosis:
    get:
      operationId: getDiagnosis
      summary: Say what became of someone's request for a mail, as the console does
      description: It answers about the address that was asked for. Each call is in the audit log.
      parameters:
        - name: q
          in: query
          required: true
          description: What the console's search box takes, percent-encoded. A plus in an address is %2B.
          schema: { type: string, minLength: 1, maxLength: 1000 }
        - { name: purpose, in: query, description: "Which mail to explain. The default is the address's latest request.", schema: { $ref: "#/components/schemas/Purpose" } }
        - { name: zone, in: query, description: "The time zone for times in the text, such as Europe/Berlin. The default is UTC.", schema: { type: string } }
      responses:
        "200":
          description: The diagnosis, also if nobody matches.
          content: { application/json: { schema: { $ref: "#/components/schemas/Diagnosis" } } }
        "422": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/addresses/check:
    post:
      operationId: checkAddress
      summary: Check whether the app accepts an address, before you create an account for it
      description: "Applies the rules of a create request with the purpose verify, and sends and stores nothing. It needs no idempotency key, but like other POST routes it needs an API key with the scope all. During an experiment, it follows the control group's settings."
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [email]
              properties:
                email: { type: string, description: As the person typed it. }
      responses:
        "200":
          description: The answer, also if the address is refused.
          content: { application/json: { schema: { $ref: "#/components/schemas/AddressCheck" } } }
        "400": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/results/redeem:
    post:
      operationId: redeemResult
      summary: Exchange the result in a return URL for its verification
      description: "Works once, within five minutes. Only a retry with the same idempotency key gets the response again. A new result invalidates the earlier one."
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/RequestKey"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [result]
              properties:
                result: { type: string }
                purpose: { $ref: "#/components/schemas/AskedPurpose" }
                context: { $ref: "#/components/schemas/ExpectedContext" }
      responses:
        "200": { $ref: "#/components/responses/Verification" }
        "400": { $ref: "#/components/responses/Problem" }
        "410": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/bounces:
    post:
      operationId: postBounceReport
      summary: Submit a raw DSN or ARF mail
      description: A key with the scope bounces is enough. A report counts only if it quotes the Message-ID of a mail of ours.
      requestBody:
        required: true
        content: { message/rfc822: { schema: { type: string, format: binary } } }
      responses:
        "202": { $ref: "#/components/responses/Stored" }
        "400": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
  /v1/bounces/{provider}:
    post:
      operationId: postProviderEvents
      summary: Receive a mail provider's webhook
      description: Each provider authenticates in its own way, with no API key. Success is 200 for Mailgun and Postmark, and 202 for the others.
      security: []
      parameters:
        - { name: provider, in: path, required: true, schema: { type: string, enum: [ses, postmark, sendgrid, mailgun, resend] } }
      requestBody:
        required: true
        content: { "*/*": { schema: {} } }
      responses:
        "200": { $ref: "#/components/responses/Stored" }
        "202": { $ref: "#/components/responses/Stored" }
        "401": { $ref: "#/components/responses/Problem" }
        default: { $ref: "#/components/responses/Problem" }
components:
  securitySchemes:
    apiKey: { type: http, scheme: bearer }
  parameters:
    ID: { name: id, in: path, required: true, schema: { type: string } }
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: |
        1 to 255 printable ASCII characters, bare or in double quotes. It is scoped to the user, and lasts for the retention setting, which is at least seven days.
        Reusing it with different fields gives key_conflict. Differences in JSON formatting, in the address's letter case and in client_ip are ignored.
        If you change only locale, and neither language is en, de, es, fr, pt or ja, you get the first response instead of a conflict.
      schema: { type: string }
    RequiredIdempotencyKey:
      name: Idempotency-Key
      in: header
      required: true
      description: "Lets the server tell a retry from a new request. The parameter IdempotencyKey gives the rules. The server also accepts X-Request-Key in its place."
      schema: { type: string }
    RequestKey: { name: X-Request-Key, in: header, description: "Another name for Idempotency-Key. If both are sent and they differ, the error is invalid_key.", schema: { type: string } }
  headers:
    Replayed: { description: "Present when this is the stored response to an earlier request.", schema: { type: string, enum: ["true"] } }
  responses:
    Replay:
      description: "The first response to this idempotency key, byte for byte."
      headers: { Idempotent-Replayed: { $ref: "#/components/headers/Replayed" } }
      content: { application/json: { schema: { $ref: "#/components/schemas/Receipt" } } }
    Verification:
      description: The verification.
      content: { application/json: { schema: { $ref: "#/components/schemas/Verification" } } }
    Stored:
      description: Whatever concerned a mail of ours is stored.
      content:
        application/json:
          schema:
            type: object
            required: [matched]
            properties:
              matched: { type: integer, description: How many events named a mail of ours. }
    Problem:
      description: "An error. A 503 has Retry-After."
      content: { application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } } }
  schemas:
    ClientIP: { type: string, nullable: true, description: "The person's IP address, for the budget per client. It may differ between retries with the same idempotency key." }
    Status: { type: string, enum: [pending, verified, cancelled, expired] }
    Purpose: { type: string, enum: [verify, sign_in, reset, approve, invite] }
    AskedPurpose: { type: string, nullable: true, enum: [verify, sign_in, reset, approve, invite, null], description: "What the proof is for. The default is verify. A proof is accepted only under the purpose that it was created with." }
    ExpectedContext: { type: string, nullable: true, description: "If given, it must match the context of the create request. approve requires it." }
    ConfirmByLink:
      type: object
      additionalProperties: false
      required: [token]
      properties:
        token: { type: string, description: "The link's token, or the whole link." }
        verification_id: { type: string, description: Not needed with a token. }
        code: { type: string, description: "Leave it out, or empty." }
        purpose: { $ref: "#/components/schemas/AskedPurpose" }
        context: { $ref: "#/components/schemas/ExpectedContext" }
    ConfirmByCode:
      type: object
      additionalProperties: false
      required: [verification_id, code]
      properties:
        verification_id: { type: string }
        code: { type: string, description: "Six digits for verify and eight for the other purposes, as the person typed them." }
        purpose: { $ref: "#/components/schemas/AskedPurpose" }
        context: { $ref: "#/components/schemas/ExpectedContext" }
        token: { type: string, description: "Leave it out, or empty." }
    Receipt:
      type: object
      required: [command_id, verification_id, page_url, decision, reason, token_version, token_action, outbox_event_id, cooldown_bucket, cooldown_overridden, retry_at, entry_point, settings_version, created_at]
      properties:
        command_id: { type: string }
        verification_id: { type: string }
        page_url: { type: string, description: "The hosted page where the person waits for the mail, types the code or asks for a resend." }
        decision: { type: string, enum: [sent, suppressed], description: "sent means that a mail was queued. No mail ever follows a suppressed request." }
        reason: { type: string, nullable: true, enum: [already_verified, blocked, cooldown, mailbox_limit, client_limit, null], description: "Why the request was suppressed. It is the first of these values that applies." }
        token_version: { type: integer, nullable: true, description: "Which of the verification's tokens the mail carries. A token is a link with its code." }
        token_action: { type: string, nullable: true, enum: [issued, reused, rotated, null], description: "Whether that token was newly issued, was reused, or replaced an earlier one." }
        outbox_event_id: { type: string, nullable: true, description: "The mail's id. The verification's delivery says what became of the mail." }
        cooldown_bucket: { type: string, format: date-time, description: "The start of the period that decided the request. For the reason cooldown, it is the time of the last mail." }
        cooldown_overridden: { type: boolean, description: An operator sent this mail inside a cooldown. }
        retry_at: { type: string, format: date-time, nullable: true, description: "When every limit will have cleared. Null if waiting won't help." }
        entry_point: { type: string, enum: [signup, page, dead_link, api_create, api_resend, console, reminder], description: "Where the request came from." }
        settings_version: { type: integer, description: "The version of the settings that decided the request. Versions are numbered across all apps, so one app's numbers have gaps." }
        suggested_email: { type: string, nullable: true, description: "The address that was probably meant. Only the receipt of a create request can have a value. A response that 0.1.0 stored is replayed without this field." }
        created_at: { type: string, format: date-time }
    VerificationSummary:
      type: object
      required: [id, user_id, origin, email, status, method, verified_at, purpose, context]
      properties:
        id: { type: string }
        user_id: { type: string, description: "Yours, or a generated one after a hosted signup." }
        origin: { type: string, enum: [api, hosted], description: "Whether the verification began through the API or as a hosted signup." }
        email: { type: string, description: "As it was mailed, with the domain in ASCII." }
        status: { $ref: "#/components/schemas/Status" }
        method: { type: string, nullable: true, enum: [link, code, manual, null], description: "How it was proven. manual means that an owner marked it as verified in the console." }
        verified_at: { type: string, format: date-time, nullable: true }
        purpose: { $ref: "#/components/schemas/Purpose" }
        context: { type: string, nullable: true }
    ListedVerification:
      allOf:
        - $ref: "#/components/schemas/VerificationSummary"
        - type: object
          required: [cancel_cause, created_at, locale, tag, description, methods, delivery, delivery_cause]
          properties:
            cancel_cause: { type: string, nullable: true, enum: [api, address_change, correction, declined, operator, superseded, null], description: "Null unless the verification is cancelled." }
            created_at: { type: string, format: date-time }
            locale: { type: string, example: zh-Hant, description: "The language of its pages and its next mail. It is en if the app has none that was asked for." }
            tag: { type: string, nullable: true }
            description: { type: string, nullable: true }
            methods: { type: array, items: { type: string, enum: [link, code] } }
            delivery: { type: string, nullable: true, enum: [queued, accepted, delivered, bounced, failed, cancelled, null], description: The last mail's state. }
            delivery_cause: { type: string, nullable: true, description: "Why it has not arrived. The list may grow: our_relay, deferred, uncertain, no_such_mailbox, mailbox_full, refused_by_their_server, suppressed_by_provider, unexplained, needs_smtputf8, link_expired, withdrawn." }
    VerificationPage:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/ListedVerification" } }
        next_cursor: { type: string, nullable: true, description: Null on the last page. }
    Verification:
      allOf:
        - $ref: "#/components/schemas/ListedVerification"
        - type: object
          required: [retry_at, link_expires_at, code_expires_at, guesses_left, receipts]
          properties:
            retry_at: { type: string, format: date-time, nullable: true, description: "When a resend will get a mail. Null if a resend would get one now, if waiting won't help, and once the verification is verified or cancelled." }
            link_expires_at: { type: string, format: date-time, nullable: true, description: "When the newest link expires. Null before the first mail, while a bulk mail with a new link waits to be sent, after a revocation, once it is verified or cancelled, and if methods has no link." }
            code_expires_at: { type: string, format: date-time, nullable: true, description: "When the newest code expires. Null in the same states as link_expires_at, and if the last mail had no code." }
            guesses_left: { type: integer, nullable: true, description: "How many more codes will be checked. 0 means that the code is locked or has expired. Null in the same states as link_expires_at, and if methods has no code." }
            receipts: { type: array, description: "The latest 1,000, oldest first.", items: { $ref: "#/components/schemas/Receipt" } }
    Command:
      type: object
      required: [id, status, result, response_code, request_id]
      properties:
        id: { type: string }
        status: { type: string, enum: [started, sent, failed, completed], description: "completed means that no mail was due. Otherwise the command is started, and then sent once the relay takes its mail, or failed." }
        result: { $ref: "#/components/schemas/Receipt" }
        response_code: { type: integer }
        request_id: { type: string }
    User:
      type: object
      required: [user_id, verified_email, verified_at, method, pending_email]
      properties:
        user_id: { type: string }
        verified_email: { type: string, nullable: true }
        verified_at: { type: string, format: date-time, nullable: true }
        method: { type: string, nullable: true, enum: [link, code, manual, null], description: How verified_email was proven. }
        pending_email: { type: string, nullable: true, description: "Another address that is not yet proven." }
    AddressCheck:
      type: object
      required: [valid, email, reason, suggested_email]
      properties:
        valid: { type: boolean, description: "Whether the app accepts the address. The mailbox may still not exist." }
        email: { type: string, nullable: true, description: The normalised address. Null if the reason is syntax. }
        reason: { type: string, nullable: true, enum: [syntax, domain, disposable, blocked, null], description: "Null if the address is valid. syntax means that it is malformed, domain that the domain lists refuse it, and disposable that block_disposable does. A create request would then fail with invalid_email. blocked means that it bounced, reported spam or was blocked by an operator, and a create request would be suppressed." }
        suggested_email: { type: string, nullable: true, description: "The address that was probably meant, whether or not this one is valid. It corrects a typo in a large provider's domain or in an allowed domain, and only if the app's settings accept the correction." }
    Diagnosis:
      type: object
      required: [cause, summary, next_step, reply, console_url]
      properties:
        cause:
          type: string
          description: "The first cause that applies. The list may grow."
          enum: [address_refused, not_found, several, not_requested, verified, used, typo, address_changed, declined, superseded, cancelled, blocked, complaint, no_such_mailbox, mailbox_full, refused_by_their_server, suppressed_by_provider, needs_smtputf8, unexplained, our_relay, deferred, cooldown, mailbox_limit, client_limit, no_mail, link_expired, link_revoked, code_locked, opened_not_confirmed, sent]
        summary: { type: string, description: "What happened, for an agent. It may name another address than the one asked for." }
        next_step: { type: string, description: "What the agent can do now." }
        reply: { type: string, description: "English text for the person. It names no other address." }
        console_url: { type: string, description: "The person's page, or the search." }
    Export:
      type: object
      required: [app, user_id, exported_at, users, verifications, receipts, retries, tokens, token_uses, signup_guesses, mails, delivery_attempts, delivery_reports, blocks, webhooks, operator_actions, bulk_actions]
      properties:
        user_id: { type: string }
        app: { type: string, description: The app's slug. }
        exported_at: { type: string, format: date-time }
        users: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "The person: as your user, as a signup, or both." }
        verifications: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "With the attempts that they mistyped and corrected." }
        receipts: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "Each request for a mail." }
        retries: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "Requests that came again with a key." }
        tokens: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "When each link and code was issued, and ended." }
        token_uses: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "Each visit, confirmation and decline." }
        signup_guesses: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "Codes that were typed on a signup's page." }
        mails: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "Each mail's state." }
        delivery_attempts: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "What the relay said." }
        delivery_reports: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "Bounces, complaints and deliveries." }
        blocks: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "Blocks on their addresses." }
        webhooks: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "The events that were sent about them." }
        operator_actions: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "What operators and API keys did or read." }
        bulk_actions: { type: array, items: { $ref: "#/components/schemas/ExportRecord" }, description: "What each bulk resend, cancel or lift of blocks did for them." }
    ExportRecord: { type: object, additionalProperties: true, description: "For a person to read. Its fields may grow." }
    WebhookEvent:
      description: "The body that your webhook endpoint gets, signed according to Standard Webhooks. An event is queued in the transaction that caused it, except for an expiry. An endpoint gets only events that occur after it was added, or after their type was chosen."
      oneOf:
        - $ref: "#/components/schemas/VerifiedEvent"
        - $ref: "#/components/schemas/DeclinedEvent"
        - $ref: "#/components/schemas/ExpiredEvent"
        - $ref: "#/components/schemas/MailBouncedEvent"
        - $ref: "#/components/schemas/MailFailedEvent"
        - $ref: "#/components/schemas/UserErasedEvent"
      discriminator:
        propertyName: type
        mapping:
          verification.verified: "#/components/schemas/VerifiedEvent"
          verification.declined: "#/components/schemas/DeclinedEvent"
          verification.expired: "#/components/schemas/ExpiredEvent"
          mail.bounced: "#/components/schemas/MailBouncedEvent"
          mail.failed: "#/components/schemas/MailFailedEvent"
          user.erased: "#/components/schemas/UserErasedEvent"
    VerifiedEvent:
      description: An address was proven.
      type: object
      required: [type, timestamp, data]
      properties:
        type: { type: string, enum: [verification.verified] }
        timestamp: { type: string, format: date-time }
        data:
          type: object
          required: [user_id, verification_id, email, method]
          properties:
            user_id: { type: string }
            verification_id: { type: string }
            email: { type: string }
            method: { type: string, enum: [link, code, manual] }
            previous_email: { type: string, description: "The address that this one replaces. It is set only if Counterfoil had verified that address." }
    DeclinedEvent:
      description: The mail's reader said that it wasn't them, which cancelled the verification.
      type: object
      required: [type, timestamp, data]
      properties:
        type: { type: string, enum: [verification.declined] }
        timestamp: { type: string, format: date-time }
        data:
          type: object
          required: [user_id, verification_id, email]
          properties:
            user_id: { type: string }
            verification_id: { type: string }
            email: { type: string }
    ExpiredEvent:
      description: "A token expired unused, at the timestamp. There is one event for each token, about 15 seconds later. A resend may have reopened the verification by then."
      type: object
      required: [type, timestamp, data]
      properties:
        type: { type: string, enum: [verification.expired] }
        timestamp: { type: string, format: date-time }
        data:
          type: object
          required: [user_id, verification_id, email, token_version]
          properties:
            user_id: { type: string }
            verification_id: { type: string }
            email: { type: string }
            token_version: { type: integer }
    MailBouncedEvent:
      description: "A mail bounced, with the reason hard_bounce or soft_bounce. A hard bounce after a soft one is a second event."
      type: object
      required: [type, timestamp, data]
      properties:
        type: { type: string, enum: [mail.bounced] }
        timestamp: { type: string, format: date-time }
        data:
          type: object
          required: [user_id, verification_id, email, reason]
          properties:
            user_id: { type: string }
            verification_id: { type: string }
            purpose: { type: string, description: "The verification's purpose. An event that an earlier version queued lacks it, and is about verify." }
            email: { type: string }
            reason: { $ref: "#/components/schemas/FailureReason" }
            cause: { type: string, description: "Whose fault it is, as in a verification's delivery_cause." }
    MailFailedEvent:
      description: "Counterfoil gave up on a mail, with the reason no_such_mailbox, rejected, needs_smtputf8 or link_expired. The mail can still leave later, if the relay turns out to have been refusing everyone."
      type: object
      required: [type, timestamp, data]
      properties:
        type: { type: string, enum: [mail.failed] }
        timestamp: { type: string, format: date-time }
        data:
          type: object
          required: [user_id, verification_id, email, reason]
          properties:
            user_id: { type: string }
            verification_id: { type: string }
            purpose: { type: string, description: "The verification's purpose. An event that an earlier version queued lacks it, and is about verify." }
            email: { type: string }
            reason: { $ref: "#/components/schemas/FailureReason" }
            cause: { type: string, description: "Whose fault it is, as in a verification's delivery_cause." }
    UserErasedEvent:
      description: "A person was erased. The stored body of this event is deleted once it is delivered."
      type: object
      required: [type, timestamp, data]
      properties:
        type: { type: string, enum: [user.erased] }
        timestamp: { type: string, format: date-time }
        data:
          type: object
          required: [user_id]
          properties:
            user_id: { type: string }
    FailureReason: { type: string, enum: [hard_bounce, soft_bounce, no_such_mailbox, rejected, needs_smtputf8, link_expired] }
    Problem:
      type: object
      required: [type, title, status, code, detail, request_id]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        detail: { type: string }
        request_id: { type: string, description: "Also in the header X-Request-Id, the logs and the ledger." }
        guesses_left: { type: integer, description: "With wrong_code, if the code had the right length and so was counted." }
        suggested_email: { type: string, description: "With invalid_email, if the app's rules refuse a likely typo and would accept this correction." }
        code:
          type: string
          enum: [invalid_body, key_required, invalid_key, invalid_token, wrong_code, invalid_result, unauthorized, forbidden, app_closed, not_found, method_not_allowed, event_repeated, request_timeout, key_conflict, already_verified, conflict, verification_cancelled, verification_stopped, token_used, token_expired, token_revoked, code_locked, result_used, result_expired, body_too_large, unsupported_encoding, invalid_email, invalid_user_id, invalid_return_url, invalid_field, rate_limited, headers_too_large, internal_error, unavailable]
