#!/bin/sh
# Unpacks another of Debian's builds of Lua into FOLDER, for the golden tests.
# Usage: deploy/fetch-foreign-lua.sh FOLDER processor|version
#   processor  the same Lua for the other processor: aarch64 on x86-64, and the reverse
#   version    Debian 13's Lua on Debian 12, and Debian 12's elsewhere
set -eu

case "$2-$(dpkg --print-architecture)" in
processor-arm64) choice=-aamd64 ;;
processor-*) choice=-aarm64 ;;
*) if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then choice=-strixie; else choice=-sbookworm; fi ;;
esac

echo "Fetching Lua of another $2" >&2
"$(dirname "$0")/unpack-packages.sh" "$choice" "$1" liblua5.4-0 liblua5.4-dev
