-- $study is NULL for all of them.

-- name: select_study_names
SELECT study FROM studies ORDER BY rowid;

-- name: select_standing_participant
SELECT study FROM participants WHERE participant = $participant AND withdrawn_utc IS NULL;

-- $invites is the daemon's list of them, as JSON, or null if they are unknown.
-- name: select_study_status
WITH invites AS MATERIALIZED (
    SELECT value ->> 'name' AS participant, value ->> 'connections' AS connections
    FROM json_each($invites)
), played AS MATERIALIZED (
    SELECT client_name AS participant, count(*) AS episodes,
           sum(status = 'incomplete' OR end_reason IS 'manual_abort') AS interrupted,
           round(100.0 * sum(filled_frames) / sum(frame_count), 1) AS filled_percent
    FROM episodes WHERE study NOT NULL GROUP BY 1
), people AS (
    SELECT participants.*, participants.rowid AS position,
           json_array_length(practice_seeds) AS practice_rounds,
           json_array_length(participants.seeds) AS rounds
    FROM participants JOIN studies USING (study) WHERE study = ifnull($study, study)
)
SELECT participant, study,
       CASE WHEN withdrawn_utc NOT NULL THEN 'withdrawn'
            WHEN rounds_done >= practice_rounds + rounds THEN 'finished'
            WHEN connections IS NULL AND $invites != 'null' THEN 'revoked'
            WHEN connections > 0 THEN 'connected'
            WHEN consent = 'given' THEN 'started'
            WHEN consent = 'declined' THEN 'declined'
            ELSE 'invited' END AS state,
       max(rounds_done - practice_rounds, 0) AS rounds_done, rounds,
       ifnull(episodes, 0) AS episodes, ifnull(interrupted, 0) AS interrupted, filled_percent,
       CASE WHEN consent = 'given' THEN consent_utc END AS consent_utc,
       CASE WHEN rounds_done >= practice_rounds + rounds THEN completion_code END AS completion_code
FROM people LEFT JOIN invites USING (participant) LEFT JOIN played USING (participant)
ORDER BY position;
