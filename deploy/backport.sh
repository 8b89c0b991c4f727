#!/bin/sh
# Puts a static library from the distribution's next release in FOLDER/lib, and its headers in
# FOLDER/include. Unlike the shared library, it links with this release's older C library.
# Usage: deploy/backport.sh FOLDER PACKAGE ARCHIVE
set -eu

folder=$1 package=$2 archive=$3
[ ! -f "$folder/lib/$archive" ] || exit 0

if grep -qsE '^(VERSION|DEBIAN)_CODENAME=bullseye$' /etc/os-release; then
    suite=bookworm
elif grep -qsE '^(VERSION|UBUNTU)_CODENAME=jammy$' /etc/os-release; then
    suite=noble
else
    exit 1
fi

echo "Fetching $package of $suite into $folder" >&2
work=$folder/$package
trap 'rm -rf "$work"' EXIT
"$(dirname "$0")/unpack-packages.sh" -s "$suite" "$work" "$package"
mkdir -p "$folder/include" "$folder/lib"
find "$work/usr/include" -name '*.h' -exec cp {} "$folder/include" \;
mv "$work"/usr/lib/*/"$archive" "$folder/lib"
