#!/bin/sh
# Prints the Makefile's library flags, as pkg-config finds them.
set -eu

msgpack=msgpack
if pkg-config --exists msgpack-c; then msgpack="msgpack-c"; fi
libraries="libuv libenet $msgpack sqlite3 libpng jansson lua5.4 libsodium libzstd libarchive zlib"

if pkg-config --exists libisal; then
    libraries="$libraries libisal"
    echo "FEATURE_FLAGS := -DHAVE_ISAL"
fi

# shellcheck disable=SC2086 # one argument a library
{
    pkg-config --print-errors --exists $libraries libxxhash libcurl assimp libseccomp "lua5.4 >= 5.4.4"
    echo "LIBRARY_CFLAGS := $(pkg-config --cflags $libraries libxxhash libcurl assimp libseccomp | sed 's/-I/-isystem /g')"
    echo "LIBRARY_LIBS := $(pkg-config --libs $libraries)"
    echo "FETCH_LIBS := $(pkg-config --libs libcurl)"
    echo "IMPORT_LIBS := $(pkg-config --libs assimp libseccomp)"
}

# Only simtrace-play needs SDL2, and the rest builds without it.
if pkg-config --exists sdl2; then
    echo "LIBRARY_CFLAGS += $(pkg-config --cflags-only-I sdl2 | sed 's/-I/-isystem /g')"
    echo "WINDOW_LIBS := $(pkg-config --libs sdl2)"
fi

# Likewise only simtrace-web needs libwebsockets.
if pkg-config --exists libwebsockets; then
    echo "GATEWAY_LIBS := $(pkg-config --libs libwebsockets)"
fi
