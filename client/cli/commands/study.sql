-- $study is NULL for all of them.

-- name: select_study_names
SELECT study FROM studies ORDER BY created_utc;

-- name: select_standing_participant
SELECT study FROM participants WHERE participant = $participant AND withdrawn_utc IS NULL;

-- $invites is the daemon's list of them, as JSON, or null if they are unknown.
-- name: select_study_status
WITH invites AS MATERIALIZED (
    SELECT value ->> 'name' AS participant, value ->> 'connections' AS connections,
           value ->> 'playing' AS playing
    FROM json_each($invites)
), played AS MATERIALIZED (
    SELECT client_name AS participant, count(*) AS episodes,
           sum(status = 'incomplete'
               OR ifnull(end_reason, '') IN ('manual_abort', 'capture_error', 'io_error')) AS interrupted,
           round(100.0 * sum(filled_frames) / sum(frame_count), 1) AS filled_percent
    FROM episodes WHERE study NOT NULL GROUP BY 1
), people AS (
    SELECT participants.*, participants.rowid AS position,
           json_array_length(practice_seeds) AS practice_rounds,
           json_array_length(participants.seeds) AS rounds,
           consent IS 'given' AND time_limit_s > 0 AND NOT ifnull(playing, 0)
               AND (julianday() - julianday(consent_utc)) * 86400 >= time_limit_s AS is_out_of_time,
           connections
    FROM participants JOIN studies USING (study) LEFT JOIN invites USING (participant)
    WHERE study = ifnull($study, study)
)
SELECT participant, study,
       CASE WHEN withdrawn_utc NOT NULL THEN 'withdrawn'
            WHEN rounds_done >= practice_rounds + rounds THEN 'finished'
            WHEN is_out_of_time THEN 'out_of_time'
            WHEN connections IS NULL AND $invites != 'null' THEN 'revoked'
            WHEN connections > 0 THEN 'connected'
            WHEN consent = 'given' THEN 'started'
            WHEN consent = 'declined' THEN 'declined'
            ELSE 'invited' END AS state,
       max(rounds_done - practice_rounds, 0) AS rounds_done, rounds,
       ifnull(episodes, 0) AS episodes, ifnull(interrupted, 0) AS interrupted, filled_percent,
       CASE WHEN consent = 'given' THEN consent_utc END AS consent_utc,
       CASE WHEN rounds_done >= practice_rounds + rounds OR (is_out_of_time AND rounds_done > 0)
            THEN completion_code END AS completion_code,
       platform_id
FROM people LEFT JOIN played USING (participant) LEFT JOIN platform_ids USING (participant)
ORDER BY position;
