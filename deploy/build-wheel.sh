#!/bin/sh
# Builds the Python package's wheel into FOLDER, if auditwheel agrees with its platform tag.
# `make wheel` runs this on Debian 11.
# Usage: deploy/build-wheel.sh FOLDER
set -eu

out=$(realpath "$1")
cd "$(dirname "$0")/.."
make CORE_ONLY=1 build/venv-wheel/ready
make CORE_ONLY=1 core
[ -f build/bin/simtrace-import ] || { echo "The wheel would lack the importer." >&2 && exit 1; }
PATH=$PWD/build/venv-wheel/bin:$PATH

rm -rf build/unchecked-wheel
(cd client/python && hatchling build --target wheel --directory ../../build/unchecked-wheel)
wheel=$(echo build/unchecked-wheel/*.whl)
tag=${wheel##*-}
tag=${tag%.whl}
verdict=$(auditwheel show "$wheel")
echo "$verdict"
if ! echo "$verdict" | tr '\n' ' ' | grep -q "consistent with the following platform tag: \"$tag\""; then
    echo "auditwheel does not confirm the tag $tag." >&2
    exit 1
fi
mv "$wheel" "$out"
