#include "engine/checkpoints/synthetic/sample_model.h"

#include <fmt/core.h>

#include "engine/checkpoints/synthetic/generated_source.h"

namespace quantscope {

std::unique_ptr<TensorSource> open_sample(std::uint64_t seed) {
  constexpr Count kWidth = 128;
  constexpr Count kHidden = 4 * kWidth;
  constexpr int kLayers = 6;

  std::vector<GeneratedTensor> tensors;
  const auto add = [&](const std::string& name, const Shape& shape, const char* distribution,
                       const std::vector<std::string>& options) {
    const RandomKey key{seed, static_cast<std::uint32_t>(tensors.size())};
    tensors.push_back({name, shape, make_generator(distribution, options, key, "sample")});
  };
  add("embed.weight", {2048, kWidth}, "normal", {"std=0.05"});
  for (int layer = 0; layer < kLayers; ++layer) {
    const auto named = [&](const char* role) { return fmt::format("layers.{}.{}.weight", layer, role); };
    add(named("attn.out"), {kWidth, kWidth}, "laplace", {"scale=0.015"});
    add(named("attn.qkv"), {3 * kWidth, kWidth}, "normal", {"std=0.03"});
    add(named("mlp.down"), {kWidth, kHidden}, "outliers",
        {"std=0.02", "share=0.0002", fmt::format("magnitude={}", 8 + 12 * layer)});
    add(named("mlp.up"), {kHidden, kWidth}, "student", {"scale=0.02", fmt::format("df={}", 10 - layer)});
    add(named("norm"), {kWidth}, "normal", {"mean=1", "std=0.1"});
  }
  add("norm.weight", {kWidth}, "normal", {"mean=1", "std=0.1"});
  return make_generated_source("sample", std::move(tensors));
}

}  // namespace quantscope
