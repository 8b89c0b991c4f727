#!/bin/sh
# Draws a store's episodes, which fails unless RGB and depth have their recorded pixel hashes.
# Prints the checksums of the sensors that are arrays. The bytes of a PNG depend on the compressor.
# Usage: draw.sh SIMTRACE STORE
set -eu

pictures=$(mktemp -d)
trap 'rm -rf "$pictures"' EXIT
"$1" render "$2" --all "$pictures/all" --sensors rgb,depth,depth_m,normals,flow,rays >&2
cd "$pictures/all"
find . -name '*.npy' | LC_ALL=C sort | xargs sha256sum
