#!/bin/sh
# Downloads packages from this machine's mirror and unpacks them into FOLDER. apt checks their
# signatures, and works on lists of its own there, so this needs no root and changes nothing else.
# Usage: deploy/unpack-packages.sh [-a ARCHITECTURE] [-s SUITE [-S]] FOLDER PACKAGE...
#   -S  takes source packages
set -eu

architecture=$(dpkg --print-architecture)
suite='' type=deb
while getopts a:s:S option; do
    case "$option" in
    a) architecture=$OPTARG ;;
    s) suite=$OPTARG ;;
    S) type=deb-src ;;
    *) exit 2 ;;
    esac
done
shift $((OPTIND - 1))

mkdir -p "$1"
folder=$(cd "$1" && pwd)
shift
work=$folder/apt
rm -rf "$work"
mkdir -p "$work/lists/partial" "$work/cache"
trap 'rm -rf "$work"' EXIT
cd "$work"
touch status

cat > apt.conf <<END
#clear APT::Architectures;
#clear APT::Update;
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Dir::Cache "$work/cache";
Dir::State::Lists "$work/lists";
Dir::State::Status "$work/status";
END

update() {
    apt-get -qq -c apt.conf update >&2 || echo "Continuing with the package lists at hand." >&2
}

update
if [ -n "$suite" ]; then
    case "$suite" in
    noble) label=Ubuntu keyring=ubuntu-archive-keyring.gpg ;;
    *) label=Debian keyring=debian-archive-keyring.gpg ;;
    esac
    # shellcheck disable=SC2016 # apt fills it in
    mirror=$(apt-get -c apt.conf indextargets --format '$(REPO_URI)' "Label: $label" | head -n 1)
    if [ -z "$mirror" ]; then
        echo "None of apt's sources is a mirror of $label, so these cannot be fetched: $*" >&2
        exit 1
    fi
    mkdir sources.list.d
    echo "$type [signed-by=/usr/share/keyrings/$keyring] $mirror $suite main" > sources.list
    echo "Dir::Etc::SourceList \"$work/sources.list\";" >> apt.conf
    echo "Dir::Etc::SourceParts \"$work/sources.list.d\";" >> apt.conf
    update
fi
if [ $type = deb-src ]; then
    apt-get -qq -c apt.conf source "$@" > /dev/null
    mv ./*-*/ "$folder"
    exit
fi
apt-get -qq -c apt.conf download "$@" >&2
for package in ./*.deb; do
    dpkg-deb --extract "$package" "$folder"
done
