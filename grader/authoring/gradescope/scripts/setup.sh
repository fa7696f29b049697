#!/usr/bin/env bash
# Gradescope runs this once, to build the image. Its own python3 is left as it is.
set -euo pipefail
cd "$(dirname "$0")"
if [ -d source ]; then cd source; fi

install() {
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y "$@"
}

python3 -c 'import ctypes; ctypes.CDLL("libseccomp.so.2")' || install libseccomp2

# Syntax differs between minor versions, so only the version that generated the key gives the same
# scores as `grader grade`. If the image lacks it, uv downloads it.
version=$(<python-version)
if ! "python$version" -m venv --clear venv; then
    python3 -m pip --version || install python3-pip
    python3 -m pip install --target tools uv
    rm -rf venv
    UV_PYTHON_INSTALL_DIR="$PWD/python" tools/bin/uv venv --seed --python "$version" venv
fi
venv/bin/python -m pip install -r requirements.txt

# If anything is missing, fail now rather than on a student's submission.
venv/bin/python -m compileall -q engine
PYTHONPATH="$PWD/engine${PYTHONPATH:+:$PYTHONPATH}" venv/bin/python -P -c 'import grader.classroom.autograder'
