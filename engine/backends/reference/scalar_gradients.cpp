#include "engine/backends/reference/scalar_gradients.h"

namespace quantscope {
namespace {

class ScalarGradientKernels final : public GradientKernels {
 public:
  void forward_and_backward(const math::Ste& ste, const SteArrays& arrays) override {
    double sum = 0;
    for (Count i = 0; i < arrays.count; ++i) {
      const math::Rounded value = math::round_to_code(ste, arrays.values[i]);
      arrays.forward[i] = value.forward;
      arrays.input_gradient[i] = math::input_gradient(ste, value, arrays.upstream[i]);
      sum += static_cast<double>(arrays.upstream[i]) * static_cast<double>(math::step_slope(ste, value));
    }
    *arrays.step_gradient = sum;
  }

  void smooth(const math::Smoothing& smoothing, const float* values, Count count, float* slopes) override {
    for (Count i = 0; i < count; ++i) slopes[i] = math::smoothed_slope(smoothing, values[i]);
  }

  void probe(const math::Ste& ste, const float* values, const float* upstream, const float* slopes,
             Count count, math::ProbeSums* sums) override {
    *sums = {};
    for (Count i = 0; i < count; ++i) math::add_probe(*sums, ste, values[i], upstream[i], slopes[i]);
  }

  void step_error(const math::Ste& ste, const float* values, Count count,
                  math::StepErrorSums* sums) override {
    *sums = {};
    for (Count i = 0; i < count; ++i) math::add_step_error(*sums, ste, values[i]);
  }
};

}  // namespace

GradientKernels& scalar_gradient_kernels() {
  static ScalarGradientKernels stateless;
  return stateless;
}

}  // namespace quantscope
