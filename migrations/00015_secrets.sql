-- +goose Up

-- A signing secret that a rotation has replaced. Events carry its signature too, until it expires.
CREATE TABLE replaced_webhook_secrets (
    id            uuid PRIMARY KEY,
    endpoint_id   uuid NOT NULL REFERENCES webhook_endpoints ON DELETE CASCADE,
    sealed_secret bytea NOT NULL,
    expires_at    timestamptz NOT NULL
);
CREATE INDEX replaced_secrets_by_endpoint ON replaced_webhook_secrets (endpoint_id);

-- Release 0.1.0 had one queue for all endpoints. Its jobs move to their endpoints' queues, and keep their next attempts.
UPDATE river_job j SET queue = 'webhooks-' || m.endpoint_id FROM webhook_messages m
WHERE j.queue = 'webhooks' AND m.id = (j.args ->> 'message_id')::uuid;
-- The messages of the remaining jobs have been erased.
DELETE FROM river_job WHERE queue = 'webhooks';

-- A mistyped signup whose own browser went on to prove the corrected address. Anyone can "correct" a signup to
-- another person's address, so only these attempts count among that person's records.
CREATE TABLE proven_corrections (
    mistyped_id  uuid PRIMARY KEY REFERENCES verifications ON DELETE CASCADE,
    corrected_id uuid NOT NULL -- the mistyped signup's corrected_to at the time of the proof
);
-- Earlier releases did not record which browser used a link. But only a signup's own browser can type a code on its page.
INSERT INTO proven_corrections (mistyped_id, corrected_id)
SELECT v.id, v.corrected_to FROM verifications v
WHERE v.corrected_to IS NOT NULL AND EXISTS (SELECT FROM signup_guesses g WHERE g.verification_id = v.corrected_to AND g.outcome = 'confirmed');

-- Each erasure reads the reasons that may name an address. The query NotesWithAddresses repeats this condition.
CREATE INDEX reasons_with_addresses ON audit_log (id) WHERE reason ~ '@|%40';

-- Earlier releases hid a quoted link only in its exact spelling. These patterns are a coarser form of reply.Redact.
-- They leave verified verifications alone, whose links and codes can do nothing any more. For speed, they also
-- skip the news of a success, unless it has a character that a URL would have.
WITH pattern AS (
    SELECT
        -- A token's characters, each plain or escaped, and perhaps divided by the ends of lines.
        '(?i)(?:(?:[a-z2-7]|[%=](?:25)?[0-9a-f]{2}|&(?:amp;)?#x?[0-9a-f]+;)(?:=? (?:[245]\d\d[ -](?:[245]\.\d+\.\d+ )?|[245]\.\d+\.\d+ )|= )?){31}'
            || '(?:[a-z2-7]|[%=](?:25)?[0-9a-f]{2}|&(?:amp;)?#x?[0-9a-f]+;)+' AS whole_link,
        -- The longer part of a token that was divided in any other way, or cut short.
        '[a-z2-7]{16,}|[A-Z2-7]{16,}|[A-Za-z0-9]{40,}' AS part_of_link,
        '(^|[^\w-])\d{6}\M' AS code
), unverified_mails AS (
    SELECT e.id FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE v.status <> 'verified'
), attempts AS (
    UPDATE delivery_attempts a
    SET reply = regexp_replace(regexp_replace(regexp_replace(a.reply, whole_link, 'hidden', 'g'), part_of_link, 'hidden', 'g'), code, '\1••••••', 'g')
    FROM pattern
    WHERE (a.trouble IS NOT NULL OR a.reply ~ '[/%&]') AND a.outbox_event_id IN (SELECT id FROM unverified_mails)
      AND (a.reply ~ whole_link OR a.reply ~ part_of_link OR a.reply ~ code)
)
UPDATE delivery_reports r
SET detail = regexp_replace(regexp_replace(regexp_replace(r.detail, whole_link, 'hidden', 'g'), part_of_link, 'hidden', 'g'), code, '\1••••••', 'g')
FROM pattern
WHERE (r.kind <> 'delivered' OR r.detail ~ '[/%&]') AND r.outbox_event_id IN (SELECT id FROM unverified_mails)
  AND (r.detail ~ whole_link OR r.detail ~ part_of_link OR r.detail ~ code);

-- A node writes its relays' faults again within seconds of meeting them.
DELETE FROM relay_faults;
