-- The chosen episodes that have ended. The condition ends its line, in case it ends in a comment.
SELECT episode_id, match_id, pawn, team, first_world_frame, seed, end_reason, success, frame_count,
       image_width, image_height, capture_every, sim_version, render_version,
       spec ->> 'fov_deg' AS fov_deg, spec -> 'buttons' AS buttons,
       ifnull(spec -> 'observations', '[]') AS observations
FROM episodes
WHERE status != 'recording' AND ({where}
)
ORDER BY episode_id;
