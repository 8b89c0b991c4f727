#!/bin/sh
# Writes a manual page for each program and command, from its --help.
# Usage: write.sh PROGRAMS_FOLDER OUT VERSION
set -eu
programs=$1
out=$2
version=$3
here=$(dirname "$0")
date=$(date -u -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}" +%F)

# page NAME PURPOSE HELP
page() {
    printf '%s\n' "$3" | awk -v name="$1" -v purpose="$2" -v version="$version" -v date="$date" \
        -v extra="$here/$1.roff" -f "$here/page.awk" > "$out/$1.1"
}

umask 022
mkdir -p "$out"
help=$("$programs/simtraced" --help)
page simtraced "run worlds for bots and players, and record them" "$help"
help=$("$programs/simtrace-capture" --help)
page simtrace-capture "draw images for simtraced" "$help"
help=$("$programs/simtrace-import" --help)
page simtrace-import "read glTF and FBX files for simtrace and simtraced" "$help"
help=$("$programs/simtrace" --help)
page simtrace "record first-person play as training data that replays bit for bit" "$help"

printf '%s\n' "$help" | sed -n '/^Commands:/,/^$/s/^  \(.*[^ ]\)   */\1:/p' |
    while IFS=: read -r command purpose; do
        status=0
        # shellcheck disable=SC2086 # a command may have two words
        help=$("$programs/simtrace" $command --help 2>&1) || status=$?
        if [ $status -eq 0 ]; then
            page "simtrace-$(echo "$command" | tr ' ' -)" "$purpose" "$help"
        else
            # The window, for one, is built only where SDL2 is installed.
            echo "No manual page for $command. $help" >&2
        fi
    done
ln -sf simtrace-telemetry-fetch.1 "$out/simtrace-fetch.1"
