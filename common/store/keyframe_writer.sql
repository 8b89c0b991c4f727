-- A :parameter and a result column are the field of that name in keyframe_writer.c.

-- The keyframe is NULL if there is none.
-- name: select_keyframe_backlog
WITH latest AS MATERIALIZED (
    SELECT match_key, max((SELECT max(world_frame) FROM actor_keyframes
                           WHERE match_key = segment.match_key AND world_frame < actors_end)) AS frame
    FROM match_segments AS segment WHERE match_id = :match_id
)
SELECT latest.match_key AS keyframe_key, ifnull(frame, -1) AS keyframe,
       ifnull(sum(pose_count), 0) AS poses, count(pose_count) AS runs,
       (SELECT ifnull(sum(pose_count), 0)
        FROM match_segments CROSS JOIN pose_spans USING (match_key)
        CROSS JOIN actor_pose_ranges USING (match_key)
        WHERE match_id = :match_id AND world_frame > ifnull(frame, -1)
          AND world_frame < min(actors_end, end_frame))
           AS later_poses
FROM latest LEFT JOIN actor_keyframes AS run
     ON run.match_key = latest.match_key AND world_frame = frame;

-- name: select_match_scene
SELECT data FROM episodes JOIN scenes USING (scene_hash) WHERE match_id = :match_id LIMIT 1;

-- These two give the same columns, in order of frame. The last is -1 without a body.
-- name: select_keyframe_poses
SELECT pose_match_key, pose_frame, pose_key, actor_id, iif(mesh != '', flags, -1)
FROM actor_keyframes AS run
CROSS JOIN actor_poses AS pose ON pose_key >= first_pose AND pose_key < first_pose + pose_count
LEFT JOIN actor_styles AS styles ON styles.match_key = pose_match_key AND styles.style = pose.style
WHERE run.match_key = :keyframe_key AND world_frame = :keyframe ORDER BY first_pose, pose_key;

-- name: select_later_poses
SELECT segment.match_key, world_frame, pose_key, actor_id, iif(mesh != '', flags, -1)
FROM match_segments AS segment CROSS JOIN pose_spans USING (match_key)
CROSS JOIN actor_pose_ranges USING (match_key)
CROSS JOIN actor_poses AS pose ON pose_key >= first_pose AND pose_key < first_pose + pose_count
LEFT JOIN actor_styles AS styles ON styles.match_key = segment.match_key AND styles.style = pose.style
WHERE match_id = :match_id AND world_frame > :keyframe AND world_frame < min(actors_end, end_frame)
ORDER BY segment.match_key, world_frame, pose_key;

-- name: insert_keyframe_run
INSERT INTO actor_keyframes
VALUES ($match, $frame, :first_pose, :pose_count, :pose_match_key, :pose_frame);

-- name: select_own_segments
SELECT match_id, match_key FROM match_segments WHERE actors_end = 2147483647;
