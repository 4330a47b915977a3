-- +goose Up

-- Releases before 0.3 name this column whenever they issue, read or spend a token. Renaming it means that a node of
-- such a release, if it is still running, can do none of those things without today's access rules.
ALTER TABLE email_verification_tokens RENAME COLUMN token_hash TO link_hash;

-- When an operator last revoked the user's links. That stops every verification which has had no new token since.
ALTER TABLE users ADD COLUMN revoked_at timestamptz;

-- An open verification with no open token can only have been revoked by an operator.
UPDATE users u SET revoked_at = stopped.revoked_at
FROM (
    SELECT t.user_id, max(t.revoked_at) AS revoked_at
    FROM email_verification_tokens t JOIN verifications v ON v.id = t.verification_id
    WHERE t.revoked_at IS NOT NULL AND v.status = 'pending' AND NOT EXISTS (
        SELECT FROM email_verification_tokens newer WHERE newer.verification_id = t.verification_id AND newer.version > t.version
    )
    GROUP BY t.user_id
) stopped
WHERE u.id = stopped.user_id;

-- Release 0.1.0 did not record that a verification is a change of address.
UPDATE verifications v SET is_change = true
FROM users owner
JOIN users same_person ON same_person.external_id = owner.external_id AND same_person.app_id = owner.app_id
JOIN verifications proof ON proof.user_id = same_person.id AND proof.verified_at = same_person.verified_at
WHERE owner.id = v.user_id AND owner.origin = 'api' AND v.status = 'pending' AND NOT v.is_change
  AND (same_person.id = owner.id OR owner.verified_at IS NULL) AND proof.address <> v.address;

-- When a hosted user last signed out. That ends each sign-in by an earlier proof, whichever session holds it.
ALTER TABLE users ADD COLUMN signed_out_at timestamptz;

-- A hosted signup's variant now follows from its address alone. These users had theirs from an earlier address
-- or an earlier user, so it may change halfway through a running experiment. The experiment must not count them.
UPDATE users u SET experiment = NULL, in_trial = false
FROM apps a
WHERE a.id = u.app_id AND u.experiment = a.experiment AND u.origin = 'hosted' AND (
    u.successor_for IS NOT NULL
    OR EXISTS (SELECT FROM verifications v JOIN verifications typo ON typo.corrected_to = v.id WHERE v.user_id = u.id)
);

-- Every public URL that a node has served. Links that were sent under a URL keep working after it has changed.
CREATE TABLE public_urls (
    url  text PRIMARY KEY,
    slug text NOT NULL REFERENCES apps (slug)
);
