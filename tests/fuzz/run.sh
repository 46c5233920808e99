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
  [onnx]='../onnx/*.onnx ../onnx/external/*.onnx' [distributed]='../torch/*.seed' [packing]='packed' [model]='models'
  [tokenizer]='../tokenizers/*.gguf ../tokenizers/*/*.json')
((${#targets[@]} > 0)) || targets=("${!seeds[@]}")

build=build/fuzz
sanitizers=address,undefined
cmake -S . -B $build -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=Debug \
  -DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1 -w -D_GLIBCXX_ASSERTIONS -DHWY_COMPILE_ONLY_STATIC" \
  -DQUANTSCOPE_SANITIZE=$sanitizers,fuzzer-no-link -DQUANTSCOPE_CUDA=OFF -DQUANTSCOPE_GUI=OFF -DQUANTSCOPE_TESTS=OFF
cmake --build $build --target quantscope_engine -- --quiet
clang++-19 -std=c++20 -O1 -g1 -I. -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all -fsanitize=$sanitizers,fuzzer \
  tests/fuzz/{fuzzer,feed_reader}.cpp $build/engine/libquantscope_engine.a \
  -lfmt -lzip -ltbb -lhwy -ldnnl -l:libgomp.so.1 -lpcre2-8 -lutf8proc -lmuparser -o $build/fuzzer

status=0
for target in "${targets[@]}"; do
  mkdir -p "$build/corpus/$target" tests/fuzz/findings
  ln -f $build/fuzzer "$build/$target"
  if [[ $target == packing || $target == model ]]; then
    for model in "tests/fixtures/${seeds[$target]}"/*/; do
      { cat "$model"*.json | tr -d '\n' && echo && cat "$model"model.safetensors; } >"$build/corpus/$target/$(basename "$model")"
    done
  else
    # shellcheck disable=SC2086  # the patterns are meant to expand
    (cd tests/fixtures/files && cp --backup=numbered ${seeds[$target]} "../../../$build/corpus/$target")
  fi
  "$build/$target" -max_total_time="$seconds" -timeout=20 -rss_limit_mb=1000 -malloc_limit_mb=200 \
    -artifact_prefix="tests/fuzz/findings/$target-" "$build/corpus/$target" >"$build/$target.log" 2>&1 &
done
for target in "${targets[@]}"; do wait -n || status=1; done
for target in "${targets[@]}"; do echo "$target: $(grep -E '^Done|^SUMMARY' "$build/$target.log" | tail -n 1)"; done
exit "$status"
