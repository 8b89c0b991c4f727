-- A :parameter and a result column are the field of that name in study.c.

-- name: insert_study
INSERT INTO studies VALUES (
    :study, strftime('%Y-%m-%dT%H:%M:%fZ'), :scenario, :scenario_path, :params, :practice_seeds,
    :seeds, :shuffled, :retries, :instructions, :consent_text, :tag, :image_width, :image_height,
    :capture_every, :sim_version, :fov_deg, :render_version
);

-- name: insert_study_file
INSERT INTO study_files VALUES (:study, :path, :asset_kind, :mesh_options, $data);

-- name: insert_participant
INSERT INTO participants (participant, study, seeds, completion_code, invited_utc)
VALUES (:participant, :study, :seeds, :completion_code, strftime('%Y-%m-%dT%H:%M:%fZ'));

-- name: set_consent
UPDATE participants SET consent = :consent, consent_utc = strftime('%Y-%m-%dT%H:%M:%fZ')
WHERE participant = :participant;

-- name: note_attempt
UPDATE participants SET attempts = :attempts WHERE participant = :participant;

-- name: set_progress
UPDATE participants
SET rounds_done = :rounds_done, attempts = :attempts, retries_used = :retries_used
WHERE participant = :participant;

-- name: select_studies
SELECT * FROM studies ORDER BY rowid;

-- name: select_study_files
SELECT data, path, asset_kind, mesh_options FROM study_files WHERE study = :study;

-- name: select_participants
SELECT *, withdrawn_utc NOT NULL AS withdrawn FROM participants ORDER BY rowid;

-- name: mark_withdrawn
UPDATE participants SET withdrawn_utc = ifnull(withdrawn_utc, strftime('%Y-%m-%dT%H:%M:%fZ'))
WHERE participant = :client_name;
