// The launches of a language model's kernels.
#include <optional>

#include "engine/backends/cuda/cublas.h"
#include "engine/backends/cuda/launching.h"
#include "engine/backends/cuda/transformer_kernels.h"

namespace quantscope::cuda {
namespace {

class GpuModelKernels final : public ModelKernels {
 public:
  explicit GpuModelKernels(Stream& stream) : stream_(stream) {}

  void multiply(DeviceMatrix inputs, DeviceMatrix weight, const float* bias, float* out) override {
    // A product with fewer multiplications than this is not worth loading cuBLAS for.
    constexpr Count kLeastForCublas = 1'000'000;
    const Count count = inputs.rows * weight.rows;
    if (bias != nullptr) launch(stream_, count, repeat_row_kernel<float>, bias, weight.rows, count, out);
    if (count * inputs.columns >= kLeastForCublas) {
      if (!cublas_) cublas_ = open_cublas(stream_.handle());
      if (*cublas_) return (*cublas_)(inputs, weight, bias != nullptr, out);
    }
    const Count groups =
        math::divide_up(inputs.rows, kProductSide) * math::divide_up(weight.rows, kProductSide);
    launch(stream_, groups * kGroupThreads, product_kernel<float>, inputs, weight, bias != nullptr, out);
  }

  void attend(const Attention& attention) override {
    launch(stream_, attention.queries.size() / attention.head_size * kWarp, attention_kernel<float>,
           attention);
  }

  void normalize(DeviceMatrix values, const Normalization& how, float* out) override {
    launch(stream_, values.rows * kWarp, normalize_kernel<float>, values, how, out);
  }

  void rotate(DeviceMatrix values, Count head_size, const float* turns) override {
    launch(stream_, values.size() / 2, rotate_kernel<float>, values, head_size, turns);
  }

  void activate(DeviceMatrix values, math::Activation activation, const float* factors) override {
    launch(stream_, values.size(), activate_kernel<float>, values.data, values.size(), activation, factors);
  }

  void move_rows(const RowMove& move) override {
    launch(stream_, move.rows * move.to.columns, move_rows_kernel<float>, move);
  }

  void compare_logits(const LogitTile& tile, math::LogitComparison* out) override {
    launch(stream_, tile.original.rows * kWarp, compare_logits_kernel<float>, tile, out);
  }

 private:
  Stream& stream_;
  std::optional<CublasProduct> cublas_;
};

}  // namespace

std::unique_ptr<ModelKernels> make_model_kernels(Stream& stream) {
  return std::make_unique<GpuModelKernels>(stream);
}

}  // namespace quantscope::cuda
