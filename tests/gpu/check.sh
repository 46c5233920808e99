#!/usr/bin/env bash
# Everything that needs an NVIDIA GPU, without Qt: check.sh [FOLDER FOR THE REPORTS]
# It exits with 0 when every step passed, 1 when one failed, and 2 when one could not run.
set -uo pipefail

readonly most_seconds=570
root=$(cd "$(dirname "$0")/../.." && pwd)
reports=${1:-$root/build/gpu-reports}
mkdir -p "$reports"
rm -f "$reports"/{benchmark,streamed-cpu,streamed-cuda,model-cpu,model-cuda}.csv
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

step() {
  local name=$1 log=$reports/$1.log
  shift
  if ((SECONDS >= most_seconds)); then
    not_run "$name" "the time is up"
    return
  fi
  timeout --kill-after=5 $((most_seconds - SECONDS)) "$@" >"$log" 2>&1
  case $? in
    0) echo "passed   $name" ;;
    124) not_run "$name" "the time ran out" ;;
    *)
      echo "FAILED   $name"
      tail -n 30 "$log"
      status=1
      ;;
  esac
}

# The system decides, as in selftest_test.cpp. The first use of a GPU may be what makes its device file.
if ! reason=$("${program[@]}" analyze random:normal:1 --backend cuda 2>&1) &&
  ! compgen -G '/dev/nvidia[0-9]*' >/dev/null && [[ ! -e /usr/lib/wsl/lib/libcuda.so.1 ]]; then
  not_run everything "$reason"
  exit "$status"
fi

step selftest "${program[@]}" selftest --backend cuda --large
if grep -q unavailable "$reports/selftest.log"; then not_run "a part of selftest" "$(grep -m1 unavailable "$reports/selftest.log")"; fi

for backend in cuda cpu; do
  step "streamed-$backend" "${program[@]}" analyze random:uniform:65536x32769 --format nf4 --summary \
    --backend "$backend" --csv "$reports/streamed-$backend.csv"
done
# shellcheck disable=SC2016  # awk's own fields
step streamed-alike awk -F, 'FNR == 1 { for (i = 1; i <= NF; ++i) if ($i == "sqnr_db") column = i }
  FNR == 2 { db[++n] = $column } END { exit !(n == 2 && (db[1] - db[2]) ^ 2 < 1e-8) }' "$reports"/streamed-{cuda,cpu}.csv

step training "${program[@]}" ste train --backend cuda --estimator lsq-paper --bits 2 --seeds 1 --summary
step adam "${program[@]}" adam --backend cuda --problem sparse --params 4M --steps 50 --summary
step adam-libraries "${program[@]}" adam --backend cuda --problem sparse --params 4096k --steps 50 --summary \
  --optimizer adam8-bnb --optimizer adam8-torchao --optimizer adam-fp8 --optimizer adam4 --optimizer adam16:round=stochastic

for backend in cuda cpu; do
  step "model-$backend" "${program[@]}" evaluate sample-lm --format nf4 --activations int8:block=row \
    --backend "$backend" --csv "$reports/model-$backend.csv"
done
# shellcheck disable=SC2016  # awk's own fields
step model-alike awk -F, 'FNR == 1 { for (i = 1; i <= NF; ++i) if ($i == "kl") column = i }
  FNR == 3 { kl[++n] = $column } END { exit !(n == 2 && (kl[1] / kl[2] - 1) ^ 2 < 1e-4) }' "$reports"/model-{cuda,cpu}.csv

step benchmark "${program[@]}" bench --backend cuda --elements $((1 << 28)) --repeats 5 \
  --format int8 --format int8:block=row --format int8:block=64 --format nf4 --format nf4:scale=dq \
  --estimator lsq-paper --estimator ewgs-tanh --estimator fake-quant \
  --optimizer adam32 --optimizer adam8 --optimizer adam8-safe --optimizer adam8-linear \
  --csv "$reports/benchmark.csv"
if timeout 30 python3 -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
  step peers python3 "$root/tests/peers/gpu_speed.py" "$reports/benchmark.csv"
  grep -v MISSED "$reports/peers.log"
else
  not_run peers "there is no PyTorch with CUDA"
fi

# Last, because they are the slowest.
for tool in memcheck synccheck initcheck racecheck; do
  if command -v compute-sanitizer >/dev/null; then
    step "$tool" compute-sanitizer --tool "$tool" --target-processes all --error-exitcode 1 \
      "${program[@]}" selftest --backend cuda
  else
    not_run "$tool" "compute-sanitizer is not installed"
  fi
done
exit "$status"
