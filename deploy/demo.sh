#!/bin/sh
# Records the expert bot on each task, replays the episodes, queries the store and writes a report.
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

for task in house keys forage recall stack survive relay; do
    step collect "$store" --scenario $task --episodes 4
done
step replay "$store" --all --check
step sql "$store" "
    SELECT scenario, count(*) AS episodes, sum(success) AS successes, sum(frame_count) AS frames
    FROM episodes GROUP BY scenario"
step report "$store" "$report"

printf '\nThe images are in %s/episodes. To play the house task yourself, run:\n' "$store"
printf '  %s web %s --scenario house\n' "$simtrace" "$store"
printf '\nTo watch an episode of each task, open this file in a browser:\n  %s\n' \
    "$(realpath "$report/index.html")"
