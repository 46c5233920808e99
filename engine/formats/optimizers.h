// The registry of optimizers. Each one is Adam with a pair of codecs that store its two moments.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/core/count.h"
#include "engine/core/notice.h"
#include "engine/core/spec.h"
#include "engine/math/adam.h"

namespace quantscope {

// How one of Adam's moments is stored between steps. The default is plain float32.
struct MomentCodec {
  // The values that can be stored; see math/dynamic_table.h and math/moment_levels.h.
  enum class Levels : std::uint8_t {
    float32,
    bfloat16,
    e4m3,
    uniform,
    dynamic_signed,
    dynamic_unsigned,
    dynamic_4_bits,
    sixteenths
  };
  // What the levels are stretched over: the tensor's minimum and maximum, or each block's largest magnitude.
  enum class Scaling : std::uint8_t { none, tensor_range, block_absmax };
  // The last two never round a value of that sign to zero.
  enum class Rounding : std::uint8_t { plain, keep_negative, keep_positive };

  Levels levels = Levels::float32;
  Scaling scaling = Scaling::none;
  Count block = 1;  // the values that share an absmax, or 1 with any other scaling
  Rounding rounding = Rounding::plain;
  float least_absmax = 0;

  [[nodiscard]] unsigned bits() const;
  // These return the bytes that a tensor of `elements` values needs for its codes and for its scales.
  [[nodiscard]] Count code_bytes(Count elements) const { return elements * bits() / 8; }
  [[nodiscard]] Count scale_bytes(Count elements) const;

  bool operator==(const MomentCodec&) const = default;
};

// The codecs of the first moment, m, and of the second moment, v.
struct CodecPair {
  MomentCodec m;
  MomentCodec v;
  bool skips_nonfinite = false;  // whether a gradient that is not finite leaves its parameter as it is
  bool is_stochastic = false;

  [[nodiscard]] bool is_float32() const { return *this == CodecPair{}; }
  // Returns whether a pass over the whole tensor must find the moments' ranges before any can be stored.
  [[nodiscard]] bool needs_ranges() const;

  bool operator==(const CodecPair&) const = default;
};

// Returns the settings of the kernel that decodes, updates and encodes this pair. Throws if there is none.
math::StateCoding fused_kernel_for(const CodecPair& codecs);

// A kind of optimizer, with the options that its spec accepts.
struct OptimizerEntry {
  std::string name;
  std::string description;
  std::vector<OptionInfo> options;
  CodecPair codecs;       // their block length comes from the spec
  bool is_usual = false;  // whether it runs when none is named
  // torchao codes only tensors of whole blocks, and keeps the others' moments in the parameters' type.
  bool is_of_torchao = false;
};

// The first entry is the 32-bit baseline.
const std::vector<OptimizerEntry>& optimizer_registry();

// An entry of the registry with its options applied.
struct Optimizer {
  std::string spec;       // as the user typed it
  std::string canonical;  // the same for every spelling of this optimizer
  std::size_t place_in_registry = 0;
  CodecPair codecs;
  Count min_elements = 0;         // tensors with fewer values keep their moments in float32
  std::vector<std::string> kept;  // So do those whose names match one of these globs.

  [[nodiscard]] const OptimizerEntry& entry() const { return optimizer_registry()[place_in_registry]; }
  [[nodiscard]] bool is_baseline() const { return codecs.is_float32(); }
  // Returns the optimizer that the tensor of this name gets, which is the baseline if it is kept.
  [[nodiscard]] Optimizer for_tensor(const std::string& name) const;
  // Returns the spec that keeps these tensors too, or an empty string if there are no globs.
  [[nodiscard]] std::string spec_keeping(const std::vector<std::string>& globs) const;
  // Returns the codecs that a tensor of this size gets. Their block is never longer than the tensor.
  [[nodiscard]] CodecPair codecs_for(Count elements) const;
};

// Parses a spec such as "adam8:block=64". Throws if the name or an option is wrong.
Optimizer parse_optimizer(std::string_view spec);
// Drops repeated optimizers. An empty list selects the usual ones.
std::vector<Optimizer> parse_optimizers(const std::vector<std::string>& specs);
Optimizer baseline_optimizer();

// Returns a warning for each glob of `keep` that matches none of these tensors.
Notices unmatched_keep_warnings(const std::vector<Optimizer>& optimizers,
                                const std::vector<std::string>& names);

// The memory that an optimizer's state takes.
struct StateSize {
  Count m_bytes = 0;
  Count v_bytes = 0;
  Count overhead_bytes = 0;  // the scales of both moments

  [[nodiscard]] Count total() const { return m_bytes + v_bytes + overhead_bytes; }
  StateSize& operator+=(const StateSize& other);
};

// Returns the size of one tensor's state. The real buffers and the memory projections both use it.
StateSize state_size(const Optimizer& optimizer, Count elements, Count parameter_bytes = sizeof(float));

// The hyperparameters of AdamW.
struct AdamSettings {
  double rate = 0.001;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double decay = 0;

  // Throws an error that names the first value out of range.
  void check() const;
  // Returns the coefficients of one update. The first update is number 1.
  [[nodiscard]] math::AdamStep step(Count number) const;
};

}  // namespace quantscope
