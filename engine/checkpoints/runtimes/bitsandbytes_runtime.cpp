// bitsandbytes, through `transformers`: NF4 or FP4, with or without double quantization.
#include <bit>
#include <nlohmann/json.hpp>

#include "engine/checkpoints/runtimes/folder_runtime.h"
#include "engine/math/dynamic_table.h"
#include "engine/quantize/packed_stream.h"

namespace quantscope {
namespace {

std::string bnb_type(const Format& format) {
  return format.canonical.substr(0, format.canonical.find(':'));
}

class Bitsandbytes final : public FolderRuntime {
 public:
  explicit Bitsandbytes(std::shared_ptr<const LanguageModel> its_model)
      : FolderRuntime(kBitsandbytes, std::move(its_model)) {}

  [[nodiscard]] std::vector<std::string> planned_specs() const override { return {"nf4:scale=dq"}; }
  [[nodiscard]] bool mixes_formats() const override { return false; }

  [[nodiscard]] std::string obstacle(const Format& format) const override {
    if (bnb_type(format) != "nf4" && bnb_type(format) != "fp4") return "we write its formats nf4 and fp4";
    if (format.coding().storage == math::ScaleStorage::f16) return "its scales are f32 or dq";
    if (format.pads_last_block()) return "it packs the first value into the high nibble";
    const Count block = format.block_rule().size;
    return std::has_single_bit(block) && block >= 64 && block <= 4096
               ? ""
               : "its blocks are a power of two from 64 to 4096";
  }
  [[nodiscard]] std::string obstacle(std::size_t tensor, const Format& /*format*/) const override {
    return reason_to_keep(tensor);
  }

 private:
  [[nodiscard]] std::string reason_to_keep(std::size_t tensor) const override {
    const bool is_expert = weight_in(tensor) != nullptr && weight_in(tensor)->expert;
    return is_expert ? "transformers does not make experts linear layers"
                     : FolderRuntime::reason_to_keep(tensor);
  }

  PackedSink add_layer(const QuantizedLayer& layer, Writer& writer) const override {
    const std::string name = layer.module + ".weight";
    const PackedSizes sizes = packed_sizes(layer.format, layer.rows, layer.columns);
    const bool is_nested = layer.format.is_double_quantized();
    PackedSink sink{writer.add_output({name, {sizes.code_bytes, 1}, "u8", sizes.code_bytes}),
                    writer.add_output({name + ".absmax",
                                       {sizes.scale_bytes / (is_nested ? 1 : sizeof(float))},
                                       is_nested ? "u8" : "f32",
                                       sizes.scale_bytes})};
    writer.add_constant({name + ".quant_map", {math::kCodebookSize}, "f32"},
                        bytes_of_array(layer.format.coding().codebook.levels));
    const std::string state_name = name + ".quant_state.bitsandbytes__" + bnb_type(layer.format);
    Json state = {{"quant_type", bnb_type(layer.format)},
                  {"blocksize", layer.format.block_rule().size},
                  {"dtype", torch_type(kept_type())},
                  {"shape", {layer.rows, layer.columns}}};
    if (!is_nested) {
      writer.add_constant({state_name, {state.dump().size()}, "u8"}, state.dump());
      return sink;
    }

    std::array<float, 256> table{};
    for (int code = 0; code < 256; ++code) table[code] = math::dynamic_value(math::Sign::both, code);
    writer.add_constant({name + ".nested_quant_map", {table.size()}, "f32"}, bytes_of_array(table));
    state.update({{"nested_blocksize", math::kBlocksPerScaleGroup},
                  {"nested_dtype", "float32"},
                  {"nested_offset", 0}});
    // The offset is not known yet, so the text has room for any number, and is filled up with spaces.
    const Count length = state.dump().size() + 24;
    const Count groups = sizes.constants - 1;
    sink.constants =
        [state, length, text = writer.add_output({state_name, {length}, "u8", length}),
         absmax = writer.add_output({name + ".nested_absmax", {groups}, "f32", groups * sizeof(float)})](
            Count, std::span<const std::uint8_t> constants) mutable {
          float offset = 0;
          std::memcpy(&offset, constants.data(), sizeof offset);
          state["nested_offset"] = offset;
          std::string filled = state.dump();
          filled.resize(length, ' ');
          send(text, 0, filled);
          absmax(0, constants.subspan(sizeof offset));
        };
    return sink;
  }

  [[nodiscard]] Json quantization_config(const Recipe& recipe) const override {
    Json config = {{"quant_method", "bitsandbytes"},
                   {"load_in_4bit", true},
                   {"load_in_8bit", false},
                   {"bnb_4bit_quant_storage", "uint8"},
                   {"llm_int8_skip_modules", kept_modules(recipe)}};
    for (const Treatment& treatment : recipe.weights) {
      if (const auto& format = treatment.format)
        config.update({{"bnb_4bit_quant_type", bnb_type(*format)},
                       {"bnb_4bit_use_double_quant", format->is_double_quantized()},
                       {"bnb_4bit_compute_dtype", torch_type(kept_type())}});
    }
    return config;
  }
};

}  // namespace

std::shared_ptr<const Runtime> open_bitsandbytes(std::shared_ptr<const LanguageModel> model) {
  return std::make_shared<const Bitsandbytes>(std::move(model));
}

}  // namespace quantscope
