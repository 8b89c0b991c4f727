-- name: count_episodes_by_status
SELECT count(*) AS episodes,
       count(*) FILTER (WHERE status = 'incomplete') AS incomplete,
       count(*) FILTER (WHERE status = 'recording') AS recording,
       count(*) FILTER (WHERE status = 'complete' AND capture_dropped > 0) AS lacking_images,
       count(*) FILTER (WHERE sim_version > :sim_version) AS of_other_versions
FROM episodes;
