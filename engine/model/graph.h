// What a language model computes, as a list of operations for each layer. It holds no weights.
#pragma once

#include <future>
#include <variant>
#include <vector>

#include "engine/math/network.h"
#include "engine/model/architectures.h"

namespace quantscope {

// A value is a matrix with a row for each token. Value 0 is the layer's input, and node i gives value i + 1.
using ValueId = std::size_t;

namespace op {

struct Linear {
  WeightId weight;
};
// Normalizes runs of as many columns as the weight has values.
struct Normalize {
  WeightId weight;
  float epsilon;
  bool centres;
};
struct Columns {
  Count first;
};
// Its inputs are the queries, the keys and the values.
struct Attend {
  Count head_size;
  Count window;
  float scale;
};

// The rest overwrite their first input, which no later node may use.

struct Rotate {
  Count head_size;
  // See ModelKernels::rotate(). They are computed on first use, so that building a graph stays cheap.
  std::shared_future<std::vector<float>> turns;
};
// A second input, if there is one, multiplies the result.
struct Activate {
  math::Activation activation;
};
struct Add {};
// Adds a mixture of gated experts to its first input. The second is their input, and the third is the
// router's logits.
struct AddExperts {
  Count used;         // by each token
  bool renormalises;  // whether the shares of those experts are scaled to sum to 1
  math::Activation activation;
};

}  // namespace op

struct Node {
  std::variant<op::Linear, op::Normalize, op::Columns, op::Attend, op::Rotate, op::Activate, op::Add,
               op::AddExperts>
      operation;
  std::vector<ValueId> inputs;
  Count width;  // of its value

  [[nodiscard]] bool overwrites_input() const {
    return std::holds_alternative<op::Rotate>(operation) || std::holds_alternative<op::Activate>(operation) ||
           std::holds_alternative<op::Add>(operation) || std::holds_alternative<op::AddExperts>(operation);
  }
};

// The value of the last node is the layer's output, and is as wide as its input.
struct Layer {
  Count index = 0;
  std::vector<Node> nodes;
  std::vector<WeightId> weights;  // all that the nodes use, biases and experts included
  double multiplications = 0;     // for each token

  // The value must not be the layer's input.
  [[nodiscard]] const Node& source_of(ValueId value) const { return nodes[value - 1]; }
  // Returns the matrices of the Linear nodes that read a value.
  [[nodiscard]] std::vector<WeightId> readers_of(ValueId value) const;
  // Returns the index of the last node that reads a value, or the number of nodes if none does.
  [[nodiscard]] std::size_t last_use(ValueId value) const;
};

struct ModelGraph {
  Count width = 0;
  Count vocabulary = 0;
  float embedding_scale = 1;
  bool has_position_embeddings = false;
  std::vector<Layer> layers;
  Layer final_norm;
  float logit_cap = 0;  // 0 if the logits have no soft cap

  // Returns all weights, in the order of their use.
  [[nodiscard]] std::vector<WeightId> weights() const;
};

}  // namespace quantscope
