// compressed-tensors, which `transformers` and vLLM load. The limits are those of vLLM, which are the
// stricter.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/checkpoints/runtimes/folder_runtime.h"
#include "engine/core/error.h"
#include "engine/math/block_scale.h"
#include "engine/quantize/activation_format.h"
#include "engine/quantize/packed_stream.h"

namespace quantscope {
namespace {

bool is_whole_number(const Format& format) {
  return format.coding().family == math::Family::integer || format.coding().family == math::Family::affine;
}

bool is_e4m3(const Format& format) {
  return format.canonical.starts_with("fp8-e4m3");
}

bool has_groups(const Format& format) {
  return format.block_rule().size > 0;
}

// Describes weights, or with `is_input` activations.
Json scheme_of(const Format& format, bool is_input) {
  const bool is_by_row = format.block_kind() == BlockRule::Kind::row;
  const char* strategy = format.has_tensor_scale() ? "tensor_group"
                         : has_groups(format)      ? "group"
                         : !is_by_row              ? "tensor"
                         : is_input                ? "token"
                                                   : "channel";
  Json scheme = {{"num_bits", format.bits()},
                 {"type", is_whole_number(format) ? "int" : "float"},
                 {"symmetric", format.coding().family != math::Family::affine},
                 {"strategy", strategy},
                 {"dynamic", is_input && is_by_row}};
  if (has_groups(format)) scheme["group_size"] = format.block_rule().size;
  if (format.has_tensor_scale()) scheme["scale_dtype"] = "torch.float8_e4m3fn";
  if (format.has_tensor_scale() && is_input) scheme["dynamic"] = "local";
  if (format.coding().family == math::Family::affine) scheme["zp_dtype"] = "torch.int8";
  return scheme;
}

// Its packed codes count from the lowest level, and ours are in two's complement.
ByteSink flipping_sink(ByteSink sink, std::uint8_t sign_bits) {
  return [sink = std::move(sink), sign_bits](Count offset, std::span<const std::uint8_t> bytes) {
    std::vector<std::uint8_t> flipped(bytes.size());
    std::ranges::transform(bytes, flipped.begin(),
                           [&](std::uint8_t byte) { return static_cast<std::uint8_t>(byte ^ sign_bits); });
    sink(offset, flipped);
  };
}

// Its scale for a whole tensor divides, and ours multiplies.
float global_scale(float tensor_scale) {
  return tensor_scale > 0 ? math::saturate(1 / tensor_scale) : 1;
}

class CompressedTensors final : public FolderRuntime {
 public:
  CompressedTensors(std::shared_ptr<const LanguageModel> its_model, std::optional<Format> activations)
      : FolderRuntime(kCompressedTensors, std::move(its_model)), activations_(std::move(activations)) {
    if (model().graph.has_position_embeddings)
      refuse("its layers are Conv1D, and only linear layers can be compressed");
    static const std::set<std::string> known = {"int8:block=row", "int8", "fp8-e4m3:block=row", "fp8-e4m3",
                                                "nvfp4"};
    if (activations_ && !known.contains(activations_->canonical))
      throw Error(
          fmt::format("{} cannot give activations {}: its formats for them are int8 and fp8-e4m3, each for "
                      "the tensor or with block=row, and nvfp4",
                      name(), activations_->spec));
  }

  [[nodiscard]] std::vector<std::string> planned_specs() const override {
    if (activations_)
      return {activations_->has_tensor_scale() ? "nvfp4"
              : is_e4m3(*activations_)         ? "fp8-e4m3:block=row"
                                               : "int8:block=row"};
    return compressed_tensors_specs();
  }

  [[nodiscard]] std::string obstacle(const Format& format) const override {
    const bool is_integer = is_whole_number(format) && (format.bits() == 4 || format.bits() == 8);
    if (!is_integer && !is_e4m3(format) && !format.has_tensor_scale())
      return "we write its formats int4, int8, fp8-e4m3 and nvfp4";
    if (is_integer && format.block_kind() == BlockRule::Kind::tensor)
      return "its integers have a scale for each group or row, such as group=128 or block=row";
    if (is_e4m3(format) && has_groups(format)) return "its FP8 has a scale for the tensor or for each row";
    if (!activations_) return {};
    const bool is_alike =
        is_whole_number(*activations_)
            ? format.coding().family == math::Family::integer && format.bits() == 8 && !has_groups(format)
            : !is_integer && format.bits() == activations_->bits();
    return is_alike ? ""
                    : fmt::format("activations in {} need weights in {}", activations_->spec,
                                  planned_specs().front());
  }

