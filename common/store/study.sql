-- A :parameter and a result column are the field of that name in study.c.

-- name: insert_study
INSERT INTO studies VALUES (
    :study, strftime('%Y-%m-%dT%H:%M:%fZ'), :scenario, :scenario_path, :params, :practice_seeds,
    :seeds, :shuffled, :retries, :instructions, :consent_text, :tag, :image_width, :image_height,
    :capture_every, :sim_version, :fov_deg, :render_version, :decline_text, :completion_url,
    :platform_id_key, :time_limit_s
);

-- name: insert_study_file
INSERT INTO study_files VALUES (:study, :path, :asset_kind, :mesh_options, $data);

-- name: insert_participant
INSERT INTO participants (participant, study, seeds, completion_code, invited_utc)
VALUES (:participant, :study, :seeds, :completion_code, strftime('%Y-%m-%dT%H:%M:%fZ'));

-- name: set_consent
UPDATE participants
SET consent = :consent,
    consent_utc = strftime('%Y-%m-%dT%H:%M:%fZ', :consent_ms / 1000.0, 'unixepoch')
WHERE participant = :participant;
INSERT OR IGNORE INTO platform_ids
SELECT participant, :platform_id FROM participants
WHERE participant = :participant AND :platform_id != '' AND withdrawn_utc IS NULL;

-- name: note_attempt
UPDATE participants SET attempts = :attempts WHERE participant = :participant;

-- name: set_progress
UPDATE participants
SET rounds_done = :rounds_done, attempts = :attempts, retries_used = :retries_used
WHERE participant = :participant;

-- name: select_studies
SELECT * FROM studies ORDER BY created_utc;

-- name: select_study_files
SELECT data, path, asset_kind, mesh_options FROM study_files WHERE study = :study;

-- name: select_participants
SELECT participants.*, withdrawn_utc NOT NULL AS withdrawn, ifnull(platform_id, '') AS platform_id,
       ifnull(CAST(round((julianday(consent_utc) - 2440587.5) * 86400000) AS INTEGER), 0) AS consent_ms
FROM participants LEFT JOIN platform_ids USING (participant) ORDER BY participants.rowid;

-- name: mark_withdrawn
UPDATE participants SET withdrawn_utc = ifnull(withdrawn_utc, strftime('%Y-%m-%dT%H:%M:%fZ'))
WHERE participant = :client_name;
DELETE FROM platform_ids WHERE participant = :client_name;
