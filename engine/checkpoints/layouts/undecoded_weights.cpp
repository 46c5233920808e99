// Weights that GPTQ, AWQ, bitsandbytes and other libraries have packed, and for which we have no decoder.
// They are marked, so that their codes are not analysed as numbers, nor their scales as weights.
#include <algorithm>
#include <map>

#include "engine/checkpoints/layouts/tensor_finder.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// A scheme is recognised by two tensors whose names have the same stem, and end in `codes` and in `witness`.
// `parts` are the endings of other tensors that may belong to the same weight.
struct PackingScheme {
  const char* name;
  std::string_view codes;
  const char* witness;
  std::vector<const char*> parts;
  bool may_look_like_floats = false;  // whether the codes may be stored under a float type
};

const std::vector<PackingScheme>& packing_schemes() {
  static const std::vector<PackingScheme> schemes = {
      {"GPTQ or AWQ", "qweight", "scales", {"qzeros", "g_idx"}},
      {"bitsandbytes",
       "",
       ".absmax",
       {".quant_map", ".nested_absmax", ".nested_quant_map", ".quant_state.bitsandbytes__nf4",
        ".quant_state.bitsandbytes__fp4"},
       true},
      {"bitsandbytes", "weight", "SCB", {"weight_format"}},
      {"compressed-tensors",
       "weight_packed",
       "weight_scale",
       {"weight_zero_point", "weight_shape", "weight_g_idx", "weight_global_scale"}},
      {"MXFP4", "blocks", "scales", {}},
      {"MLX", "weight", "scales", {"biases"}},
      {"an integer scheme", "weight", "weight_scale", {"weight_scale_2", "weight_zero_point"}},
  };
  return schemes;
}

// GPTQ packs along the inputs, so its codes have as many columns as its scales. AWQ packs along the outputs.
std::string scheme_name(const PackingScheme& scheme, const TensorInfo& codes, const TensorInfo& witness) {
  if (scheme.codes != "qweight" || codes.shape.size() != 2 || witness.shape.size() != 2) return scheme.name;
  return codes.shape[1] == witness.shape[1]       ? "GPTQ"
         : codes.shape[1] * 8 == witness.shape[1] ? "AWQ"
                                                  : scheme.name;
}

bool is_witness(const StoredTensor& tensor) {
  return std::ranges::any_of(packing_schemes(), [&](const PackingScheme& scheme) {
    return tensor.info.name.ends_with(scheme.witness);
  });
}

void mark_packed_weights(RawCheckpoint& checkpoint) {
  TensorFinder find(checkpoint.tensors);
  std::map<std::string, Count> counts;
  for (StoredTensor& tensor : checkpoint.tensors) {
    TensorInfo& info = tensor.info;
    for (const PackingScheme& scheme : packing_schemes()) {
      const bool holds_integers = info.content == TensorInfo::Content::not_floats;
      if (!info.remark.empty() || !info.name.ends_with(scheme.codes) ||
          !(holds_integers || scheme.may_look_like_floats))
        continue;
      const std::string stem = info.name.substr(0, info.name.size() - scheme.codes.size());
      StoredTensor* witness = find(stem + scheme.witness);
      if (witness == nullptr || (!holds_integers && find(stem + scheme.parts.front()) == nullptr)) continue;
      const std::string name = scheme_name(scheme, info, witness->info);
      mark_undecoded(info, "packed by " + name + ", and not decoded");
      mark_as_part(witness->info, "part of a weight packed by " + name);
      for (const char* suffix : scheme.parts) {
        if (StoredTensor* part = find(stem + suffix)) mark_as_part(part->info, witness->info.remark);
      }
      ++counts[name];
    }
  }
  for (const auto& [name, count] : counts) {
    checkpoint.notes.emplace_back(
        counted(count, "weight") + (count == 1 ? " is" : " are") + " packed by " + name +
        ", and counted as stored, not analysed; open the model from before it was quantized.");
  }
}

}  // namespace

CheckpointLayout undecoded_weights_layout() {
  return {
      .name = "undecoded",
      .recognizes =
          [](const RawCheckpoint& checkpoint) { return std::ranges::any_of(checkpoint.tensors, is_witness); },
      .decode = mark_packed_weights};
}

}  // namespace quantscope
