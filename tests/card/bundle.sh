#!/usr/bin/env bash
# Puts the command line and the libraries that it needs in build/card, for a machine that has a card but
# cannot build. tests/card/check.sh finds them there.
set -euo pipefail

cd "$(dirname "$0")/../.."
./run cli --version
rm -rf build/card
mkdir -p build/card/lib
cp build/release/bin/quantscope-cli build/card/
# The C library stays the other machine's own, which its driver was built for: glibc 2.36 or later.
ldd build/card/quantscope-cli | awk '/=> \// && !/lib(c|m|dl|rt|pthread)\.so/ { print $3 }' |
  xargs -I{} cp --dereference {} build/card/lib/
du -sh build/card
