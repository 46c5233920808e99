// How GGUF's blocks pack their codes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace quantscope::gguf {

template <std::size_t kCount>
using Bytes = std::array<std::uint8_t, kCount>;

// Unpacks fields of kBits into one byte each. The packed bytes come in runs of kRun: the lowest fields of a
// run's bytes are its first kRun values, their next fields are the next kRun values, and so on.
template <unsigned kBits, std::size_t kRun, std::size_t kPacked>
Bytes<kPacked * 8 / kBits> unpack(const Bytes<kPacked>& packed) {
  Bytes<kPacked * 8 / kBits> fields;
  std::size_t next = 0;
  for (std::size_t run = 0; run < kPacked; run += kRun) {
#pragma GCC unroll 8
    for (unsigned shift = 0; shift < 8; shift += kBits) {
      for (std::size_t i = 0; i < kRun; ++i) fields[next++] = packed[run + i] >> shift & ((1U << kBits) - 1);
    }
  }
  return fields;
}

// The reverse of unpack(). It stores kBits of each code, starting at bit kFrom.
template <unsigned kBits, std::size_t kRun, unsigned kFrom = 0, std::size_t kPacked>
void pack(const std::uint8_t* codes, Bytes<kPacked>& target) {
  Bytes<kPacked> packed{};
  for (std::size_t run = 0; run < kPacked; run += kRun) {
    // With each shift a constant, the inner loop stays in bytes.
#pragma GCC unroll 8
    for (unsigned shift = 0; shift < 8; shift += kBits, codes += kRun) {
      for (std::size_t i = 0; i < kRun; ++i)
        packed[run + i] |= static_cast<std::uint8_t>((codes[i] >> kFrom & ((1U << kBits) - 1)) << shift);
    }
  }
  target = packed;
}

// Puts each field of `top` above the kLowBits of the matching field of `low`.
template <unsigned kLowBits, std::size_t kCount>
Bytes<kCount> joined(Bytes<kCount> low, const Bytes<kCount>& top) {
  for (std::size_t i = 0; i < kCount; ++i) low[i] |= static_cast<std::uint8_t>(top[i] << kLowBits);
  return low;
}

}  // namespace quantscope::gguf
