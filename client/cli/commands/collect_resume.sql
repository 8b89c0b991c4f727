-- The episodes that the same command would have recorded, whatever their seed. Each query below
-- follows this text. :script_errors is the most that an episode may have.
-- :params has the declared defaults, and $given_params has not. An episode from before a parameter
-- was declared lacks its default.
-- Where a world sets objectives, `auto` is another bot, so its settings are $objective_settings.
-- name: with_same_settings
WITH alike AS (
    SELECT *, status = 'complete' AND script_errors <= :script_errors AS is_usable FROM episodes
    WHERE mode = :mode AND pace = :pace AND tag = :tag AND match_name = '' AND sim_version != 0
      AND coalesce(parent_episode_id, '') = coalesce(:parent_episode_id, '')
      AND json_remove(settings, '$.objectives', iif(parent_episode_id != '', '$.seed', '$.objectives'))
          = iif(settings ->> 'objectives', $objective_settings, :settings)
      AND CASE WHEN coalesce(parent_episode_id, '') = ''
               THEN scenario = :scenario
                    AND (params = :params
                         OR NOT EXISTS (SELECT key, value FROM json_each(params)
                                        EXCEPT SELECT key, value FROM json_each(:params))
                            AND NOT EXISTS (SELECT key FROM json_each($given_params)
                                            EXCEPT SELECT key FROM json_each(params)))
               ELSE branch_frame = :branch_frame
          END
      -- A branch that asks for no field of view has its parent's.
      AND spec ->> 'fov_deg' = coalesce(nullif(:spec ->> 'fov_deg', 0),
                                        (SELECT parent.spec ->> 'fov_deg' FROM episodes AS parent
                                         WHERE parent.episode_id = :parent_episode_id))
      AND image_width = :image_width AND image_height = :image_height
      AND capture_every = :capture_every)

-- An episode that was cut short, or lost an image that it had waited for, does not stand in for a whole one.
-- A match counts only if all its episodes do. A branch's own seed is in its settings.
-- name: select_done_seeds
SELECT seed, max(episodes), frames
FROM (SELECT coalesce(json_extract(settings, '$.seed'), seed) AS seed, count(*) AS episodes,
             sum(frame_count - :branch_frame) AS frames
      FROM alike
      WHERE alike.seed >= :seed OR parent_episode_id = :parent_episode_id
      GROUP BY +match_id -- the + keeps SQLite from walking that index, and so every episode
      HAVING min(is_usable AND end_reason NOT IN ('manual_abort', 'capture_error')
                 AND (capture_dropped = 0 OR pace = 'realtime'))
         -- A crash can leave nothing at all of one pawn's episode.
         AND (coalesce(parent_episode_id, '') != ''
              OR (SELECT count(*) FROM influences
                  WHERE match_id = alike.match_id AND kind = 'enter')
                 <= (SELECT count(*) FROM episodes AS fellow
                     WHERE fellow.match_id = alike.match_id)))
WHERE seed >= :seed
GROUP BY seed ORDER BY seed;

-- name: select_other_version
SELECT printf('%s is %d, and was %d', what, wanted, found), episode_id
FROM (SELECT episode_id, iif(sim_version != :sim_version, 'sim_version', 'render_version') AS what,
             iif(sim_version != :sim_version, :sim_version, :render_version) AS wanted,
             iif(sim_version != :sim_version, sim_version, render_version) AS found
      FROM alike
      WHERE is_usable AND (sim_version != :sim_version
                           OR (capture_every AND render_version != :render_version)))
LIMIT 1;

-- Each version of each file that their worlds used. A world's first file is its main script.
-- name: select_used_files
SELECT path, asset_kind, mesh_options, coalesce(asset_id, ''), max(sequence = 0), min(episode_id)
FROM alike JOIN influences USING (match_id)
WHERE is_usable AND kind IN ('file', 'reload')
GROUP BY 1, 2, 3, 4 ORDER BY 1;

-- This one stands alone.
-- name: select_parent_scenario
SELECT scenario FROM episodes WHERE episode_id = :parent_episode_id;
