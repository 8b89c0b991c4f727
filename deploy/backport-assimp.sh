#!/bin/sh
# On Debian 11, builds Debian 12's assimp from its source package, as a static library with only the
# glTF and FBX readers. It goes in FOLDER/lib, and its headers in FOLDER/include.
# Debian 11's own assimp misreads skins, sparse accessors and texture transforms.
# Usage: deploy/backport-assimp.sh FOLDER
set -eu

deploy=$(dirname "$0")
[ ! -f "$1/lib/libassimp.a" ] || exit 0
grep -qs CODENAME=bullseye /etc/os-release || exit 1

"$deploy/install-deps.sh" assimp
mkdir -p "$1/include" "$1/lib"
folder=$(realpath "$1")
work=$folder/assimp
rm -rf "$work"
trap 'rm -rf "$work"' EXIT
echo "Building assimp of bookworm in $1. This takes some minutes." >&2
"$deploy/unpack-packages.sh" -S -s bookworm "$work" assimp
cd "$work"/assimp-*/

# SimTrace refuses Draco compression, so it needs no Draco library.
sed -i '/^find_package(draco CONFIG REQUIRED)/d' code/CMakeLists.txt
unset MAKEFLAGS MAKELEVEL CFLAGS
{
    cmake -B build -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-O1 -DNDEBUG' -DBUILD_SHARED_LIBS=OFF \
        -DASSIMP_BUILD_ALL_IMPORTERS_BY_DEFAULT=OFF -DASSIMP_BUILD_GLTF_IMPORTER=ON \
        -DASSIMP_BUILD_FBX_IMPORTER=ON -DASSIMP_NO_EXPORT=ON -DASSIMP_BUILD_ASSIMP_TOOLS=OFF \
        -DASSIMP_BUILD_TESTS=OFF -DASSIMP_BUILD_ZLIB=OFF -DASSIMP_WARNINGS_AS_ERRORS=OFF &&
        cmake --build build --parallel "$(nproc)"
} > "$folder/assimp.log" 2>&1 || { echo "That failed. See $1/assimp.log" >&2 && exit 1; }
cp -r include/assimp build/include/assimp "$folder/include"
mv build/lib/libassimp.a "$folder/lib"
