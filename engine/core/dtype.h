#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/core/count.h"
#include "engine/math/floats.h"

namespace quantscope {

// The float types that the engine reads and restores to.
enum class DType : std::uint8_t { f64, f32, f16, bf16 };

// Calls `visit` with a value of the C++ type that stores `dtype`.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visit) {
  switch (dtype) {
    case DType::f64: return visit(double{});
    case DType::f16: return visit(math::Half{});
    case DType::bf16: return visit(math::BFloat16{});
    case DType::f32: break;
  }
  return visit(float{});
}

inline std::size_t size_of(DType dtype) {
  return visit_dtype(dtype, [](auto value) { return sizeof value; });
}

// These convert to and from the names f64, f32, f16 and bf16.
std::string_view name_of(DType dtype);
std::optional<DType> dtype_named(std::string_view name);

// Refers to an array of values in host or backend memory, which must be aligned for their type.
struct Values {
  const void* data = nullptr;
  DType dtype = DType::f32;
  Count count = 0;

  [[nodiscard]] Count bytes() const { return count * size_of(dtype); }
  [[nodiscard]] Values slice(Count first, Count length) const {
    return {static_cast<const std::byte*>(data) + first * size_of(dtype), dtype, length};
  }
};

// Converts values in host memory. NaN and infinity are preserved.
void convert_to_float(const Values& values, float* out);

}  // namespace quantscope
