#!/bin/sh
# Runs one shell command, as root, in a fresh clone of HEAD on a new Debian 12 that has only git and
# make. The machine is a folder with mounts and processes of its own, and is removed afterwards.
# Usage: deploy/clean-machine.sh COMMAND [FILE...]     The files are put in its /srv.
#
# The base system and the downloaded packages are kept in CLEAN_MACHINE_CACHE for the next run.
set -eu

cache=${CLEAN_MACHINE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/simtrace-clean-machine}
checkout=$(dirname "$(dirname "$(realpath "$0")")")
suite=bookworm

fail() {
    echo "clean-machine.sh: $1" >&2
    exit 2
}

make_base() {
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $suite" | head -n 1)
    [ -n "$mirror" ] || fail "apt knows no source of Debian $suite. Add one, and run: apt-get update"
    echo "Making a Debian $suite in $cache/base" >&2
    unshare --mount debootstrap --variant=minbase --cache-dir="$cache/apt" "$suite" "$1" "$mirror" \
        > "$cache/debootstrap.log" || fail "debootstrap failed. See $cache/debootstrap.log"
    mv "$1" "$cache/base"
}

# How this machine reaches its packages, and nothing else of it.
copy_settings() {
    rm "$1/etc/apt/sources.list"
    for file in /etc/hosts /etc/resolv.conf /etc/pip.conf /etc/apt/sources.list \
        /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources \
        /usr/local/share/ca-certificates/*.crt; do
        if [ -f "$file" ]; then install -D -m 644 "$file" "$1$file"; fi
    done
    apt-config dump | grep -E '^Acquire::(Check-|https?::Proxy)' > "$1/etc/apt/apt.conf.d/host" || true
    # No init runs there, so packages must not start their services.
    printf '#!/bin/sh\nexit 101\n' > "$1/usr/sbin/policy-rc.d"
    chmod +x "$1/usr/sbin/policy-rc.d"
    echo force-unsafe-io > "$1/etc/dpkg/dpkg.cfg.d/disposable"
}

# Runs in the new namespaces, so that every mount and process ends with it.
enter() {
    mount --bind "$1" "$1"
    cd "$1"
    mkdir -p root/.cache/pip dev/pts dev/shm
    mount --bind "$cache/apt" var/cache/apt/archives
    mount --bind "$cache/pip" root/.cache/pip
    mount -t proc proc proc
    mount -t sysfs -o ro sysfs sys || mount --bind -o ro /sys sys
    mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
    mount -t tmpfs tmpfs dev/shm
    pivot_root . mnt
    # shellcheck disable=SC2016 # the inner shell expands it
    exec env -i HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
        PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin sh -ec '
        umount --lazy /mnt
        apt-get update -qq
        apt-get install -y -qq --no-install-recommends git make > /dev/null
        git clone --quiet file:///srv/simtrace.git /root/simtrace
        cd /root/simtrace
        sh -ec "$1"' init "$2"
}

if [ "${1-}" = --enter ]; then enter "$2" "$3"; fi

[ -n "${1-}" ] || fail "give a command, such as: $0 'make demo'"
[ "$(id -u)" -eq 0 ] || fail "debootstrap and mounting need root. Run it with sudo"
command=$1
shift

"$checkout/deploy/install-deps.sh" clean-machine
mkdir -p "$cache/apt" "$cache/pip"
# Two apts cannot share the downloads.
exec 9> "$cache/lock"
flock --nonblock 9 || { echo "Waiting for another run that uses $cache" >&2 && flock 9; }

# A run that was killed has left its machine behind.
rm -rf --one-file-system "$cache"/run.*
work=$(mktemp -d "$cache/run.XXXXXX")
trap 'rm -rf --one-file-system "$work"' EXIT
trap 'exit 1' HUP INT TERM
root=$work/root
[ -d "$cache/base" ] || make_base "$root"
cp -a "$cache/base" "$root"
copy_settings "$root"
git clone --quiet --bare --no-local "$checkout" "$root/srv/simtrace.git"
[ $# -eq 0 ] || cp "$@" "$root/srv"
unshare --mount --pid --ipc --uts --fork --kill-child "$0" --enter "$root" "$command" 9>&-
