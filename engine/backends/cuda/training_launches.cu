// The launches of the estimators' and the optimizers' kernels.
#include "engine/backends/cuda/dynamic_kernels.h"
#include "engine/backends/cuda/launching.h"
#include "engine/backends/cuda/level_kernels.h"
#include "engine/backends/cuda/ste_kernels.h"

namespace quantscope::cuda {
namespace {

// Calls launch_into(slots) for a kernel whose warps each write their sums to a slot, and then adds the slots
// up into `total`. If `total` is null, so is `slots`.
template <class Sums, class Launch>
void sum_over_warps(Stream& stream, Count warps, Sums* total, const Launch& launch_into) {
  if (total == nullptr || warps == 1) {
    launch_into(total);
    return;
  }
  Sums* slots = scratch<Sums>(stream, Stream::Use::slots, 2 * warps);
  launch_into(slots);
  for (Count count = warps; count > 1;) {
    const Count folds = math::divide_up(count, kSlotsPerFold);
    launch(stream, folds * kWarp, fold_sums_kernel<Sums>, slots, count, folds == 1 ? total : slots + count);
    slots += count;
    count = folds;
  }
}

// Launches a kernel that has a warp for each stretch and takes the slots as its last argument.
template <class Sums, class Kernel, class... Arguments>
void launch_summing(Stream& stream, Count values, Sums* total, Kernel kernel, Arguments... arguments) {
  sum_over_warps(stream, math::divide_up(values, kStretch), total,
                 [&](Sums* slots) { launch(stream, threads_for(values), kernel, arguments..., slots); });
}

class GpuGradientKernels final : public GradientKernels {
 public:
  explicit GpuGradientKernels(Stream& stream) : stream_(stream) {}

  void forward_and_backward(const math::Ste& ste, const SteArrays& arrays) override {
    const auto kernel = ste.shaping == math::Shaping::none ? ste_kernel<math::Shaping::none>
                        : ste.shaping == math::Shaping::tanh_of_error
                            ? ste_kernel<math::Shaping::tanh_of_error>
                            : ste_kernel<math::Shaping::signed_error>;
    launch_summing(stream_, arrays.count, arrays.step_gradient, kernel, ste, arrays);
  }

  void smooth(const math::Smoothing& smoothing, const float* values, Count count, float* slopes) override {
    launch(stream_, count, smooth_kernel<float>, smoothing, values, count, slopes);
  }

  void probe(const math::Ste& ste, const float* values, const float* upstream, const float* slopes,
             Count count, math::ProbeSums* sums) override {
    launch_summing(stream_, count, sums, probe_kernel<float>, ste, values, upstream, slopes, count);
  }

  void step_error(const math::Ste& ste, const float* values, Count count,
                  math::StepErrorSums* sums) override {
    launch_summing(stream_, count, sums, step_error_kernel<float>, ste, values, count);
  }

 private:
  Stream& stream_;
};

class GpuAdamKernels final : public AdamKernels {
 public:
  explicit GpuAdamKernels(Stream& stream) : stream_(stream) {}

  void step_floats(const AdamRun& run) override {
    launch(stream_, threads_for(run.state.count), float_step_kernel<float>, run);
  }

  void step_levels(const AdamRun& run) override {
    math::with_levels_of(run.coding.codec, [&](auto levels) {
      using Levels = decltype(levels);
      launch_by_blocks(
          run.coding, run.state.count, run.lost_v,
          run.coding.is_stochastic ? level_step_kernel<Levels, true> : level_step_kernel<Levels, false>, run);
    });
  }

  void step_dynamic(const AdamRun& run) override {
    if (run.coding.block == kTile) {
      launch_summing(stream_, run.state.count, run.lost_v, tile_step_kernel<std::uint8_t>, run);
    } else {
      launch_blocks(MomentsByStep{run}, run.coding, run.state, run.lost_v);
    }
  }

  void find_ranges(const AdamRun& run, math::MomentRanges* ranges) override {
    auto* keys = scratch<std::uint32_t>(stream_, Stream::Use::absmax, kRangeKeys);
    clear(stream_, keys, kRangeKeys * sizeof *keys);
    launch(stream_, threads_for(run.state.count), range_keys_kernel<std::uint8_t>, run, keys);
    launch(stream_, 1, ranges_kernel<std::uint32_t>, keys, ranges);
  }

  void step_linear(const AdamRun& run, const math::MomentRanges* ranges) override {
    launch_summing(stream_, run.state.count, run.lost_v, linear_step_kernel<std::uint8_t>, run, ranges);
  }

  void store_dynamic(const float* m, const float* v, const math::StateCoding& coding,
                     const math::AdamState& state) override {
    launch_blocks(MomentsAsGiven{m, v}, coding, state, nullptr);
  }

 private:
  template <class Source>
  void launch_blocks(const Source& source, const math::StateCoding& coding, const math::AdamState& state,
                     double* lost_v) {
    launch_by_blocks(coding, state.count, lost_v, block_kernel<Source>, source, coding, state);
  }

  // The kernel's last two arguments are the values for each warp, which are whole blocks, and the slots.
  template <class Kernel, class... Arguments>
  void launch_by_blocks(const math::StateCoding& coding, Count count, double* lost_v, Kernel kernel,
                        Arguments... arguments) {
    const Count values_per_warp = math::divide_up(kStretch, coding.block) * coding.block;
    const Count warps = math::divide_up(count, values_per_warp);
    sum_over_warps(stream_, warps, lost_v, [&](double* slots) {
      launch(stream_, warps * kWarp, kernel, arguments..., values_per_warp, slots);
    });
  }

  Stream& stream_;
};

}  // namespace

std::unique_ptr<GradientKernels> make_gradient_kernels(Stream& stream) {
  return std::make_unique<GpuGradientKernels>(stream);
}

std::unique_ptr<AdamKernels> make_adam_kernels(Stream& stream) {
  return std::make_unique<GpuAdamKernels>(stream);
}

}  // namespace quantscope::cuda
