#!/usr/bin/env bash
# Shows that the stand-in's tests can fail: breaks the kernels, one line at a time, in a copy of the tree.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
tar -C "$root" --exclude=./build --exclude=./.git -c . | tar -C "$copy" -x
cd "$copy"
export CCACHE_BASEDIR=$copy CCACHE_NOHASHDIR=1
cmake --preset sanitize >/dev/null

passes() {
  cmake --build --preset sanitize --target kernels_test >build.log || { cat build.log && exit 2; }
  build/sanitize/tests/kernels_test -silent >test.log 2>&1
}

missed=0
try() {
  local name=$1 file=engine/backends/cuda/$2 original
  original=$(<"$file")
  [[ $original == *"$3"* ]] || { echo "$2 no longer has: $3" && exit 2; }
  printf '%s\n' "${original/"$3"/"$4"}" >"$file"
  if passes; then
    echo "MISSED  $name"
    missed=1
  else
    echo "caught  $name: $(grep -m1 -oE 'AddressSanitizer: [a-z-]+|runtime error.*|FAIL!.*' test.log | cut -c1-110)"
  fi
  printf '%s\n' "$original" >"$file"
}

passes || { cat test.log && exit 2; }
try "a shuffle with the wrong lane" tiles.h "shuffle_xor(value, bit)" "shuffle_xor(value, 1)"
try "no tail guard on loads" tiles.h "if (first + i < count) loaded" "loaded"
try "no tail guard on stores" tiles.h "if (first + i < count) items" "items"
try "no barrier" tiles.h "device::barrier();" ""
try "no alignment check" tiles.h "(items) % kBytes == 0" "(items) != 0"
try "padding that counts as an error" measure_kernels.h "pack.nonfinite | pack.outside" "pack.nonfinite"
try "one side for both" launches.cu "math::Side::negative" "math::Side::positive"
try "a row without its barrier" row_kernels.h "device::barrier();" ""
try "a fold that skips slots" warp_sums.h "slot += kWarp" "slot += 2 * kWarp"
try "no barrier after the tables" dynamic_kernels.h "device::barrier();" ""
try "a tail that joins the absmax" dynamic_kernels.h "first_of(k) + i < run.state.count ?" "true ?"
try "a tail that joins the range" moment_kernels.h "if (first + i < count) math::merge" "math::merge"
exit "$missed"
