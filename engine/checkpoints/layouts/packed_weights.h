// Replaces the several arrays that store a quantized weight by the one tensor that they stand for.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/checkpoints/layouts/checkpoint_layout.h"
#include "engine/checkpoints/layouts/code_readers.h"
#include "engine/checkpoints/layouts/scaled_codes.h"

namespace quantscope {

// One weight while a layout decodes it. Its arrays have names that begin with the same stem.
class PackedWeight {
 public:
  using Arrays = std::map<std::string_view, const StoredTensor*>;

  PackedWeight(RawCheckpoint& checkpoint, const Arrays& arrays, const StoredTensor& codes, std::string stem);

  // The array by which the weight was found. It is already taken.
  [[nodiscard]] const StoredTensor& codes() const { return *taken_.front(); }
  [[nodiscard]] const std::string& stem() const { return stem_; }
  [[nodiscard]] const ModelConfig& config() const { return checkpoint_.config; }
  // Both return the array whose name is the stem and this ending, or null. An array that is taken counts
  // towards the weight's size, and is no longer listed.
  [[nodiscard]] const StoredTensor* find(std::string_view ending) const;
  const StoredTensor* take(std::string_view ending);
  [[nodiscard]] const StoredTensor* find_named(const std::string& name) const;
  // Cuts the stem back to its last dot, so that it names the module. Returns the rest of the codes' name.
  std::string widen_to_module();
  // Returns the arrays whose names are the stem and one more part, up to a few dozen.
  [[nodiscard]] std::vector<const StoredTensor*> arrays_of_module() const;
  [[nodiscard]] const std::vector<const StoredTensor*>& taken() const { return taken_; }

  // Names the tensor by the stem and this ending, and says what `list` shows as its type.
  void name_as(std::string_view ending, std::string packing);
  // Sets the shape that the weight has in the unquantized model.
  void set_shape(Shape shape);
  // Describes the result. It starts as a copy of the description of the codes.
  TensorInfo info;

  // Gives the weight up. It is then listed as unread, with a reason such as "its scales are missing".
  [[noreturn]] static void give_up(const std::string& reason);
  // Gives up unless the array is there and holds numbers. `what` is a plural, such as "scales".
  static const StoredTensor& require(const StoredTensor* array, const char* what);
  // Also gives up unless the array has this shape, and this type if one is given.
  static const StoredTensor& require(const StoredTensor* array, const char* what, const Shape& shape,
                                     std::string_view type = {});
  // Gives up if an array that was not taken has a name that extends the weight's, as weight_offset does.
  void require_no_other_arrays();

  // Returns the shape of the block that one scale covers, or gives up. The weight's shape must be set. The
  // blocks that the config states are tried first, and each gives the lengths of the last axes.
  Shape block_for(const Shape& scales, const std::vector<Shape>& stated = {});
  // Whether block_for() had to choose between lengths that fit equally well.
  [[nodiscard]] bool is_block_guessed() const { return is_block_guessed_; }

 private:
  RawCheckpoint& checkpoint_;
  const Arrays& arrays_;
  std::string stem_;
  std::vector<const StoredTensor*> taken_;
  bool is_block_guessed_ = false;
};

// Returns a reader of the weight's values as float32, or an empty one if the weight is not in this layout.
using WeightDecoder = std::function<RangeReader(PackedWeight&)>;

// Offers the decoder every array whose name has this ending. The rest of the name is the stem.
void decode_weights(RawCheckpoint& checkpoint, std::string_view ending, const WeightDecoder& decode);

// Returns whether the config names one of these methods of quantization, or none. A layout must leave the
// arrays of any other method alone, since their names may be the same while their meaning is not.
bool may_be_method(const RawCheckpoint& checkpoint, std::initializer_list<std::string_view> methods);
bool has_name_ending(const RawCheckpoint& checkpoint, std::string_view ending);

}  // namespace quantscope
