#!/bin/sh
# Prints the Makefile's library flags, as pkg-config finds them. It names each library that is
# missing or too old, and fails if SimTrace cannot do without it.
# Usage: deploy/configure.sh FOLDER     Backports of SQLite, Lua and assimp go there, if needed.
set -eu

backports=$1
if ! command -v pkg-config > /dev/null; then
    echo "SimTrace needs pkg-config to find its libraries, and it is not installed." >&2
    exit 1
fi

# Each takes a library as NAME:VERSION. The version is the oldest that SimTrace was tried with.
has() {
    pkg-config --atleast-version="${1#*:}" "${1%:*}"
}

needs() {
    found=$(pkg-config --modversion "${1%:*}" 2> /dev/null) || found=none
    echo "needs ${1%:*} ${1#*:} or later, and this system has $found"
}

include_flags() {
    pkg-config --cflags-only-I "$@" | sed 's/\(^\| \)-I/\1-isystem /g'
}

failed=
require() {
    has "$1" || { echo "SimTrace $(needs "$1")." >&2 && failed=yes; }
}

use_backport() {
    echo "Note: SimTrace $(needs "$1"). It uses the newer one in $backports." >&2
    echo "BACKPORT_CFLAGS := -isystem $backports/include"
    echo "BACKPORT_LIBS := -L$backports/lib"
}

# backport LIBRARY PACKAGE ARCHIVE
backport() {
    if has "$1"; then return; fi
    if pkg-config --exists "${1%:*}" && "$(dirname "$0")/backport.sh" "$backports" "$2" "$3"; then
        use_backport "$1"
    else
        require "$1"
    fi
}

# optional PROGRAM LIBRARY VARIABLE
optional() {
    if has "$2"; then
        flags=$(include_flags "${2%:*}")
        case "$flags" in *-isystem*) echo "LIBRARY_CFLAGS += $flags" ;; esac
        echo "$3 := $(pkg-config --libs "${2%:*}")"
    else
        echo "Note: $1 is left out. It $(needs "$2")." >&2
    fi
}

msgpack=msgpack
if pkg-config --exists msgpack-c; then msgpack="msgpack-c"; fi
for library in libuv:1.40 libenet:1.3.13 $msgpack:3.3 libpng:1.6 jansson:2.13 libsodium:1.0.18 \
    libzstd:1.4.8 libarchive:3.4 zlib:1.2.11 libxxhash:0.8 libseccomp:2.5; do
    require "$library"
done
[ -z "$failed" ] || exit 1

# Users' queries rely on SQLite's JSON operators, and exact replay on Lua's compiler.
backport sqlite3:3.40 libsqlite3-dev libsqlite3.a
backport lua5.4:5.4.4 liblua5.4-dev liblua5.4.a
[ -z "$failed" ] || exit 1
has sqlite3:3.40 || echo "BACKPORTED_SQLITE := $backports/lib/libsqlite3.a"

libraries="libuv libenet $msgpack sqlite3 libpng jansson lua5.4 libsodium libzstd libarchive zlib"
if pkg-config --exists libisal; then
    libraries="$libraries libisal"
    echo "FEATURE_FLAGS := -DHAVE_ISAL"
fi

# shellcheck disable=SC2086 # one argument a library
{
    cflags=$(pkg-config --cflags $libraries libxxhash libseccomp)
    echo "LIBRARY_CFLAGS := \$(BACKPORT_CFLAGS) $(echo " $cflags" | sed 's/ -I/ -isystem /g')"
    echo "LIBRARY_LIBS := \$(BACKPORT_LIBS) $(pkg-config --libs $libraries)"
}

# Debian 12's assimp 5.2.5 calls itself 5.2.4.
if ! has assimp:5.2.4 && "$(dirname "$0")/backport-assimp.sh" "$backports"; then
    use_backport assimp:5.2.4
    echo "IMPORT_LIBS := $backports/lib/libassimp.a -lminizip -lz -lstdc++ -lm"
else
    optional simtrace-import assimp:5.2.4 IMPORT_LIBS
fi
echo "SECCOMP_LIBS := $(pkg-config --libs libseccomp)"

optional simtrace-fetch libcurl:7.74 FETCH_LIBS
optional simtrace-play sdl2:2.0.14 WINDOW_LIBS
optional simtrace-web libwebsockets:4.0.20 GATEWAY_LIBS
