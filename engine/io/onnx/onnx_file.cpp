#include "engine/io/onnx/onnx_file.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "engine/io/onnx/onnx_graph.h"
#include "engine/io/tensor_parts.h"

namespace quantscope {
namespace {

constexpr int kNoInput = -1;

// The positions of a quantized weight's arrays among the inputs of an operator of ONNX or ONNX Runtime.
struct QuantizedOperator {
  std::string_view op_type;
  int codes;
  int scale;  // kNoInput if a later node applies the scales
  int zero_point;
  std::int64_t axis;  // along which a vector of scales runs, unless an attribute says otherwise
  int integer_bias = kNoInput;
};

constexpr auto kQuantizedOperators = std::to_array<QuantizedOperator>({
    {"DequantizeLinear", 0, 1, 2, 1},
    {"GatherBlockQuantized", 0, 2, 3, 1},
    {"MatMulNBits", 1, 2, 3, 0},
    {"MatMulInteger", 1, kNoInput, 3, -1},
    {"ConvInteger", 1, kNoInput, 3, 0},
    {"DynamicQuantizeMatMul", 1, 2, 3, -1},
    {"MatMulIntegerToFloat", 1, 3, 5, -1},
    {"QLinearMatMul", 3, 4, 5, -1},
    {"QLinearConv", 3, 4, 5, 0, 8},
    {"QGemm", 3, 4, 5, 1, 6},
    {"QAttention", 1, 4, 7, 1},
});

std::int64_t onnx_attribute(const OnnxNode& node, const char* name, std::int64_t otherwise) {
  const auto found = node.integers.find(name);
  return found != node.integers.end() ? found->second : otherwise;
}

// ONNX Runtime's quantizers add these endings to the weight's name.
std::string unquantized_onnx_name(const std::string& name) {
  for (const std::string_view ending : {"_quantized", "_DQ_Q4", "_DQ_Q8", "_Q2", "_Q4", "_Q8"}) {
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return name;
}

bool may_be_onnx_codes(const TensorInfo& info) {
  return info.content != TensorInfo::Content::floats && info.stored_type != "bool" && info.elements > 1 &&
         info.bytes <= info.elements;
}

class OnnxWeights {
 public:
  explicit OnnxWeights(OnnxModel model)
      : model_(std::move(model)), tensors_(model_.shard.tensors), is_part_(tensors_.size()) {}

  Shard collect() && {
    for (graph_ = 0; graph_ < model_.graphs.size(); ++graph_) {
      rearranged_.clear();
      for (const OnnxNode& node : model_.graphs[graph_].nodes) visit(node);
    }
    for (graph_ = 0; graph_ < model_.graphs.size(); ++graph_) add_weights_by_name();
    std::vector<StoredTensor> listed;
    std::map<std::string, Count> uses;
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      const auto quantized = quantized_.find(i);
      if (quantized == quantized_.end() && !is_listed(i)) continue;
      TensorInfo& info =
          listed.emplace_back(std::move(quantized != quantized_.end() ? quantized->second : tensors_[i]))
              .info;
      if (info.remark.empty() && may_be_onnx_codes(info) &&
          (info.shape.size() > 1 || info.elements > kLongestList)) {
        mark_undecoded(info, "quantized for an operator that is not known, and not decoded");
        info.has_packed_shape = true;
      }
      if (info.content == TensorInfo::Content::not_floats) info.use = TensorKind::buffer;
      // Subgraphs may use the same name for different tensors.
      while (const Count earlier = uses[info.name]++) info.name += '#' + std::to_string(earlier + 1);
    }
    tensors_ = std::move(listed);
    return std::move(model_.shard);
  }

 private:
  // A longer vector of small integers is taken for packed codes.
  static constexpr Count kLongestList = 1024;

  // Most Constant nodes are the shapes and the scalars of the graph's own arithmetic.
  [[nodiscard]] bool is_listed(std::size_t i) const {
    const TensorInfo& info = tensors_[i].info;
    if (is_part_[i]) return false;
    return !model_.is_constant[i] || (info.elements > 1 && (info.has_values() || may_be_onnx_codes(info)));
  }

  [[nodiscard]] std::optional<std::size_t> tensor_named(const std::string& name) const {
    for (std::optional<std::size_t> graph = graph_; graph && !name.empty();
         graph = model_.graphs[*graph].parent) {
      const auto& names = model_.graphs[*graph].tensors;
      if (const auto found = names.find(name); found != names.end()) return found->second;
    }
    return std::nullopt;
  }

  static std::string input_name(const OnnxNode& node, int position) {
    return position >= 0 && position < std::ssize(node.inputs) ? node.inputs[position] : "";
  }

  [[nodiscard]] std::optional<std::size_t> input(const OnnxNode& node, int position) const {
    return tensor_named(input_name(node, position));
  }

  // Also finds a stored tensor whose values earlier nodes have only selected or rearranged.
  [[nodiscard]] std::optional<std::size_t> origin_of(const OnnxNode& node, int position) const {
    const auto found = rearranged_.find(input_name(node, position));
    return found != rearranged_.end() ? found->second : input(node, position);
  }

  void visit(const OnnxNode& node) {
    const std::string& op = node.op_type;
    if (op == "Gather" || op == "Transpose" || op == "Reshape" || op == "Identity") {
      if (const std::optional<std::size_t> origin = origin_of(node, 0)) rearranged_[node.output] = *origin;
    }
    const auto* known = std::ranges::find(kQuantizedOperators, op, &QuantizedOperator::op_type);
    if (known != kQuantizedOperators.end()) add_weight(node, *known);
    if (known == kQuantizedOperators.end() && op != "QuantizeLinear" && !op.starts_with("QLinear")) return;
    for (int position = 1; position < std::ssize(node.inputs); ++position) {
      const std::optional<std::size_t> scale = input(node, position);
      if (scale && tensors_[*scale].info.has_values() &&
          (tensors_[*scale].info.elements == 1 || op.ends_with("uantizeLinear")))
        mark_as_buffer(tensors_[*scale].info, "a scale of the quantizer " + op);
    }
  }

  // Whatever operator uses it, ONNX Runtime stores a weight with one scale under these three names.
  void add_weights_by_name() {
    for (const auto& [name, index] : model_.graphs[graph_].tensors) {
      const std::string plain = unquantized_onnx_name(name);
      const std::optional<std::size_t> scale = tensor_named(plain + "_scale");
      if (plain != name && scale && tensors_[*scale].info.elements == 1 &&
          tensor_named(plain + "_zero_point"))
        add_weight({"DequantizeLinear", {name, plain + "_scale", plain + "_zero_point"}},
                   kQuantizedOperators[0]);
    }
  }

  void add_weight(const OnnxNode& node, const QuantizedOperator& known) {
    if (const std::optional<std::size_t> bias = input(node, known.integer_bias))
      mark_undecoded(tensors_[*bias].info,
                     "a bias in the units of a product of integers, which is not decoded");
    const std::optional<std::size_t> index = origin_of(node, known.codes);
    if (!index || quantized_.contains(*index) || tensors_[*index].info.has_values()) return;
    const TensorInfo& codes = tensors_[*index].info;
    const std::string plain_name = unquantized_onnx_name(codes.name);
    TensorParts parts{kAffineParts};
    parts.texts["library"] = "onnx";
    parts.arrays["codes"] = tensors_[*index];
    const auto take = [&](const char* key, const std::string& name) {
      if (name.empty()) return;
      const std::optional<std::size_t> array = tensor_named(name);
      parts.arrays[key] =
          array ? tensors_[*array] : StoredTensor();  // An array that is computed has no values here.
      if (array) is_part_[*array] = true;
    };
    take("scale", known.scale == kNoInput ? plain_name + "_scale" : input_name(node, known.scale));
    take("zero_point", input_name(node, known.zero_point));

    Shape shape = codes.shape;
    std::int64_t axis = onnx_attribute(node, "axis", onnx_attribute(node, "transB", 0) != 0 ? 0 : known.axis);
    std::int64_t block = onnx_attribute(node, "block_size", 0);
    if (node.op_type == "MatMulNBits") {
      parts.type = kMatMulNBitsParts;
      parts.numbers["bits"] = {onnx_attribute(node, "bits", 4)};
      if (onnx_attribute(node, "weight_prepacked", 0) != 0) parts.type = "prepacked MatMulNBits";
      take("g_idx", input_name(node, 4));
      shape = {static_cast<Count>(onnx_attribute(node, "K", 0)),
               static_cast<Count>(onnx_attribute(node, "N", 0))};
    } else if (node.op_type == "GatherBlockQuantized") {
      axis = onnx_attribute(node, "quantize_axis", 1);
      block = onnx_attribute(node, "block_size", 128);
      if (codes.stored_type == "u8" && !shape.empty()) {
        // Several codes share a byte, and the zero point defaults to the middle code, as in MatMulNBits.
        parts.type = "GatherBlockQuantized of bytes";
        shape.back() *= onnx_attribute(node, "bits", 4) == 8   ? 1
                        : onnx_attribute(node, "bits", 4) == 2 ? 4
                                                               : 2;
      }
    }
    // After a Gather or a Transpose the axes may be others, so only a single scale can be applied.
    if (input(node, known.codes) == index) {
      parts.numbers["axis"] = {axis};
      parts.numbers["block_size"] = {block};
    }
    quantized_[*index] =
        tensor_of_parts(tensors_[*index].file, tensor_named(plain_name) ? codes.name : plain_name,
                        std::move(shape), std::move(parts));
  }

  OnnxModel model_;
  std::vector<StoredTensor>& tensors_;
  std::vector<bool> is_part_;                      // whether each tensor has become part of a weight
  std::map<std::size_t, StoredTensor> quantized_;  // the weights, by the index of their codes
  std::size_t graph_ = 0;                          // the graph that is being visited
  std::map<std::string, std::size_t> rearranged_;  // the stored tensors behind its nodes' outputs
};

}  // namespace

// A model begins with the version of its format, which is a small number, and then another of its fields.
bool looks_like_onnx(std::string_view head) {
  constexpr std::string_view kNextKeys = "\x12\x1a\x22\x28\x32\x3a\x42\x72";
  return head.size() > 2 && head[0] == '\x08' && head[1] > 0 && head[1] < 32 &&
         kNextKeys.find(head[2]) != std::string_view::npos;
}

Shard read_onnx(const SharedFile& file) {
  return OnnxWeights(read_onnx_graphs(file)).collect();
}

}  // namespace quantscope
