// A format is data: a family of codes, a rule that cuts blocks, and a way to store their scales.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "engine/formats/blocks.h"

namespace quantscope {

class Counterpart;

struct BlockRule {
  enum class Kind : std::uint8_t {
    tensor,
    row,
    fixed,  // over the rows laid end to end
    group,  // anew in each row
    whole,  // the rows must divide
  };

  Kind kind = Kind::tensor;
  Count size = 0;  // for the last three
};

// What is found from the values, besides their extent.
enum class Fitting : std::uint8_t { none, percentile, least_error_scales, levels_and_scales };

struct Format {
  std::string spec;       // as it was typed
  std::string canonical;  // equal for every spelling of one format
  std::string family;     // as users know it
  BlockRule block;
  bool pads_last_block = false;
  Fitting fitting = Fitting::none;
  double percentile = 100;
  math::Coding coding;                       // what does not depend on the tensor
  std::vector<std::filesystem::path> files;  // that it was read from, which no output may replace
  // In the place of all that: another checkpoint, whose values count as the restored ones.
  std::shared_ptr<const Counterpart> counterpart;

  // The values per scale in a tensor of this size, at least 1 and at most the tensor.
  [[nodiscard]] Count block_length(Count elements, Count columns) const;
  [[nodiscard]] Blocks blocks(Count elements, Count columns) const;
  // Why it cannot hold rows of this length, or nothing.
  [[nodiscard]] std::string obstacle(Count columns) const;
  [[nodiscard]] bool is_double_quantized() const {
    return coding.storage == math::ScaleStorage::double_quantized;
  }
  [[nodiscard]] bool has_tensor_scale() const { return coding.storage == math::ScaleStorage::e4m3; }
  [[nodiscard]] bool has_fitted_levels() const { return fitting == Fitting::levels_and_scales; }
  [[nodiscard]] bool searches() const;
  [[nodiscard]] bool needs_processor() const { return searches() || coding.layout != nullptr; }
};

// What a kernel writes for so many values.
Count kernel_code_bytes(const math::Coding& coding, Count count);

// All that must be stored.
struct StoredSize {
  Count codes = 0;
  Count scales = 0;  // with zero points, and the scales' own scales
  Count tables = 0;  // fitted to the tensor
  Count padding = 0;

  [[nodiscard]] Count total() const { return codes + scales + tables + padding; }
  void operator+=(const StoredSize& other) {
    *this = {codes + other.codes, scales + other.scales, tables + other.tables, padding + other.padding};
  }
};

// The rows are no obstacle.
StoredSize stored_size(const Format& format, Count elements, Count columns);

struct CodeLevel {
  int code;
  float level;  // as a share of the largest; of affine codes, before the zero point is taken off
};

// Every code that the encoder can give, by rising level. Past 8 bits there are too many, and none is listed.
std::vector<CodeLevel> code_levels(const math::Coding& coding);

}  // namespace quantscope
