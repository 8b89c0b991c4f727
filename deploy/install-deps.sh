#!/bin/sh
# Installs whichever Debian packages are missing for the named jobs.
# Usage: deploy/install-deps.sh JOB...    `core` is what the Python package needs, and `build` adds
# the libraries of the window, the web gateway and `telemetry fetch`.
set -eu

is_installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | head -n 1)" = installed ]
}

# "a|b" means either, and prefers a.
packages_for() {
    case "$1" in
    core)
        echo gcc libc6-dev make 'pkgconf|pkg-config' libuv1-dev libenet-dev \
            'libmsgpack-c-dev|libmsgpack-dev' libsqlite3-dev libpng-dev libxxhash-dev \
            libjansson-dev liblua5.4-dev libstb-dev libsodium-dev libzstd-dev libarchive-dev \
            zlib1g-dev libassimp-dev libseccomp-dev
        case "$(uname -m)" in x86_64 | aarch64) echo libisal-dev ;; esac
        ;;
    optional)
        echo unifont libsdl2-dev libxi-dev libwebsockets-dev \
            'libcurl4-openssl-dev|libcurl4-gnutls-dev' ca-certificates
        ;;
    build) packages_for core && packages_for optional ;;
    test)
        echo libcmocka-dev sqlite3 python3 python3-pytest python3-enet python3-msgpack \
            python3-numpy python3-pil python3-xxhash python3-venv clang qemu-user ffmpeg \
            chromium chromium-driver python3-selenium zstd python3-dissononce iproute2
        echo systemd man-db bash-completion zsh fish git strace
        echo xvfb xdotool x11-xkb-utils openssl time python3-pytest-xdist libfaketime python3-websockets
        echo python3-prometheus-client assimp-testmodels
        # Ubuntu has Firefox only as a snap.
        if grep -qsx ID=debian /etc/os-release; then echo firefox-esr; fi
        case "$(uname -m)" in
        aarch64) echo gcc-x86-64-linux-gnu libc6-dev-amd64-cross ;;
        *) echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross ;;
        esac
        ;;
    web)
        if grep -qs CODENAME=bullseye /etc/os-release; then
            echo clang-16 lld-16 wasi-libc libclang-rt-16-dev-wasm32
        elif grep -qs CODENAME=jammy /etc/os-release; then
            echo clang lld wasi-libc
        else
            echo clang lld wasi-libc libclang-rt-dev-wasm32
        fi
        ;;
    data) echo python3-venv locales ffmpeg ;;
    conda | cloning) echo python3-venv ;;
    fuzz) echo clang libclang-rt-dev llvm ;;
    lint) echo libcmocka-dev clang-format clang-tidy shellcheck python3-venv ;;
    deb) echo build-essential debhelper git ;;
    assimp) echo cmake g++ dpkg-dev libminizip-dev libutfcpp-dev ;;
    wheel) echo python3-venv ca-certificates ;;
    clean-machine) echo debootstrap git ;;
    bench) echo ffmpeg time python3-venv util-linux sqlite3 linux-perf procps chromium chromium-driver ;;
    *)
        echo "install-deps.sh: unknown job '$1'. Use core, optional, build, web, test, data, conda, fuzz, lint, bench, cloning, deb, assimp, wheel or clean-machine." >&2
        exit 2
        ;;
    esac
}

[ $# -gt 0 ] || set -- build
wanted=
for job in "$@"; do
    wanted="$wanted $(packages_for "$job")"
done

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. You need the equivalents of:$wanted" >&2
    exit 0
fi

missing=
for choice in $wanted; do
    is_installed "${choice%|*}" || is_installed "${choice#*|}" || missing="$missing $choice"
done
[ -n "$missing" ] || exit 0

# apt reads it as it does a Depends field.
needed=$(echo "$missing" | sed 's/^ //; s/ /, /g')
satisfy="apt-get satisfy --no-install-recommends --no-remove"

as_root=
if [ "$(id -u)" -ne 0 ]; then
    as_root=sudo
    if ! command -v sudo >/dev/null || ! sudo true; then
        echo "Packages are missing, and this user may not install them. As root, run:" >&2
        echo "  apt-get update && $satisfy '$needed'" >&2
        exit 1
    fi
fi

echo "Installing: $needed" >&2
$as_root apt-get update -qq >&2 || echo "Continuing with the package lists at hand." >&2
# shellcheck disable=SC2086 # a command with its options
$as_root env DEBIAN_FRONTEND=noninteractive $satisfy -y -qq "$needed" >&2
