-- name: CorrectionsMarkProven :exec
-- Of one browser's signups, those that it corrected to a signup of the user whose address it has now proved.
INSERT INTO proven_corrections (mistyped_id, corrected_id)
SELECT mistyped.id, corrected.id FROM verifications mistyped JOIN verifications corrected ON corrected.id = mistyped.corrected_to
WHERE mistyped.id = ANY (@signup_ids::uuid[]) AND corrected.user_id = @user_id
FOR KEY SHARE OF mistyped -- skips a signup that is being erased
ON CONFLICT (mistyped_id) DO UPDATE SET corrected_id = excluded.corrected_id;
