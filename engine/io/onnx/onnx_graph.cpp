// The numbers of fields are those of onnx.proto.
#include "engine/io/onnx/onnx_graph.h"

#include <fmt/core.h>

#include "engine/io/limits.h"
#include "engine/io/onnx/onnx_tensors.h"

namespace quantscope {
namespace {

class OnnxGraphReader {
 public:
  explicit OnnxGraphReader(const SharedFile& file) : file_(file), tensors_(file_), model_{{file}} {}

  OnnxModel read() && {
    constexpr std::uint32_t kGraph = 7;
    file_.visit_fields({0, file_.file()->size()}, [&](const ProtobufField& field) {
      if (field.number == kGraph && field.has_length) read_graph(field.bytes, std::nullopt, 0);
    });
    if (model_.graphs.empty())
      file_.file()->fail("this ONNX model has no graph; download or export it again");
    model_.shard.data_files = tensors_.data_files();
    return std::move(model_);
  }

 private:
  void count_entry() {
    if (++entries_ > limits::kOnnxEntries)
      file_.file()->fail(fmt::format("its graphs have more nodes, inputs and attributes than the limit of {}",
                                     limits::kOnnxEntries));
  }

  void add_tensor(std::size_t graph, StoredTensor tensor, bool is_constant) {
    std::vector<StoredTensor>& all = model_.shard.tensors;
    check_tensor_count(*file_.file(), all.size() + 1);
    model_.graphs[graph].tensors[tensor.info.name] = all.size();
    model_.is_constant.push_back(is_constant);
    all.push_back(std::move(tensor));
  }

  void read_graph(Range message, std::optional<std::size_t> parent, Count depth) {
    enum : std::uint8_t { kNode = 1, kInitializer = 5, kSparseInitializer = 15 };
    if (depth == limits::kNesting)
      file_.file()->fail(fmt::format("its graphs are nested deeper than the limit of {}", limits::kNesting));
    count_entry();
    const std::size_t graph = model_.graphs.size();
    model_.graphs.push_back({parent});
    file_.visit_fields(message, [&](const ProtobufField& field) {
      if (field.number == kNode) read_node(field.bytes, graph, depth);
      if (field.number == kInitializer) add_tensor(graph, tensors_.dense(field.bytes), false);
      if (field.number == kSparseInitializer) add_tensor(graph, tensors_.sparse(field.bytes), false);
    });
  }

  void read_node(Range message, std::size_t graph, Count depth) {
    enum : std::uint8_t { kInput = 1, kOutput = 2, kOpType = 4, kAttribute = 5 };
    OnnxNode node;
    Range value;
    count_entry();
    file_.visit_fields(message, [&](const ProtobufField& field) {
      if (field.number == kInput || field.number == kAttribute) count_entry();
      if (field.number == kInput) node.inputs.push_back(file_.text(field));
      if (field.number == kOutput && node.output.empty()) node.output = file_.text(field);
      if (field.number == kOpType) node.op_type = file_.text(field);
      if (field.number == kAttribute) read_attribute(field.bytes, node, value, graph, depth);
    });
    if (node.op_type == "Constant" && !value.empty()) {
      StoredTensor constant = tensors_.dense(value);
      constant.info.name = node.output;
      add_tensor(graph, std::move(constant), true);
    } else {
      model_.graphs[graph].nodes.push_back(std::move(node));
    }
  }

  // Sets `tensor` to the place of the attribute's tensor, if it has one.
  void read_attribute(Range message, OnnxNode& node, Range& tensor, std::size_t graph, Count depth) {
    enum : std::uint8_t { kName = 1, kInteger = 3, kTensor = 5, kGraph = 6, kGraphs = 11, kType = 20 };
    constexpr std::uint64_t kIntegerType = 2;
    std::string name;
    std::optional<std::int64_t> integer;
    file_.visit_fields(message, [&](const ProtobufField& field) {
      if (field.number == kName) name = file_.text(field);
      if (field.number == kInteger) integer = static_cast<std::int64_t>(field.varint);
      // A writer of proto3 leaves out a value of 0.
      if (field.number == kType && field.varint == kIntegerType) integer = integer.value_or(0);
      if (field.number == kTensor) tensor = field.bytes;
      if (field.number == kGraph || field.number == kGraphs) read_graph(field.bytes, graph, depth + 1);
    });
    if (integer) node.integers[name] = *integer;
  }

  ProtobufFile file_;
  OnnxTensors tensors_;
  OnnxModel model_;
  Count entries_ = 0;
};

}  // namespace

OnnxModel read_onnx_graphs(const SharedFile& file) {
  return OnnxGraphReader(file).read();
}

}  // namespace quantscope
