#include "engine/analyses/export/llama_quantize.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

std::string ggml_type_of(const TensorInfo& tensor, const Treatment& treatment) {
  if (!treatment.format) return tensor.stored_type;
  const Format& format = *treatment.format;
  std::string problem;
  if (!format.is_gguf() && format.canonical != "f16" && format.canonical != "bf16") {
    problem = "has no such type";
  } else if (!llama_quantize_converts(tensor)) {
    problem = "leaves that tensor as it is";
  } else if (format.rotation > 1) {
    problem = "does not rotate";
  } else if (treatment.axis != 0 || !llama_quantize_holds(tensor, format)) {
    problem = "makes its blocks along the last axis";
  } else {
    return format.canonical;
  }
  throw Error(fmt::format("tensor '{}' is to be {}, but llama-quantize {}; plan for the runtime llama.cpp",
                          tensor.name, format.spec, problem));
}

// --tensor-type takes a regular expression, so the name's dots must be escaped.
std::string type_option(const std::string& name, const std::string& type, bool has_second_embedding) {
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") != std::string::npos)
    throw Error(fmt::format("tensor '{}': llama-quantize cannot be given this name", name));
  // --token-embedding-type would set the type of per_layer_token_embd too.
  if (name == "token_embd.weight" && !has_second_embedding) return "--token-embedding-type " + type;
  if (name == "output.weight") return "--output-tensor-type " + type;
  return fmt::format("--tensor-type ^{}$={}", join(split(name, '.'), "\\."), type);
}

}  // namespace

bool llama_quantize_converts(const TensorInfo& tensor) {
  constexpr std::array kCopied = {"*_norm.weight*",
                                  "*ffn_gate_inp.weight*",
                                  "*altup*",
                                  "*laurel*",
                                  "*per_layer_model_proj*",
                                  "*position_embd.*",
                                  "token_types.weight",
                                  "*ssm_conv1d*",
                                  "*shortconv.conv.weight*",
                                  "*attn_rel_b.weight*",
                                  "*time_mix_first.*",
                                  "*time_mix_[wvag][012].*",
                                  "*time_mix_decay_w[12].*",
                                  "*time_mix_lerp_fused.*"};
  const std::string name = stack_name(tensor);
  const bool is_matrix = tensor.shape.size() > 1 && tensor.elements > tensor.shape.back();
  return is_matrix && name.ends_with("weight") &&
         std::ranges::none_of(kCopied, [&](const char* pattern) { return glob_matches(pattern, name); });
}

bool llama_quantize_holds(const TensorInfo& tensor, const Format& format) {
  return format.obstacle(tensor.shape.back()).empty();
}

std::string llama_quantize_arguments(const Catalog& catalog, const Recipe& recipe) {
  if (!catalog.is_gguf)
    throw Error(catalog.label +
                ": llama-quantize takes only GGUF; convert the model, and plan for that file");
  std::map<std::string, std::string> types;
  std::string text;
  bool requantizes = false;
  const bool has_second_embedding =
      std::ranges::count(catalog.tensors, "per_layer_token_embd.weight", &TensorInfo::name) > 0;
  for (std::size_t i = 0; i < recipe.weights.size(); ++i) {
    const TensorInfo& tensor = catalog.tensors[i];
    const std::string type = ggml_type_of(tensor, recipe.weights[i]);
    if (!llama_quantize_converts(tensor)) continue;
    const std::string name = stack_name(tensor);
    const auto [known, is_new] = types.emplace(name, type);
    if (known->second != type)
      throw Error(fmt::format("the experts of '{}' must share a type, but are to be {} and {}", name,
                              known->second, type));
    if (is_new) text += type_option(name, type, has_second_embedding) + '\n';
    requantizes = requantizes || (type != tensor.stored_type && tensor.stored_type != name_of(tensor.dtype));
  }
  return (requantizes ? "--allow-requantize\n" : "") + text;
}

// llama-quantize requires a default type as its last word. It has no effect, because every tensor is given a
// type.
std::string llama_quantize_usage(const std::filesystem::path& arguments, const Catalog& catalog) {
  return fmt::format("llama-quantize $(cat {}) {} quantized.gguf Q8_0", shell_quote(arguments.string()),
                     shell_quote(catalog.files.front().string()));
}

}  // namespace quantscope
