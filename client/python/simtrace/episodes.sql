-- The episodes that training may use. The condition ends its line, in case it ends in a comment.
SELECT episode_id, seed, course_hash, end_reason, frame_count, filled_frames, branch_frame,
       image_width, image_height, capture_every, sim_version
FROM episodes
WHERE status = 'complete' AND (mode != 'input-replay' OR ?) AND ({where}
)
ORDER BY episode_id;
