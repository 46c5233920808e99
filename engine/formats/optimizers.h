// Every optimizer by name. They are all Adam, and differ in how they store its moments.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/core/count.h"
#include "engine/core/spec.h"
#include "engine/math/adam.h"

namespace quantscope {

struct OptimizerEntry {
  std::string name;
  std::string description;
  std::vector<OptionInfo> options;
  math::StateCoding coding;
};

// The 32-bit one comes first.
const std::vector<OptimizerEntry>& optimizer_registry();

struct Optimizer {
  std::string spec;       // as it was typed
  std::string canonical;  // equal for every spelling
  std::size_t place_in_registry = 0;
  math::StateCoding coding;
  Count least_coded = 0;  // smaller tensors keep their moments at 32 bits

  [[nodiscard]] bool is_baseline() const { return coding.codec == math::StateCodec::floats; }
  // Its block is no longer than the tensor.
  [[nodiscard]] math::StateCoding coding_for(Count elements) const;
};

Optimizer parse_optimizer(std::string_view spec);
// No specs mean the whole registry. None comes twice.
std::vector<Optimizer> parse_optimizers(const std::vector<std::string>& specs);
Optimizer baseline_optimizer();

struct StateSize {
  Count m_bytes = 0;
  Count v_bytes = 0;
  Count overhead_bytes = 0;

  [[nodiscard]] Count total() const { return m_bytes + v_bytes + overhead_bytes; }
  StateSize& operator+=(const StateSize& other);
};

// Of one tensor. Both the real buffers and the projections take their sizes from here.
StateSize state_size(const Optimizer& optimizer, Count elements);

// What users set. check() throws, naming the value that is out of range.
struct AdamSettings {
  double rate = 0.001;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double decay = 0;

  void check() const;
  // The first step is number 1.
  [[nodiscard]] math::AdamStep step(Count number) const;
};

}  // namespace quantscope
