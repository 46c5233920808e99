// The stored tensors of an ONNX model, and the operators that use them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/io/stored_tensor.h"

namespace quantscope {

struct OnnxNode {
  std::string op_type;
  std::vector<std::string> inputs;
  std::string output;                            // the first one
  std::map<std::string, std::int64_t> integers;  // its attributes of that type
};

// The main graph or a subgraph, such as a branch of an If.
struct OnnxGraph {
  std::optional<std::size_t> parent;           // a subgraph also sees the names of the graphs around it
  std::map<std::string, std::size_t> tensors;  // indices into the model's tensors
  std::vector<OnnxNode> nodes;
};

struct OnnxModel {
  Shard shard;                    // its initializers and the values of its Constant nodes, as they are stored
  std::vector<bool> is_constant;  // whether each tensor belongs to a Constant node
  std::vector<OnnxGraph> graphs;
};

// Throws if the file is damaged or past the limits.
OnnxModel read_onnx_graphs(const SharedFile& file);

}  // namespace quantscope
