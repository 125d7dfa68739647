#!/usr/bin/env bash
# Makes a virtual environment with the tools for the Python package, and prints its folder.
set -euo pipefail
cd "$(dirname "$0")/.."
env=$PWD/target/python

if ! cmp --silent python/requirements.txt "$env/requirements.txt"; then
    python3 -m venv "$env"
    "$env/bin/pip" install --quiet --disable-pip-version-check --requirement python/requirements.txt >&2
    cp python/requirements.txt "$env"
fi
echo "$env"
