#!/bin/sh
# Runs one shell command, as root, in a fresh clone of HEAD on a new Debian that has only git and
# make. The machine is a folder with mounts and processes of its own, and is removed afterwards.
# Usage: deploy/clean-machine.sh [-d 11|12|13] [-k FOLDER] [-o FOLDER] COMMAND [FILE...]
#   -d    the version of Debian, by default 12
#   -k    keeps the machine in FOLDER. The next run there reuses its packages and its build.
#   -o    copies to FOLDER what the command leaves in /srv/out
#   FILE  is put in the machine's /srv
#
# The base system and the downloaded packages are kept in CLEAN_MACHINE_CACHE for the next run.
set -eu

checkout=$(dirname "$(dirname "$(realpath "$0")")")

fail() {
    echo "clean-machine.sh: $1" >&2
    exit 2
}

mirror_with_label() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' "Label: $1" | head -n 1
}

# If this machine has no Debian mirror, debootstrap uses its own default.
make_base() {
    mirror=$(mirror_with_label Debian)
    echo "Making a Debian $suite in $cache/base" >&2
    unshare --mount debootstrap --variant=minbase --cache-dir="$cache/apt" "$suite" "$1" \
        ${mirror:+"$mirror"} > "$cache/debootstrap.log" ||
        fail "debootstrap failed. See $cache/debootstrap.log"
    mv "$1" "$cache/base"
}

# How this machine reaches its packages, and nothing else of it.
copy_settings() {
    for file in /etc/hosts /etc/resolv.conf /etc/pip.conf /usr/local/share/ca-certificates/*.crt; do
        if [ -f "$file" ]; then install -D -m 644 "$file" "$1$file"; fi
    done
    security=$(mirror_with_label Debian-Security)
    # Debian 11's support has ended, and mirrors list security updates that they no longer hold.
    if [ -n "$security" ] && [ "$version" != 11 ]; then
        echo "deb $security $suite-security main" >> "$1/etc/apt/sources.list"
    fi
    apt-config dump | grep -E '^Acquire::(Check-|https?::Proxy)' > "$1/etc/apt/apt.conf.d/host" || true
    # No init runs there, so packages must not start their services.
    printf '#!/bin/sh\nexit 101\n' > "$1/usr/sbin/policy-rc.d"
    chmod +x "$1/usr/sbin/policy-rc.d"
    echo force-unsafe-io > "$1/etc/dpkg/dpkg.cfg.d/disposable"
}

# Runs in the new namespaces, so that every mount and process ends with it.
# Usage: enter ROOT CACHE COMMAND
enter() {
    mount --bind "$1" "$1"
    cd "$1"
    mkdir -p root/.cache/pip dev/pts dev/shm
    mount --bind "$2/apt" var/cache/apt/archives
    mount --bind "$2/pip" root/.cache/pip
    mount -t proc proc proc
    mount -t sysfs -o ro sysfs sys || mount --bind -o ro /sys sys
    mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
    mount -t tmpfs tmpfs dev/shm
    pivot_root . mnt
    # shellcheck disable=SC2016 # the inner shell expands it
    exec env -i HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
        PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin sh -ec '
        umount --lazy /mnt
        if [ ! -d /root/simtrace ]; then
            apt-get update -qq
            apt-get install -y -qq --no-install-recommends git make > /dev/null
            git clone --quiet file:///srv/simtrace.git /root/simtrace
        fi
        cd /root/simtrace
        git fetch --quiet origin HEAD
        git reset --quiet --hard FETCH_HEAD
        sh -ec "$1"' init "$3"
}

if [ "${1-}" = --enter ]; then enter "$2" "$3" "$4"; fi

version=12 kept='' out=''
while getopts d:k:o: option; do
    case "$option" in
    d) version=$OPTARG ;;
    k) kept=$(realpath -m "$OPTARG") ;;
    o) out=$OPTARG ;;
    *) exit 2 ;;
    esac
done
shift $((OPTIND - 1))
case "$version" in
11) suite=bullseye ;;
12) suite=bookworm ;;
13) suite=trixie ;;
*) fail "the version of Debian must be 11, 12 or 13. It is: $version" ;;
esac
[ -n "${1-}" ] || fail "give a command, such as: $0 'make demo'"
[ "$(id -u)" -eq 0 ] || fail "debootstrap and mounting need root. Run it with sudo"
if [ -e "$kept" ] && ! grep -qsx "$suite" "$kept/etc/simtrace-clean-machine"; then
    fail "$kept exists, and is not a Debian $version that this script made. Name a new folder"
fi
command=$1
shift

"$checkout/deploy/install-deps.sh" clean-machine
cache=$(realpath -m "${CLEAN_MACHINE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/simtrace-clean-machine}/$suite")
mkdir -p "$cache/apt" "$cache/pip"
# Two apts cannot share the downloads.
exec 9> "$cache/lock"
flock --nonblock 9 || { echo "Waiting for another run that uses $cache" >&2 && flock 9; }

# A run that was killed has left its machine behind.
rm -rf --one-file-system "$cache"/run.*
work=$(mktemp -d "$cache/run.XXXXXX")
trap 'rm -rf --one-file-system "$work"' EXIT
trap 'exit 1' HUP INT TERM
root=${kept:-$work/root}
[ -d "$cache/base" ] || make_base "$work/root"
if [ ! -d "$root" ]; then
    cp -a "$cache/base" "$root"
    copy_settings "$root"
    echo "$suite" > "$root/etc/simtrace-clean-machine"
fi
rm -rf --one-file-system "${root:?}/srv"
mkdir -p "$root/srv/out"
git clone --quiet --bare --no-local "$checkout" "$root/srv/simtrace.git"
[ $# -eq 0 ] || cp -r "$@" "$root/srv"
unshare --mount --pid --ipc --uts --fork --kill-child "$0" --enter "$root" "$cache" "$command" 9>&-
[ -z "$out" ] || cp -r "$root/srv/out/." "$out"
