// llama.cpp loads one GGUF file, which holds the settings and the tokenizer too.
#include <fmt/core.h>

#include <algorithm>

#include "engine/backends/execution.h"
#include "engine/checkpoints/layouts/export_mark.h"
#include "engine/checkpoints/layouts/gguf_layout.h"
#include "engine/checkpoints/runtimes/gguf_settings.h"
#include "engine/checkpoints/runtimes/gguf_vocabulary.h"
#include "engine/checkpoints/runtimes/mixtures.h"
#include "engine/checkpoints/runtimes/runtime.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/text.h"
#include "engine/formats/gguf_types.h"
#include "engine/formats/registry.h"
#include "engine/io/gguf/gguf_entries.h"
#include "engine/model/graph_builder.h"

namespace quantscope {
namespace {

// Some rows of a source's tensor, and where they go in a tensor of the file.
struct GgufPiece {
  std::size_t tensor;
  Range rows;           // along the tensor's output axis
  Count first_row = 0;  // in the file's tensor
  Count head_rows = 0;  // if not 0, the rows of each head are paired on the way
};

struct GgufTensor {
  std::string name;
  Shape shape;
  std::vector<GgufPiece> pieces;  // one for each expert of a stack
};

struct PlacedPiece : GgufPiece {
  ByteSink sink;
};

// Takes a tensor's rows in their own order, and hands each to its piece.
ByteSink routing_sink(std::vector<PlacedPiece> pieces, Count row_bytes) {
  return [pieces = std::move(pieces), row_bytes](Count offset, std::span<const std::uint8_t> bytes) {
    while (!bytes.empty()) {
      const Count row = offset / row_bytes;
      const PlacedPiece& piece = *std::ranges::find_if(
          pieces, [&](const GgufPiece& each) { return row >= each.rows.begin && row < each.rows.end; });
      const bool pairs = piece.head_rows > 0;
      const Count target = pairs ? paired_row(row - piece.rows.begin, piece.head_rows, Naming::hugging_face)
                                 : row - piece.rows.begin;
      const Count count =
          std::min<Count>(bytes.size(), (pairs ? row + 1 : piece.rows.end) * row_bytes - offset);
      piece.sink((piece.first_row + target) * row_bytes + offset % row_bytes, bytes.first(count));
      offset += count;
      bytes = bytes.subspan(count);
    }
  };
}

ByteSink adding_one(ByteSink floats) {
  return [floats = std::move(floats)](Count offset, std::span<const std::uint8_t> bytes) {
    std::vector<float> values(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    for (float& value : values) value += 1;
    send(floats, offset, values);
  };
}

// `read` gives the blocks of the tensor, or of the stack that it is a slice of.
CopySink copying_sink(const TensorInfo& tensor, const RangeReader& read, const ByteSink& sink) {
  const GgufType& type = gguf_type_named(tensor.stored_type);
  const Count blocks = tensor.elements / type.block_values;
  return [=, &type, start = tensor.stack_index.value_or(0) * blocks](Execution& execution) {
    constexpr Count kPiece = 1U << 14U;
    for (Count first = 0; first < blocks; first += kPiece) {
      execution.check_stop();
      const Count count = std::min(kPiece, blocks - first);
      std::vector<std::uint8_t> bytes(count * type.block_bytes);
      read({start + first, start + first + count}, bytes.data());
      sink(first * type.block_bytes, bytes);
      execution.advance(count * type.block_values);
    }
  };
}

class LlamaCpp final : public Runtime {
 public:
  explicit LlamaCpp(std::shared_ptr<const LanguageModel> its_model)
      : Runtime(kLlamaCpp, std::move(its_model)) {
    catalog().is_gguf ? copy_source() : convert_source();
    add_gguf_count(metadata_, "general.quantization_version", 2);
    for (const GgufTensor& tensor : tensors_) {
      for (const GgufPiece& piece : tensor.pieces) written_.insert(piece.tensor);
    }
  }

  [[nodiscard]] std::vector<std::string> planned_specs() const override {
    std::vector<std::string> specs = {"f16"};
    for (const FormatEntry& entry : format_registry()) {
      if (entry.family == "gguf") specs.push_back(entry.name);
    }
    return specs;
  }

  [[nodiscard]] std::string obstacle(const Format& format) const override {
    if (format.is_gguf() || format.canonical == "f16" || format.canonical == "bf16") return {};
    return "its formats are bf16, " + join_as_prose(planned_specs());
  }
  [[nodiscard]] std::string obstacle(std::size_t /*tensor*/, const Format& /*format*/) const override {
    return {};
  }

  [[nodiscard]] bool keeps(std::size_t tensor) const override {
    return weight_in(tensor) == nullptr || !is_mixed(model(), *weight_in(tensor));
  }

  [[nodiscard]] std::vector<TensorGroup> fused_tensors() const override {
    return group_by([](WeightRole role) {
      using enum WeightRole;
      return role == expert_gate || role == expert_up || role == expert_down ? std::optional(role)
                                                                             : std::nullopt;
    });
  }

  [[nodiscard]] Count kept_bytes(std::size_t tensor) const override {
    if (!written_.contains(tensor)) return 0;
    const TensorInfo& info = catalog().tensors[tensor];
    return stored_blocks_.contains(tensor) ? info.bytes : info.elements * size_of(kept_type(tensor));
  }

  [[nodiscard]] std::shared_ptr<const LanguageModel> as_run(
      std::shared_ptr<const LanguageModel> quantized) const override {
    if (!ignores_windows_) return quantized;
    const auto changed = std::make_shared<LanguageModel>(*quantized);
    for (Layer& layer : changed->graph.layers) {
      for (Node& node : layer.nodes) {
        if (auto* attend = std::get_if<op::Attend>(&node.operation)) attend->window = changed->context;
      }
    }
    return changed;
  }

  [[nodiscard]] std::unique_ptr<Writer> open_writer(const Recipe& recipe,
                                                    const InputAbsmax& /*inputs*/) const override {
    auto writer = std::make_unique<Writer>(catalog(), "model.gguf");
    if (!rope_divisors_.empty())
      writer->add_constant({"rope_freqs.weight", {rope_divisors_.size()}, "f32"},
                           bytes_of_array(rope_divisors_));
    std::map<std::size_t, std::vector<PlacedPiece>> pieces;
    std::map<std::string, Count> values_of_type;
    for (const GgufTensor& tensor : tensors_) {
      const std::size_t first = tensor.pieces.front().tensor;
      const Format* format = recipe.weights[first].format.get();
      const std::string type = format != nullptr                ? format->canonical
                               : stored_blocks_.contains(first) ? catalog().tensors[first].stored_type
                                                                : std::string(name_of(kept_type(first)));
      const Count rows = tensor.pieces.size() * tensor.pieces.front().rows.size();
      const ByteSink sink =
          writer->add_output({tensor.name, tensor.shape, type, rows * row_bytes(first, format)});
      for (const GgufPiece& piece : tensor.pieces) pieces[piece.tensor].push_back({piece, sink});
      values_of_type[type] += *element_count(tensor.shape);
    }
    for (auto& [tensor, own] : pieces) {
      const Format* format = recipe.weights[tensor].format.get();
      ByteSink sink = routing_sink(std::move(own), row_bytes(tensor, format));
      if (format == nullptr && stored_blocks_.contains(tensor)) {
        writer->set_sink(tensor, copying_sink(catalog().tensors[tensor], stored_blocks_.at(tensor), sink));
        continue;
      }
      if (weight_in(tensor) != nullptr && model().places.at(*weight_in(tensor)).lacks_one(catalog()))
        sink = adding_one(sink);
      writer->set_sink(tensor, format != nullptr ? TensorSink(PackedSink{sink})
                                                 : ValueSink{kept_type(tensor), sink, axis_of(tensor)});
    }
    GgufModelMetadata metadata = metadata_;
    const auto commonest =
        std::ranges::max_element(values_of_type, {}, [](const auto& entry) { return entry.second; });
    for (const char* key : {"general.file_type", kGgufExportMark})
      add_gguf_count(metadata, key, file_type(recipe.mixture, commonest->first));
    writer->set_header([&](std::vector<OutputTensor>& outputs) { return lay_out_gguf(outputs, metadata); });
    return writer;
  }

 private:
  // llama.cpp only shows this. A file that is no mixture is named after its most common type.
  static std::uint32_t file_type(const std::string& mixture, const std::string& type) {
    std::uint32_t found = type == "f16" ? 1 : type == "bf16" ? 32 : 0;
    for (const Mixture& each : mixtures()) {
      if (mixture.empty() ? each.type == type && !each.name.ends_with("_L") : each.name == mixture)
        found = each.file_type;
    }
    return found;
  }

  [[nodiscard]] int axis_of(std::size_t tensor) const {
    return weight_in(tensor) != nullptr ? model().output_axis(*weight_in(tensor)) : 0;
  }

  // llama.cpp needs float32 in all that it does not multiply by.
  [[nodiscard]] DType kept_type(std::size_t tensor) const {
    const DType own = catalog().tensors[tensor].dtype;
    return keeps(tensor) || own == DType::f64 ? DType::f32 : own;
  }

  [[nodiscard]] Count row_bytes(std::size_t tensor, const Format* format) const {
    const TensorInfo& info = catalog().tensors[tensor];
    const Count columns = info.elements / info.shape[axis_of(tensor)];
    return format != nullptr ? stored_size(*format, columns, columns).total()
                             : kept_bytes(tensor) / info.shape[axis_of(tensor)];
  }

  void add_piece(const std::string& name, Shape shape, GgufPiece piece, bool is_expert) {
    if (is_expert) shape.insert(shape.begin(), 0);
    const auto [place, is_new] = places_.emplace(name, tensors_.size());
    GgufTensor& tensor = is_new ? tensors_.emplace_back(GgufTensor{name, shape}) : tensors_[place->second];
    if (is_expert) piece.first_row = tensor.shape.front()++ * piece.rows.size();
    tensor.pieces.push_back(piece);
  }

  void copy_source() {
    metadata_ = read_gguf_model_metadata(std::make_shared<const InputFile>(catalog().files.front()),
                                         {"general.quantiz", "quantize.", kGgufExportMark});
    for (std::size_t i = 0; i < catalog().tensors.size(); ++i) {
      const TensorInfo& info = catalog().tensors[i];
      if (!info.has_values() || info.shape.empty())
        refuse(fmt::format("'{}' is no array of floats", info.name));
      add_piece(stack_name(info), info.shape, {i, {0, info.shape.front()}}, info.stack_index.has_value());
    }
    find_stored_blocks();
  }

  // A matrix that is quantized already keeps its blocks, unless its values also need a scale that lies apart.
  void find_stored_blocks() {
    std::map<std::string, RangeReader> readers;
    for (const std::filesystem::path& path : catalog().files) {
      for (StoredTensor& stored : read_gguf(std::make_shared<const InputFile>(path)).shard.tensors)
        readers[stored.info.name] = std::move(stored.read);
    }
    for (std::size_t i = 0; i < catalog().tensors.size(); ++i) {
      const std::string name = stack_name(catalog().tensors[i]);
      const GgufType* type = find_gguf_type(catalog().tensors[i].stored_type);
      if (!keeps(i) && type != nullptr && type->block_values > 1 &&
          !catalog().absorbed.contains(name.substr(0, name.rfind('.')) + ".scale"))
        stored_blocks_[i] = readers.at(name);
    }
  }

  void convert_source() {
    GgufSettings settings = gguf_settings(model());
    if (!settings.obstacle.empty()) refuse(settings.obstacle);
    warnings_ = settings.warnings;
    rope_divisors_ = settings.rope_divisors;
    ignores_windows_ = settings.ignores_windows;
    settings.entries["general.type"] = std::string("model");
    settings.entries["general.name"] = printable(short_spec(catalog().label));
    for (const auto& [key, value] : settings.entries) add_gguf_setting(metadata_, key, value);
    if (!add_gguf_vocabulary(model(), metadata_, files_))
      warnings_.emplace_back("The model has no tokenizer, so llama.cpp can give the file only token ids.");

    for (const WeightId& weight : model().graph.weights()) {
      if (weight.role == WeightRole::output && model().ties_embeddings()) continue;
      const WeightPlace& place = model().places.at(weight);
      const auto [outputs, inputs] = shape_of(catalog(), place);
      add_piece(weight_name(*model().architecture, Naming::gguf, weight),
                model().is_matrix(weight) ? Shape{outputs, inputs} : Shape{outputs},
                {place.tensor, model().output_axis(weight) == 0 ? place.rows : Range{0, outputs}, 0,
                 place.head_rows},
                weight.expert.has_value());
    }
  }

  GgufModelMetadata metadata_;
  std::vector<float> rope_divisors_;
  std::vector<GgufTensor> tensors_;
  std::map<std::string, std::size_t> places_;         // among those, by name
  std::set<std::size_t> written_;                     // of the source's tensors
  std::map<std::size_t, RangeReader> stored_blocks_;  // of those that are quantized already
  bool ignores_windows_ = false;
};

}  // namespace

std::shared_ptr<const Runtime> open_llama_cpp(std::shared_ptr<const LanguageModel> model) {
  return std::make_shared<const LlamaCpp>(std::move(model));
}

}  // namespace quantscope
