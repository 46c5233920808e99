#!/usr/bin/env bash
# Builds a wheel of the Python package that carries its libraries: build_wheel.sh [FOLDER]
# It suits the Python that PYTHON names, by default python3, on any Linux whose C library is as new as this one's.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
output=${1:-$root/build/wheels}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m venv "$work/tools"
export PATH=$work/tools/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1
pip install --quiet auditwheel patchelf
# The lasting build folder lets the compiler's cache serve the next build.
pip wheel --no-deps --wheel-dir "$work/plain" --config-settings=build-dir="$root/build/wheel" \
  --config-settings=cmake.define.QUANTSCOPE_CUDA_PORTABLE=ON "$root"
auditwheel repair --wheel-dir "$output" "$work"/plain/*.whl
