#!/usr/bin/env bash
# Everything that needs an NVIDIA GPU, without Qt: check.sh [FOLDER FOR THE REPORTS]
# It exits with 0 when every step passed, 1 when one failed, and 2 when one could not run.
set -uo pipefail

readonly most_seconds=570
root=$(cd "$(dirname "$0")/../.." && pwd)
reports=${1:-$root/build/gpu-reports}
mkdir -p "$reports"
PATH=$PATH:/usr/local/cuda/bin

built=$root/build/release/bin/quantscope-cli
bundled=$root/build/gpu/quantscope-cli
program=("${QUANTSCOPE_CLI:-$built}")
if [[ -z ${QUANTSCOPE_CLI:-} && $bundled -nt $built ]]; then
  program=(env "LD_LIBRARY_PATH=$root/build/gpu/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$bundled")
fi
echo "Checking ${program[-1]}"

status=0
not_run() {
  echo "not run  $1: $2"
  ((status == 1)) || status=2
}

# Each step has a time limit of its own, so that one that hangs leaves time for the others.
step() {
  local name=$1 seconds=$2 log=$reports/$1.log
  shift 2
  if ((SECONDS >= most_seconds)); then
    not_run "$name" "the time is up"
    return
  fi
  ((seconds <= most_seconds - SECONDS)) || seconds=$((most_seconds - SECONDS))
  timeout --kill-after=5 "$seconds" "$@" >"$log" 2>&1
  case $? in
    0) echo "passed   $name" ;;
    124 | 137) not_run "$name" "it was stopped after $seconds s" ;;
    *)
      echo "FAILED   $name"
      tail -n 30 "$log"
      status=1
      ;;
  esac
}

# alike NAME SECONDS COLUMN SHARE ARGUMENT... runs a command on both backends. The column must agree in every row.
alike() {
  local name=$1 seconds=$2 column=$3 share=$4 backend
  shift 4
  for backend in cuda cpu; do
    rm -f "$reports/$name-$backend.csv"
    step "$name-$backend" "$seconds" "${program[@]}" "$@" --backend "$backend" --csv "$reports/$name-$backend.csv"
  done
  step "$name-alike" 5 awk -v name="$column" -v share="$share" -f "$root/tests/gpu/alike.awk" \
    "$reports/$name"-{cuda,cpu}.csv
}

# The system decides, as in selftest_test.cpp. The first use of a GPU may be what makes its device file.
if ! reason=$("${program[@]}" analyze random:normal:1 --backend cuda 2>&1) &&
  ! compgen -G '/dev/nvidia[0-9]*' >/dev/null && [[ ! -e /usr/lib/wsl/lib/libcuda.so.1 ]]; then
  not_run everything "$reason"
  exit "$status"
fi

step selftest 150 "${program[@]}" selftest --backend cuda --large
if grep -q unavailable "$reports/selftest.log"; then not_run "a part of selftest" "$(grep -m1 unavailable "$reports/selftest.log")"; fi

alike streamed 30 sqnr_db 1e-5 analyze random:uniform:65536x32769 --format nf4 --summary
# Groups that do not divide the row, whole rows that do and do not fit a thread block, and a format with no kernel.
alike ragged 20 sqnr_db 1e-5 analyze random:normal:20000x1000 --format int4:group=96 --format int8:block=row \
  --format q4_0 --format nf4 --summary
alike long-rows 20 sqnr_db 1e-5 analyze random:normal:500x20000 --format int8:block=row --summary

step training 30 "${program[@]}" ste train --backend cuda --estimator lsq-paper --bits 2 --seeds 1 --summary
step adam 30 "${program[@]}" adam --backend cuda --problem sparse --params 4M --steps 50 --summary
step adam-libraries 40 "${program[@]}" adam --backend cuda --problem sparse --params 4096k --steps 50 --summary \
  --optimizer adam8-bnb --optimizer adam8-torchao --optimizer adam-fp8 --optimizer adam4 --optimizer adam16:round=stochastic

alike model 30 kl 1e-2 evaluate sample-lm --format nf4 --activations int8:block=row
alike kv-cache 30 kl 1e-2 evaluate sample-lm --format int8:block=row --kv int8:block=row

rm -f "$reports/benchmark.csv"
step benchmark 90 "${program[@]}" bench --backend cuda --elements $((1 << 28)) --repeats 7 \
  --format int8 --format int8:block=row --format int8:block=64 --format int4:group=96 --format nf4 \
  --format nf4:scale=dq --estimator lsq-paper --estimator ewgs-tanh --estimator fake-quant \
  --optimizer adam32 --optimizer adam8 --optimizer adam8-safe --optimizer adam8-linear --optimizer adam8-bnb \
  --csv "$reports/benchmark.csv"
step model-benchmark 40 "${program[@]}" bench --backend cuda --kernel matmul --kernel forward --repeats 7 \
  --csv "$reports/model-benchmark.csv"
if timeout 30 python3 -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
  step peers 60 python3 "$root/tests/peers/gpu_speed.py" "$reports/benchmark.csv"
  grep -v MISSED "$reports/peers.log"
else
  not_run peers "there is no PyTorch with CUDA"
fi

# Last, because they are the slowest.
for tool in memcheck synccheck initcheck racecheck; do
  if command -v compute-sanitizer >/dev/null; then
    step "$tool" 120 compute-sanitizer --tool "$tool" --target-processes all --error-exitcode 1 \
      "${program[@]}" selftest --backend cuda
  else
    not_run "$tool" "compute-sanitizer is not installed"
  fi
done
exit "$status"
