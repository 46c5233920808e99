#!/usr/bin/env bash
# Everything that needs an NVIDIA card, without Qt: check.sh [FOLDER FOR THE REPORTS]
# The steps' time limits add up to less than ten minutes.
set -uo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
reports=${1:-$root/build/card-reports}
mkdir -p "$reports"
if [[ -x $root/build/card/quantscope-cli ]]; then
  program=(env "LD_LIBRARY_PATH=$root/build/card/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$root/build/card/quantscope-cli")
else
  program=("${QUANTSCOPE_CLI:-$root/build/release/bin/quantscope-cli}")
fi
PATH=$PATH:/usr/local/cuda/bin

failed=0
step() {
  local name=$1 seconds=$2
  shift 2
  if timeout "$seconds" "$@" >"$reports/$name.log" 2>&1; then
    echo "passed   $name"
  else
    echo "FAILED   $name, with status $?"
    tail -n 20 "$reports/$name.log"
    failed=1
  fi
}

step selftest 100 "${program[@]}" selftest --backend cuda --large
if grep -q "is unavailable" "$reports/selftest.log"; then
  echo "not run  everything else: there is no usable card"
  exit 1
fi

for tool in memcheck racecheck synccheck initcheck; do
  if command -v compute-sanitizer >/dev/null; then
    step "$tool" 75 compute-sanitizer --tool "$tool" --target-processes all --error-exitcode 1 \
      "${program[@]}" selftest --backend cuda
  else
    echo "not run  $tool: compute-sanitizer is not installed"
  fi
done

step streaming 40 "${program[@]}" analyze random:normal:65536x32769 --format nf4 --backend cuda
step benchmark 70 "${program[@]}" bench --backend cuda --elements $((1 << 28)) --repeats 5 \
  --format int8 --format int8:block=row --format int8:block=64 --format nf4 --format nf4:scale=dq \
  --csv "$reports/benchmark.csv"
if python3 -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
  step peers 60 python3 "$root/tests/peers/card_speed.py" "$reports/benchmark.csv"
  cat "$reports/peers.log"
else
  echo "not run  peers: there is no PyTorch with CUDA"
fi
exit "$failed"
