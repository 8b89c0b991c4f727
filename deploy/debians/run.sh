#!/bin/sh
# Checks SimTrace on clean machines of Debian 11, 12 and 13: `make demo` works on each, the wheel
# works on each without a compiler, and each replays and draws exactly what the others recorded.
# Usage: deploy/debians/run.sh WHEEL FOLDER     The machines stay in FOLDER for the next run.
set -eu

wheel=$1 folder=$2
machine=$(dirname "$0")/../clean-machine.sh
recordings=$folder/recordings
rm -rf "$recordings"
mkdir -p "$recordings"

for version in 11 12 13; do
    "$machine" -d $version -k "$folder/debian-$version" -o "$recordings" \
        "make demo && deploy/debians/record.sh build/bin/simtrace /srv/out/debian-$version"
done
for version in 11 12 13; do
    "$machine" -d $version -k "$folder/debian-$version" \
        'deploy/debians/replay.sh build/bin/simtrace /srv/recordings/*' "$recordings"
    "$machine" -d $version \
        'deploy/debians/use-wheel.sh /srv/*.whl /srv/recordings/*' "$wheel" "$recordings"
done
echo "Debian 11, 12 and 13 agree."
