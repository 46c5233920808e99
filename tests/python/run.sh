#!/usr/bin/env bash
# Builds the wheel, and tests it in a new environment outside the checkout. The command line must have been built.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1 PYTHONDONTWRITEBYTECODE=1
unset PYTHONPATH

"$root/resources/scripts/build_wheel.sh" "$work/wheels"
cd "$work"
"${PYTHON:-python3}" -m venv environment
PATH=$work/environment/bin:$PATH
pip install wheels/*.whl pytest

# This machine has the development packages, so only the list of libraries shows that the wheel needs none of them.
if ldd environment/lib/*/site-packages/quantscope/_engine*.so | grep '=>' |
  grep -vE "quantscope\.libs/|lib(c|m|dl|rt|z|pthread|stdc\+\+|gcc_s)\.so"; then
  echo "The wheel does not carry those libraries." >&2
  exit 1
fi
pytest --quiet "$root/tests/python"

pip install --requirement "$root/tests/python/requirements.txt" --constraint "$root/.ci/requirements.txt" mypy
pytest --quiet -rs "$root/tests/python"
cd "$root"
mypy --strict --cache-dir "$work/types" app/python/quantscope
