-- The queries of stored_rows.c. A range is from $first up to, but not including, $end.

-- name: select_episode_state
SELECT frame_count, image_width, image_height, capture_every, render_version, capture_frames,
       capture_dropped, image_bytes
FROM episodes
WHERE episode_key = :episode_key AND episode_id = :episode_id AND match_id = :match_id;

-- In order of frame.
-- name: select_shared_frames
SELECT owner_key, end_frame FROM shared_frames
WHERE episode_key = $episode AND owner_key != episode_key AND end_frame > $first
ORDER BY owner_key;

-- name: select_frame_range
SELECT * FROM frame_rows
WHERE episode_key = $episode AND sim_frame >= $first AND sim_frame < $end ORDER BY sim_frame;

-- name: select_event_range
SELECT sim_frame, sequence, event, ifnull(shot_id, -1) AS shot_id, target_id, data, victim
FROM event_rows
WHERE episode_key = $episode AND sim_frame >= $first AND sim_frame < $end
ORDER BY sim_frame, sequence;

-- name: select_capture_range
SELECT * FROM capture_rows
WHERE episode_key = $episode AND sim_frame >= $first AND sim_frame < $end ORDER BY sim_frame;

-- name: select_actor_range_format_1
SELECT actor_frames.* FROM episodes JOIN actor_frames USING (match_id)
WHERE episode_key = $episode AND world_frame >= $first AND world_frame < $end
ORDER BY world_frame, actor_id;

-- name: select_action_range_format_1
SELECT match_actions.* FROM episodes JOIN match_actions USING (match_id)
WHERE episode_key = $episode AND world_frame >= $first AND world_frame < $end
ORDER BY world_frame, match_actions.pawn;

-- As the view `actor_frames`, but in order without sorting, and with no row read in vain.
-- name: select_actor_columns
SELECT ifnull(other_name, name) AS actor, pose.actor_id,
       iif(moving_pose_key, x_cm / 1024, x_cm) AS x_cm,
       iif(moving_pose_key, y_cm / 1024, y_cm) AS y_cm,
       iif(moving_pose_key, z_cm / 1024, z_cm) AS z_cm,
       iif(moving_pose_key, rotation_x / 4194304, rotation_x) AS rotation_x,
       iif(moving_pose_key, rotation_y / 4194304, rotation_y) AS rotation_y,
       iif(moving_pose_key, rotation_z / 4194304, rotation_z) AS rotation_z,
       iif(moving_pose_key, rotation_w / 4194304, rotation_w) AS rotation_w,
       ifnull(vx / 64, 0.0) AS vx_cm_s,
       ifnull(vy / 64, 0.0) AS vy_cm_s,
       ifnull(vz / 64, 0.0) AS vz_cm_s,
       ifnull(angular_x / 64, 0.0) AS angular_x_deg_s,
       ifnull(angular_y / 64, 0.0) AS angular_y_deg_s,
       ifnull(angular_z / 64, 0.0) AS angular_z_deg_s,
       iif(pose.style, scale_x, 1.0) AS scale_x, iif(pose.style, scale_y, 1.0) AS scale_y,
       iif(pose.style, scale_z, 1.0) AS scale_z, mesh,
       iif(pose.style, size_x_cm, 0.0) AS size_x_cm, iif(pose.style, size_y_cm, 0.0) AS size_y_cm,
       iif(pose.style, size_z_cm, 0.0) AS size_z_cm,
       iif(pose.style, flags, 0) AS flags, iif(pose.style, color, 0) AS color,
       iif(pose.style, checker_cm, 0.0) AS checker_cm, texture,
       iif(pose.style, texture_cm, 0.0) AS texture_cm, posture,
       emissive, class, light_intensity, light_radius_cm, light_angle_deg, clip, clip_start_frame,
       clip_speed, clip_loops, clip_offset_s, previous_clip, previous_clip_start_frame,
       previous_clip_speed, previous_clip_loops, previous_clip_offset_s, fade_frames,

-- name: of_actor_range
       world_frame
FROM episodes CROSS JOIN match_segments AS segment USING (match_id)
CROSS JOIN actor_pose_ranges USING (match_key)
CROSS JOIN actor_poses AS pose ON pose_key >= first_pose AND pose_key < first_pose + pose_count
LEFT JOIN actor_velocities ON moving_pose_key = pose_key
LEFT JOIN actor_names AS names
     ON names.match_key = segment.match_key AND names.actor_id = pose.actor_id
LEFT JOIN actor_styles AS styles
     ON styles.match_key = segment.match_key AND styles.style = pose.style
WHERE episode_key = $episode AND world_frame >= $first AND world_frame < min($end, actors_end)
ORDER BY segment.match_key, world_frame, pose_key;

-- name: of_keyframe
       pose_frame AS world_frame
FROM actor_keyframes AS run
CROSS JOIN actor_poses AS pose ON pose_key >= first_pose AND pose_key < first_pose + pose_count
LEFT JOIN actor_velocities ON moving_pose_key = pose_key
LEFT JOIN actor_names AS names ON names.match_key = pose_match_key AND names.actor_id = pose.actor_id
LEFT JOIN actor_styles AS styles ON styles.match_key = pose_match_key AND styles.style = pose.style
WHERE run.match_key = $match AND run.world_frame = $frame;

-- The frame is NULL if there is none.
-- name: select_latest_keyframe
SELECT match_key,
       max((SELECT max(world_frame) FROM actor_keyframes
            WHERE match_key = segment.match_key AND world_frame < min($end, actors_end)))
FROM episodes CROSS JOIN match_segments AS segment USING (match_id) WHERE episode_key = $episode;

-- name: select_action_range
SELECT action_rows.* FROM episodes CROSS JOIN match_segments AS segment USING (match_id)
CROSS JOIN action_rows USING (match_key)
WHERE episode_key = $episode AND world_frame >= $first AND world_frame < min($end, actions_end)
ORDER BY segment.match_key, world_frame, action_rows.pawn;
