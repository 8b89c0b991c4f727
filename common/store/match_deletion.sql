-- A :parameter and a result column are the field of that name in match_deletion.c.

-- Each segment of a match without episodes, with how far other matches share it.
-- name: select_shared_ends
SELECT own.match_key, ifnull(max(other.actors_end), -2147483648) AS actors_end,
       ifnull(max(other.actions_end), -2147483648) AS actions_end
FROM match_segments AS own
LEFT JOIN match_segments AS other ON other.match_key = own.match_key AND other.match_id != own.match_id
WHERE own.match_id = :match_id AND NOT EXISTS (SELECT 1 FROM episodes WHERE match_id = :match_id)
GROUP BY own.match_key;

-- Rows go from the end, and the spans follow, so that no step looks through what is deleted.
-- name: select_unshared_poses
SELECT world_frame, first_pose, pose_count FROM actor_pose_ranges
WHERE match_key = :match_key AND world_frame >= :actors_end ORDER BY world_frame DESC;

-- name: delete_poses
DELETE FROM actor_poses WHERE pose_key >= :first_pose AND pose_key < :first_pose + :pose_count;

-- name: delete_velocities
DELETE FROM actor_velocities
WHERE moving_pose_key >= :first_pose AND moving_pose_key < :first_pose + :pose_count;

-- A later pose may get the same key, so nothing may go on referring to those that are deleted.
-- name: delete_pose_ranges
DELETE FROM pose_range_data WHERE world_frame >= :world_frame AND row_key IN (
    SELECT :match_key
    UNION
    SELECT ((frame + tick_offset) / 15 << 32) + match_key FROM pose_spans JOIN frame_numbers
    WHERE match_key = :match_key AND frame >= max(interleaved_from, :world_frame) AND frame < end_frame);
UPDATE pose_spans SET end_frame = :world_frame WHERE match_key = :match_key AND end_frame > :world_frame;
DELETE FROM actor_keyframes WHERE match_key = :match_key AND world_frame >= :world_frame;

-- name: select_first_action_to_delete
SELECT ifnull((SELECT world_frame FROM action_rows
               WHERE match_key = :match_key AND world_frame >= :actions_end
               ORDER BY world_frame DESC LIMIT 1 OFFSET :row_limit), :actions_end) AS world_frame;

-- Each statement deletes more than :row_limit rows, or all that are left.
-- name: delete_some_of_segment
DELETE FROM actor_names WHERE match_key = :match_key AND actor_id IN (
    SELECT actor_id FROM actor_names WHERE match_key = :match_key AND first_frame >= :actors_end
    LIMIT :row_limit + 1);
DELETE FROM actor_styles WHERE match_key = :match_key AND style IN (
    SELECT style FROM actor_styles WHERE match_key = :match_key AND first_frame >= :actors_end
    LIMIT :row_limit + 1);
DELETE FROM action_data WHERE world_frame >= :world_frame AND row_key IN (
    SELECT :match_key
    UNION
    SELECT ((frame + tick_offset) / 15 << 32) + match_key FROM action_spans JOIN frame_numbers
    WHERE match_key = :match_key AND frame >= max(interleaved_from, :world_frame) AND frame < end_frame);
UPDATE action_spans SET end_frame = :world_frame WHERE match_key = :match_key AND end_frame > :world_frame;

-- name: delete_segments
DELETE FROM pose_spans WHERE end_frame <= 0
  AND match_key IN (SELECT match_key FROM match_segments WHERE match_id = :match_id);
DELETE FROM action_spans WHERE end_frame <= 0
  AND match_key IN (SELECT match_key FROM match_segments WHERE match_id = :match_id);
DELETE FROM match_segments WHERE match_id = :match_id;

-- name: delete_unused_influences
DELETE FROM influences
WHERE match_id = :match_id AND NOT EXISTS (SELECT 1 FROM episodes WHERE match_id = :match_id);

-- name: select_matches_without_episodes
SELECT DISTINCT match_id FROM match_segments
WHERE NOT EXISTS (SELECT 1 FROM episodes WHERE match_id = match_segments.match_id);
