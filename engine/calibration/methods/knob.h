#pragma once
#include <cstdlib>
namespace quantscope {
inline float knob(const char* n, float d) {
  const char* v = std::getenv(n);
  return v ? (float)std::atof(v) : d;
}
}  // namespace quantscope
#define KNOB(n, d)                                 \
  ([] {                                            \
    static const float v = quantscope::knob(n, d); \
    return v;                                      \
  }())
