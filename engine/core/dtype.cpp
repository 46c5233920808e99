#include "engine/core/dtype.h"

namespace quantscope {

std::string_view name_of(DType dtype) {
  switch (dtype) {
    case DType::f64: return "f64";
    case DType::f16: return "f16";
    case DType::bf16: return "bf16";
    case DType::f32: break;
  }
  return "f32";
}

std::optional<DType> dtype_named(std::string_view name) {
  for (const DType dtype : {DType::f64, DType::f32, DType::f16, DType::bf16}) {
    if (name == name_of(dtype)) return dtype;
  }
  return std::nullopt;
}

void convert_to_float(const Values& values, float* out) {
  visit_dtype(values.dtype, [&]<class T>(T) {
    const T* stored = static_cast<const T*>(values.data);
    for (Count i = 0; i < values.count; ++i) out[i] = math::to_float(stored[i]);
  });
}

}  // namespace quantscope
