#!/bin/sh
# Unpacks another of Debian's builds of Lua into FOLDER, for the golden tests. apt works on lists of
# its own there, so this needs no root and changes nothing else.
# Usage: deploy/fetch-foreign-lua.sh FOLDER processor|version
#   processor  the same Lua for the other processor: aarch64 on x86-64, and the reverse
#   version    Debian 13's Lua on Debian 12, and Debian 12's elsewhere, from this machine's mirror
set -eu

architecture=$(dpkg --print-architecture)
case "$2-$architecture" in
processor-arm64) architecture=amd64 ;;
processor-*) architecture=arm64 ;;
esac

mkdir -p "$1"
folder=$(cd "$1" && pwd)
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

echo "Fetching Lua of another $2" >&2
update
if [ "$2" = version ]; then
    suite=bookworm
    if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then suite=trixie; fi
    # shellcheck disable=SC2016 # apt fills it in
    mirror=$(apt-get -c apt.conf indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    if [ -z "$mirror" ]; then
        echo "None of apt's sources is a Debian mirror, so there is no second Lua to test with." >&2
        exit 1
    fi
    mkdir sources.list.d
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" > sources.list
    echo "Dir::Etc::SourceList \"$work/sources.list\";" >> apt.conf
    echo "Dir::Etc::SourceParts \"$work/sources.list.d\";" >> apt.conf
    update
fi
apt-get -qq -c apt.conf download liblua5.4-0 liblua5.4-dev >&2
for package in ./*.deb; do
    dpkg-deb --extract "$package" "$folder"
done
