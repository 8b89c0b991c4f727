#!/bin/sh
# Records an episode of each shipped world, and of one with imported meshes, for replay.sh.
# Usage: record.sh SIMTRACE FOLDER
set -eu

here=$(dirname "$0")
simtrace=$1 folder=$2
mkdir "$folder"

for scenario in range movers maze arena playroom house keys forage recall relay stack survive \
    "$here/../../tests/compatibility/yard"; do
    episodes=1
    case "$scenario" in arena) set -- --set seconds=10 --match-size 2 && episodes=2 ;;
    relay) set -- && episodes=2 ;;
    *) set -- ;;
    esac
    "$simtrace" collect "$folder/store" --scenario "$scenario" --episodes $episodes --noise 0.3 \
        --size 160x90 --capture-every 30 "$@"
done
"$here/draw.sh" "$simtrace" "$folder/store" > "$folder/sensors.sha256"
