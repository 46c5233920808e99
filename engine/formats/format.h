// A format says how a tensor's values are stored. Formats are made from specs by registry.h.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/formats/blocks.h"

namespace quantscope {

struct GgufType;

// Which values share a scale.
struct BlockRule {
  enum class Kind : std::uint8_t {
    tensor,
    row,
    fixed,  // `size` consecutive values, which may continue from one row into the next
    group,  // `size` consecutive values of one row; the row's last group may be shorter
    whole,  // `size` consecutive values of one row, whose length must be a multiple of `size`
  };

  Kind kind = Kind::tensor;
  Count size = 0;  // 0 for `tensor` and `row`
};

// How scales and levels are chosen. With `none`, a block's scale follows from its largest magnitude.
enum class Fitting : std::uint8_t {
  none,
  percentile,          // values are first clipped at a percentile of the tensor's magnitudes
  least_error_scales,  // each scale is searched for the least squared error
  levels_and_scales,   // the codebook is fitted to the tensor, and each scale is searched
};

// A format that stores an array of codes and a separate array of scales, one for each block.
struct ScaledFormat {
  BlockRule block;
  bool pads_last_block = false;  // whether a short last block is filled up with the code of zero
  Fitting fitting = Fitting::none;
  double percentile = 100;  // from 0 to 100, for Fitting::percentile
  math::Coding coding;
};

struct Format {
  // The GGUF type is never null, and has a codec.
  using Storage = std::variant<ScaledFormat, const GgufType*>;

  std::string spec;                          // as the user typed it
  std::string canonical;                     // equal for every spelling of one format
  std::string family;                        // the heading under which it is listed, such as "integer"
  std::vector<std::filesystem::path> files;  // that the definition was read from, and no output may replace
  Storage storage;
  std::string note;  // tells the user how those files were read, where that was inferred
  // Each run of this many values in a row is multiplied by a Hadamard matrix before it is quantized.
  Count rotation = 1;
  // If this is set, a scale for the whole tensor comes from it. Matrices that a runtime fuses share theirs.
  std::optional<float> fixed_absmax;

  // Returns null for a GGUF type.
  [[nodiscard]] const ScaledFormat* scaled() const { return std::get_if<ScaledFormat>(&storage); }
  [[nodiscard]] bool is_gguf() const { return scaled() == nullptr; }
  // Returns the definition in the form that kernels take.
  [[nodiscard]] math::Coding coding() const;
  // Returns the bits of one code, without its share of the scales.
  [[nodiscard]] unsigned bits() const { return coding().bits; }
  // Returns the number of levels in the codebook, or 0 if the format has no codebook.
  [[nodiscard]] int codebook_levels() const { return coding().codebook.size; }

  [[nodiscard]] BlockRule block_rule() const;
  [[nodiscard]] BlockRule::Kind block_kind() const { return block_rule().kind; }
  // Returns how many values share a scale in a tensor of `elements` values with rows of `columns` values.
  // The result is at least 1, and otherwise at most `elements`.
  [[nodiscard]] Count block_length(Count elements, Count columns) const;
  [[nodiscard]] Blocks blocks(Count elements, Count columns) const;
  // Returns the reason why the format cannot hold rows of `columns` values, or an empty string if it can.
  [[nodiscard]] std::string obstacle(Count columns) const;
  [[nodiscard]] bool pads_last_block() const { return !is_gguf() && scaled()->pads_last_block; }

  [[nodiscard]] bool is_double_quantized() const {
    return coding().storage == math::ScaleStorage::double_quantized;
  }
  // True if the blocks' scales are relative to one float32 scale for the whole tensor, as in NVFP4.
  [[nodiscard]] bool has_tensor_scale() const { return coding().storage == math::ScaleStorage::e4m3; }
  // True if its scales are stored in so few bits that that of a block of small values can become zero.
  [[nodiscard]] bool has_narrow_scales() const {
    return is_gguf() ||
           (coding().storage != math::ScaleStorage::f32 && coding().storage != math::ScaleStorage::none);
  }
  [[nodiscard]] Fitting fitting() const { return is_gguf() ? Fitting::none : scaled()->fitting; }
  [[nodiscard]] bool has_fitted_levels() const { return fitting() == Fitting::levels_and_scales; }
  // True if encoding tries several scales for each block, which is much slower than rounding once.
  [[nodiscard]] bool searches() const;
  // True if there are no GPU kernels for the format.
  [[nodiscard]] bool needs_processor() const { return is_gguf() || searches() || rotation > 1; }
};

// Returns the bytes of codes that a kernel writes for `count` values. For a GGUF type these are whole blocks,
// scales included.
Count kernel_code_bytes(const math::Coding& coding, Count count);

// The bytes that a quantized tensor takes, by purpose.
struct StoredSize {
  Count codes = 0;
  Count scales = 0;  // including zero points, and the scales of quantized scales
  Count tables = 0;  // codebooks that were fitted to the tensor
  Count padding = 0;

  [[nodiscard]] Count total() const { return codes + scales + tables + padding; }
  void operator+=(const StoredSize& other) {
    *this = {codes + other.codes, scales + other.scales, tables + other.tables, padding + other.padding};
  }
};

// The format must be able to hold rows of `columns` values.
StoredSize stored_size(const Format& format, Count elements, Count columns);

struct CodeLevel {
  int code;
  float level;  // as a fraction of the largest level; for affine codes, before the zero point is subtracted
};

// Lists every code that the encoder can give, by rising level. Returns nothing for codes of more than 8 bits.
std::vector<CodeLevel> code_levels(const math::Coding& coding);

}  // namespace quantscope
