#!/bin/sh
# Records bots with images, replays them, queries the store and writes a report.
# Usage: demo.sh SIMTRACE STORE REPORT
set -eu
simtrace=$1
store=$2
report=$3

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
step replay "$store" --where "seed < 5"
step sql "$store" "
    SELECT coalesce(target_id, 'nothing') AS shot_hit, count(*) AS episodes,
           round(avg(frame_count)) AS mean_frames, round(avg(total_reward), 2) AS mean_reward
    FROM episodes JOIN events USING (episode_id)
    WHERE mode = 'bot' AND event IN ('hit', 'miss') GROUP BY 1 ORDER BY 2 DESC"
step report "$store" "$report"

printf '\nThe images are in %s/episodes. Next, try:\n  %s show %s last\n' "$store" "$simtrace" "$store"
printf 'Open the report in a browser:\n  %s\n' "$(realpath "$report/index.html")"
printf 'To play in the browser, run this and open the address that it prints:\n  %s web %s\n' \
    "$simtrace" "$store"
