#!/bin/sh
# Builds the Debian packages from a source archive of HEAD, with the packaging in its deploy/debian.
# Usage: build-debs.sh ARCHIVE VERSION OUT
set -eu
archive=$1
out=$3
# A later commit has a later version, so that apt takes it as an upgrade.
version=$2+git$(TZ=UTC git log -1 --date=format-local:%Y%m%d.%H%M%S --abbrev=12 --format=%cd.%h)
date=$(git log -1 --format=%cD)
source=$out/source

rm -rf "$out"
mkdir -p "$source"
tar -x -f "$archive" -C "$source" --strip-components=1
cp -R "$source/deploy/debian" "$source/debian"
cat > "$source/debian/changelog" <<END
simtrace ($version) unstable; urgency=medium

  * Build of commit $(git rev-parse HEAD).

 -- $(sed -n 's/^Maintainer: //p' "$source/debian/control")  $date
END

unset MAKEFLAGS MAKELEVEL MFLAGS
(cd "$source" && dpkg-buildpackage --build=binary --no-sign)
rm -rf "$source"
ls "$out"/*.deb
