#!/bin/sh
# Records bots with images, replays them, and queries the store. Usage: demo.sh SIMTRACE STORE
set -eu
simtrace=$1
store=$2

step() {
    printf '\n$ simtrace'
    for word in "$@"; do
        case "$word" in
        *" "*) printf ' "%s"' "$word" ;;
        *) printf ' %s' "$word" ;;
        esac
    done
    printf '\n'
    "$simtrace" "$@"
}

step collect "$store" --episodes 50 --noise 0.6
step replay "$store" --all --check
step sql "$store" "
    SELECT coalesce(target_id, 'nothing') AS shot_hit, count(*) AS episodes,
           round(avg(frame_count)) AS mean_frames, round(avg(total_reward), 2) AS mean_reward
    FROM episodes JOIN events USING (episode_id)
    WHERE event IN ('hit', 'miss') GROUP BY 1 ORDER BY 2 DESC"

printf '\nThe images are in %s/episodes. Next, try:\n  %s show %s last\n' "$store" "$simtrace" "$store"