  [[nodiscard]] std::string obstacle(std::size_t tensor, const Format& format) const override {
    if (std::string reason = reason_to_keep(tensor); !reason.empty()) return reason;
    const Count columns = catalog().tensors[tensor].shape.back();
    if (has_groups(format) && columns % format.block_rule().size != 0)
      return fmt::format(
          "rows of {} do not divide into groups of {}; choose a group that divides them, or keep the tensor",
          columns, format.block_rule().size);
    return is_packed(format) && columns * format.bits() % 32 != 0
               ? fmt::format("rows of {} do not fill whole words of 32 bits", columns)
               : "";
  }

  [[nodiscard]] std::vector<TensorGroup> fused_tensors() const override {
    return group_by([](WeightRole role) -> std::optional<WeightRole> {
      using enum WeightRole;
      if (role == query || role == key || role == value) return query;
      if (role == gate || role == up) return gate;
      return role == expert_gate || role == expert_up || role == expert_down ? std::optional(expert_gate)
                                                                             : std::nullopt;
    });
  }

 private:
  [[nodiscard]] std::string reason_to_keep(std::size_t tensor) const override {
    return catalog().tensors[tensor].stack_index
               ? "it needs a tensor for each expert, and this checkpoint stacks them"
               : FolderRuntime::reason_to_keep(tensor);
  }

  [[nodiscard]] std::string caution(const Format& format) const override {
    const Count group = format.block_rule().size;
    if (!is_whole_number(format) || group == 0 || group == 32 || group == 64 || group == 128) return {};
    return fmt::format("vLLM's usual kernel takes groups of 32, 64 or 128, so it may refuse those of {}.",
                       group);
  }

  // It unpacks NVFP4 to bfloat16, whatever the model's type.
  [[nodiscard]] DType compute_type(const Recipe& recipe) const override {
    const auto is_nvfp4 = [](const Treatment& own) { return own.format && own.format->has_tensor_scale(); };
    return std::ranges::any_of(recipe.weights, is_nvfp4) ? DType::bf16 : kept_type();
  }

  [[nodiscard]] bool is_packed(const Format& format) const {
    return is_whole_number(format) && !activations_;
  }

  [[nodiscard]] const char* layout_of(const Format& format) const {
    return format.has_tensor_scale() ? "nvfp4-pack-quantized"
           : is_e4m3(format)         ? "float-quantized"
           : is_packed(format)       ? "pack-quantized"
                                     : "int-quantized";
  }

  PackedSink add_layer(const QuantizedLayer& layer, Writer& writer) const override {
    const Format& format = layer.format;
    const std::string name = layer.module + ".weight";
    const Count bytes = packed_sizes(format, layer.rows, layer.columns).code_bytes;
    PackedSink sink;
    if (is_packed(format)) {
      sink.codes = writer.add_output({name + "_packed", {layer.rows, bytes / layer.rows / 4}, "i32", bytes});
      if (format.coding().family == math::Family::integer)
        sink.codes = flipping_sink(sink.codes, format.bits() == 4 ? 0x88 : 0x80);
      writer.add_constant({name + "_shape", {2}, "i64"},
                          bytes_of_array(std::array{layer.rows, layer.columns}));
    } else if (format.has_tensor_scale()) {
      sink.codes = writer.add_output({name + "_packed", {layer.rows, layer.columns / 2}, "u8", bytes});
      sink.constants = [out = writer.add_output({name + "_global_scale", {1}, "f32", sizeof(float)})](
                           Count, std::span<const std::uint8_t> stored) {
        float scale = 0;
        std::memcpy(&scale, stored.data(), sizeof scale);
        send(out, 0, std::array{global_scale(scale)});
      };
    } else {
      sink.codes =
          writer.add_output({name, {layer.rows, layer.columns}, is_e4m3(format) ? "f8_e4m3" : "i8", bytes});
    }
    add_scales(layer, writer, sink);
    if (activations_ && has_static_scale(*activations_)) add_input_scale(layer, writer);
    return sink;
  }

