-- A :parameter and a result column are the field of that name in lineage.c.

-- A WHERE clause follows it.
-- name: select_lineage
SELECT * FROM (
    SELECT episode_key, episode_id, parent_episode_id, client_name, mode, scenario, seed,
           branch_frame, status = 'recording' AS is_recording, 0 AS is_deleted, '' AS fingerprint
    FROM episodes
    UNION ALL
    SELECT episode_key, episode_id, parent_episode_id, client_name, mode, scenario, seed,
           branch_frame, 0, 1, fingerprint
    FROM deleted_episodes
)

-- name: where_parent
WHERE episode_id = :parent_episode_id;

-- name: where_possibly_withdrawn
WHERE parent_episode_id NOT NULL OR mode = 'input-replay' OR client_name = ''
   OR client_name IN (SELECT participant FROM participants WHERE withdrawn_utc NOT NULL);

-- name: where_original_of_seed
WHERE seed = :seed AND parent_episode_id IS NULL AND mode != 'input-replay'
  AND client_name NOT IN (SELECT participant FROM participants WHERE withdrawn_utc NOT NULL);

-- name: select_due_fingerprints
SELECT episode_key, seed FROM deleted_episodes WHERE fingerprint IS NULL;

-- name: set_deleted_fingerprint
UPDATE deleted_episodes SET fingerprint = :fingerprint WHERE episode_key = :episode_key;

-- name: forget_deleted_episode
DELETE FROM deleted_episodes WHERE episode_key = :episode_key;

-- name: select_any_withdrawn
SELECT 1 FROM participants WHERE withdrawn_utc NOT NULL;

-- name: select_withdrawn_name
SELECT 1 FROM participants WHERE participant = :client_name AND withdrawn_utc NOT NULL;

-- name: select_withdrawn_digest
SELECT 1 FROM withdrawn_digests WHERE digest = :fingerprint;

-- name: insert_withdrawn_digest
INSERT OR IGNORE INTO withdrawn_digests SELECT :fingerprint WHERE :fingerprint != '';

-- Others may have played the same seed at that time.
-- name: select_possible_round
SELECT 1 FROM participants JOIN studies USING (study)
WHERE substr(:episode_id, 9, 19) BETWEEN replace(strftime('%Y%m%dT%H%M%fZ', consent_utc), '.', '')
                                     AND replace(strftime('%Y%m%dT%H%M%fZ', withdrawn_utc), '.', '')
  AND EXISTS (SELECT 1 FROM (SELECT value FROM json_each(participants.seeds)
                             UNION SELECT value FROM json_each(practice_seeds))
              WHERE substr(:episode_id, 28) GLOB '_human_s' || value || '_*')
  AND NOT EXISTS (SELECT 1 FROM episodes WHERE episode_id = :episode_id)
  AND NOT EXISTS (SELECT 1 FROM deleted_episodes WHERE episode_id = :episode_id);

-- An id holds its episode's start, mode and seed. The scenario is empty if it is not known.
-- name: select_untraced_round
SELECT 1 FROM untraced_rounds JOIN participants USING (participant)
WHERE withdrawn_utc NOT NULL AND :scenario IN (scenario, '')
  AND substr(:episode_id, 9, 19) BETWEEN from_stamp AND until_stamp
  AND substr(:episode_id, 28) GLOB '_' || :mode || '_s' || seed || '_*';
