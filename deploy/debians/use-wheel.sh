#!/bin/sh
# On a clean machine, installs the wheel without a compiler and uses it outside the checkout.
# Usage: use-wheel.sh WHEEL FOLDER...     Each FOLDER is one that record.sh made.
set -eu

here=$(dirname "$(realpath "$0")")
wheel=$1
shift
apt-get install -y -qq --no-install-recommends python3-venv ca-certificates assimp-testmodels > /dev/null
if command -v cc; then
    echo "use-wheel.sh: this machine has a compiler." >&2
    exit 1
fi

cd "$(mktemp -d)"
python=python3
if python3 -c 'import sys; sys.exit(sys.version_info >= (3, 10))'; then
    # Debian 11 has Python 3.9. This is the last py-rattler that runs on it.
    python3 -m venv rattler
    rattler/bin/pip install --quiet py-rattler==0.25.0
    rattler/bin/python "$here/../create_conda_environment.py" "$PWD/conda" 'python 3.10.*'
    python=conda/bin/python
fi
$python -m venv venv
PATH=$PWD/venv/bin:$PATH
pip install --quiet --only-binary :all: "$wheel"
python "$here/use_package.py"
"$here/replay.sh" simtrace "$@"
