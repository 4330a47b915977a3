-- name: UserGet :one
SELECT * FROM users WHERE id = @id;

-- name: UsersByExternalID :many
-- Returns a person's user rows: the API user, the hosted user, or both. The API user comes first.
SELECT * FROM users WHERE external_id = @external_id AND app_id = @app_id ORDER BY origin;

-- name: UserHostedNewest :one
-- Returns the newest hosted user of an address. api_email is the address that the app has since verified for that person, if any.
SELECT h.id, h.external_id, api_user.verified_email AS api_email
FROM users h
LEFT JOIN users api_user ON api_user.external_id = h.external_id AND api_user.app_id = h.app_id AND api_user.origin = 'api'
WHERE h.id IN (SELECT @first_id::uuid UNION ALL SELECT s.id FROM users s WHERE s.successor_for = @address_hash AND s.app_id = @app_id)
ORDER BY h.created_at DESC LIMIT 1;

-- name: UsersHostedOfAddress :many
SELECT u.id FROM users u WHERE u.id = @first_id
UNION ALL SELECT s.id FROM users s WHERE s.successor_for = @address_hash AND s.app_id = @app_id;

-- name: UserProofMethod :one
-- Returns the method by which a person was verified at verified_at. Both branches read backwards from that time, so they skip newer
-- rows. The first reads only the few signups that got a mail, and nearly always finds a signup's proof. LIMIT 1 then skips the second,
-- which reads all uncancelled verifications, of which a stranger can add any number.
SELECT v.method FROM unnest(@user_ids::uuid[]) AS person (user_id), LATERAL (
    (SELECT r.verification_id AS id FROM verification_resend_receipts r
     WHERE r.user_id = person.user_id AND r.decision = 'sent' AND r.entry_point <> 'api_create' AND r.created_at <= @verified_at
       AND @verified_at = (SELECT n.verified_at FROM verifications n WHERE n.id = r.verification_id)
     ORDER BY r.created_at DESC)
    UNION ALL
    (SELECT n.id FROM verifications n
     WHERE n.user_id = person.user_id AND n.cancelled_at IS NULL AND NOT n.is_spent
       AND n.created_at <= @verified_at AND n.verified_at = @verified_at
     ORDER BY n.created_at DESC)
    LIMIT 1
) proof JOIN verifications v ON v.id = proof.id LIMIT 1;

-- name: UsersMarkRevoked :exec
UPDATE users SET revoked_at = statement_timestamp() WHERE id = ANY (@ids::uuid[]);

-- name: UsersSignOut :exec
-- Signs out the users of the signups that a browser has proved. A signup that was proved before the user's last sign-out is ignored, so
-- that an old browser cannot end a newer sign-in.
UPDATE users u SET signed_out_at = statement_timestamp() FROM verifications v
WHERE v.id = ANY (@verification_ids::uuid[]) AND v.app_id = @app_id AND u.id = v.user_id
  AND (u.signed_out_at IS NULL OR u.signed_out_at < v.verified_at);

-- name: UserDelete :exec
DELETE FROM users WHERE id = @id;
