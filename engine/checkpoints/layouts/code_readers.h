// Readers that turn stored arrays and packed codes into float32. They are combined to decode a quantized
// weight, and like every RangeReader they read only what is asked for.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "engine/io/tensor_parts.h"

namespace quantscope {

// The level of each code. A table for codes of n bits has 2^n entries, and n is at most 8.
using CodeTable = std::shared_ptr<const std::vector<float>>;

// Returns the levels `first`, `first` + 1 and so on.
CodeTable integer_levels(unsigned bits, int first = 0);
// Returns the levels of a two's complement integer.
CodeTable signed_levels(unsigned bits);
// Returns the levels of f4_e2m1 or of an 8-bit float type such as f8_e4m3, or null for any other name.
CodeTable float_levels(std::string_view type);

// Returns whether float_reader() can read the array, that is, whether it holds real numbers of a known type.
bool holds_numbers(const TensorInfo& array);
// Reads the array's values as float32, in row-major order whatever its strides.
RangeReader float_reader(const StoredTensor& array);
RangeReader byte_reader(const StoredTensor& array);
// Turns a reader of values of `size` bytes into a reader of any range of their bytes.
RangeReader bytes_of_values(RangeReader values_of, Count size);
// Reads a whole array, which should be small.
std::vector<float> read_numbers(const StoredTensor& array);
// Reads the same value at every position.
RangeReader constant_reader(float value);
RangeReader divided_reader(RangeReader floats, float divisor);
// Returns whether an array of scales holds the exponents of powers of two, as the MX formats' do.
bool holds_exponents(const TensorInfo& scales);
// Like float_reader(), but reads such exponents as their powers.
RangeReader scale_reader(const StoredTensor& scales);

// Codes that follow each other without gaps, beginning at the lowest bit of the first byte.
struct BitStream {
  CodeTable levels;
  // If these are set, each row of `row_codes` codes starts a new run of `row_bytes` bytes.
  Count row_codes = 0;
  Count row_bytes = 0;
  bool is_high_nibble_first = false;  // for 4-bit codes only
};
// Reads the level of each code.
RangeReader bit_stream_reader(RangeReader bytes, BitStream stream);

// Reads codes of 2 or 4 bits that share a byte with codes far away. The first `plane` codes lie in the lowest
// bits of the first `plane` bytes, the next `plane` codes in the next bits of the same bytes, and so on.
RangeReader bit_plane_reader(RangeReader bytes, CodeTable levels, Count plane);

}  // namespace quantscope
