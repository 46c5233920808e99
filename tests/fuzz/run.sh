#!/usr/bin/env bash
# Fuzzes every parser at once, under ASan and UBSan: run.sh [SECONDS [TARGET...]]
# What it finds lands in tests/fuzz/findings, which the tests replay.
set -euo pipefail

cd "$(dirname "$0")/../.."
# shellcheck source=resources/scripts/packages.sh
source resources/scripts/packages.sh
install_packages "${build_packages[@]}" clang-19 libclang-rt-19-dev

seconds=${1:-600}
targets=("${@:2}")
declare -A seeds=([safetensors]='*.safetensors ../stored/packed* ../torch/torchao/*' [npy]='*.npy' [zip]='*.npz *.pt ../torch/*.pt'
  [pickle]='legacy* ../torch/protocol1.pt' [gguf]='*.gguf ../gguf/*.gguf'
  [text]='*.csv *.txt *.tsv' [report]='../metrics.csv' [index]='*/*.json' [plan]='../stored/*.json'
  [imatrix]='../plan/*.dat' [workspace]='../stored/*.quantscope'
  [onnx]='../onnx/*.onnx ../onnx/external/*.onnx' [distributed]='../torch/*.seed')
((${#targets[@]} > 0)) || targets=("${!seeds[@]}")

build=build/fuzz
mkdir -p $build
flags=(-std=c++20 -O1 -g1 -I. -Wno-deprecated-declarations -D_GLIBCXX_ASSERTIONS -DHWY_COMPILE_ONLY_STATIC
  -isystem /usr/include/eigen3 '-DQUANTSCOPE_CUDA_ABSENCE="fuzz"' '-DQUANTSCOPE_VERSION="fuzz"'
  -fno-sanitize-recover=all "-fsanitize=address,undefined")
# A workspace names commands, so the whole engine goes into an archive, from which the linker takes what it needs.
for text in digits_csv:resources/data/digits.csv report_css:resources/report.css; do
  printf '#include <string_view>\nnamespace quantscope { std::string_view %s() { return R"text(%s\n)text"; } }\n' \
    "${text%%:*}" "$(cat "${text#*:}")" >"$build/${text%%:*}.cpp"
done
mapfile -t sources < <(find engine -name '*.cpp' ! -path 'engine/library/*' ! -name cuda_backend.cpp)
sources+=("$build"/{digits_csv,report_css}.cpp tests/fuzz/feed_reader.cpp)
objects=("${sources[@]//\//-}")
objects=("${objects[@]/%/.o}")
for i in "${!sources[@]}"; do echo "${sources[i]} -o $build/${objects[i]}"; done |
  xargs -L1 -P"$(nproc)" ccache clang++-19 "${flags[@]}" -fsanitize=fuzzer-no-link -c
(cd $build && rm -f parsers.a && ar rcs parsers.a "${objects[@]}")
clang++-19 "${flags[@]}" -fsanitize=fuzzer tests/fuzz/fuzzer.cpp $build/parsers.a -lfmt -lzip -ltbb -lhwy -o $build/fuzzer

status=0
for target in "${targets[@]}"; do
  mkdir -p "$build/corpus/$target" tests/fuzz/findings
  ln -f $build/fuzzer "$build/$target"
  # shellcheck disable=SC2086  # the patterns are meant to expand
  (cd tests/fixtures/files && cp ${seeds[$target]} "../../../$build/corpus/$target")
  "$build/$target" -max_total_time="$seconds" -timeout=20 -rss_limit_mb=1000 -malloc_limit_mb=200 \
    -artifact_prefix="tests/fuzz/findings/$target-" "$build/corpus/$target" >"$build/$target.log" 2>&1 &
done
for target in "${targets[@]}"; do wait -n || status=1; done
for target in "${targets[@]}"; do echo "$target: $(grep -E '^Done|^SUMMARY' "$build/$target.log" | tail -n 1)"; done
exit "$status"
