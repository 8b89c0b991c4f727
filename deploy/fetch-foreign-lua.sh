#!/bin/sh
# Unpacks Debian's Lua for the other processor (aarch64 on x86-64, and the reverse) into FOLDER, for
# the golden tests. apt works on lists of its own there, so this needs no root and changes nothing else.
# Usage: deploy/fetch-foreign-lua.sh FOLDER
set -eu

case "$(uname -m)" in
aarch64) architecture=amd64 ;;
*) architecture=arm64 ;;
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

echo "Fetching Lua for $architecture" >&2
apt-get -qq -c apt.conf update >&2 || echo "Continuing with the package lists at hand." >&2
apt-get -qq -c apt.conf download liblua5.4-0 liblua5.4-dev >&2
for package in ./*.deb; do
    dpkg-deb --extract "$package" "$folder"
done
