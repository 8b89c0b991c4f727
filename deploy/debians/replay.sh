#!/bin/sh
# Fails unless what record.sh left in each FOLDER replays and draws exactly here.
# Usage: replay.sh SIMTRACE FOLDER...
set -eu

simtrace=$1
shift
for folder in "$@"; do
    echo "== $folder"
    "$simtrace" validate "$folder/store"
    "$simtrace" replay "$folder/store" --all --check
    "$(dirname "$0")/draw.sh" "$simtrace" "$folder/store" | cmp - "$folder/sensors.sha256"
done
