#!/usr/bin/env bash
# Puts the command line and the libraries that it needs in build/gpu, for a machine that has a GPU but
# cannot build. tests/gpu/check.sh finds them there.
set -euo pipefail

cd "$(dirname "$0")/../.."
# shellcheck source=resources/scripts/packages.sh
source resources/scripts/packages.sh
install_packages "${build_packages[@]}"
cmake --preset release --log-level=NOTICE -DQUANTSCOPE_CUDA_PORTABLE=ON
./run cli --version
rm -rf build/gpu
mkdir -p build/gpu/lib
cp build/release/bin/quantscope-cli build/gpu/
# The C library stays the other machine's own, which its driver was built for: glibc 2.36 or later.
ldd build/gpu/quantscope-cli | awk '/=> \// && !/lib(c|m|dl|rt|pthread)\.so/ { print $3 }' |
  xargs -I{} cp --dereference {} build/gpu/lib/
du -sh build/gpu