  static void add_scales(const QuantizedLayer& layer, Writer& writer, PackedSink& sink) {
    const math::Coding coding = layer.format.coding();
    const bool has_zeros = coding.family == math::Family::affine;
    const Count stored = math::bytes_per_scale(coding);
    const Count own = stored - (has_zeros ? 1 : 0);
    const Count blocks = packed_sizes(layer.format, layer.rows, layer.columns).scale_bytes / stored;
    const Count groups = blocks / layer.rows;
    const Shape shape =
        layer.format.block_kind() == BlockRule::Kind::tensor ? Shape{1} : Shape{layer.rows, groups};
    sink.scales = writer.add_output({layer.module + ".weight_scale", shape,
                                     own == 4   ? "f32"
                                     : own == 2 ? "f16"
                                                : "f8_e4m3",
                                     blocks * own});
    if (!has_zeros) return;

    // We store each zero point after its scale. It packs them apart, down the columns.
    const Count per_word = 32 / coding.bits;
    const Count words = math::divide_up(layer.rows, per_word);
    const ByteSink zeros =
        writer.add_output({layer.module + ".weight_zero_point", {words, groups}, "i32", words * groups * 4});
    const auto gathered = std::make_shared<std::string>();
    sink.finish = [=, scales = std::exchange(sink.scales, gathering_sink(gathered, blocks * stored))] {
      const std::string both = std::exchange(*gathered, {});
      std::string plain;
      std::vector<std::uint32_t> packed(words * groups);
      for (Count block = 0; block < blocks; ++block) {
        plain.append(both, block * stored, own);
        const Count row = block / groups;
        packed[row / per_word * groups + block % groups] |=
            std::uint32_t{static_cast<std::uint8_t>(both[block * stored + own])}
            << (row % per_word * coding.bits);
      }
      send(scales, 0, plain);
      send(zeros, 0, packed);
    };
  }

  void add_input_scale(const QuantizedLayer& layer, Writer& writer) const {
    const math::CodingArgs coding{activations_->coding()};
    const bool is_global = activations_->has_tensor_scale();
    const float scale = is_global ? global_scale(tensor_scale_for(coding, layer.input_absmax))
                                  : math::block_scale(coding, {layer.input_absmax}, 0).decode;
    writer.add_constant({layer.module + (is_global ? ".input_global_scale" : ".input_scale"), {1}, "f32"},
                        bytes_of_array(std::array{scale}));
  }

  [[nodiscard]] Json quantization_config(const Recipe& recipe) const override {
    std::map<std::string, Json> by_format;
    std::set<std::string> layouts;
    for (std::size_t i = 0; i < recipe.weights.size(); ++i) {
      const Format* format = recipe.weights[i].format.get();
      if (format == nullptr) continue;
      Json& group = by_format[format->canonical];
      if (group.is_null())
        group = {{"format", *layouts.insert(layout_of(*format)).first},
                 {"weights", scheme_of(*format, false)},
                 {"input_activations", activations_ ? scheme_of(*activations_, true) : Json()}};
      group["targets"].push_back(module_of(i));
    }
    Json groups = Json::object();
    for (auto& [spec, group] : by_format) {
      if (by_format.size() == 1) group["targets"] = Json::array({"Linear"});
      groups[fmt::format("group_{}", groups.size())] = group;
    }
    return {{"quant_method", name()},
            {"quantization_status", "compressed"},
            {"format", layouts.size() == 1 ? *layouts.begin() : "mixed-precision"},
            {"ignore", kept_modules(recipe)},
            {"config_groups", groups}};
  }

  std::optional<Format> activations_;
};

}  // namespace

std::vector<std::string> compressed_tensors_specs() {
  std::vector<std::string> specs = {"int8:block=row:scale=f16"};
  for (const char* blocks : {"block=row", "group=128", "group=64", "group=32"}) {
    for (const char* zero : {"", ":zero=on"})
      specs.push_back(fmt::format("int4:{}:scale=f16{}", blocks, zero));
  }
  return specs;
}

std::shared_ptr<const Runtime> open_compressed_tensors(std::shared_ptr<const LanguageModel> model,
                                                       const std::optional<Format>& activations) {
  return std::make_shared<const CompressedTensors>(std::move(model), activations);
}

}  // namespace quantscope
