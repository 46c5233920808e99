#include "engine/devices/training_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/backends/adam_kernels.h"
#include "engine/backends/gradient_kernels.h"
#include "engine/backends/reference/reference_backend.h"
#include "engine/devices/check_buffers.h"
#include "engine/devices/probe_values.h"
#include "engine/formats/estimators.h"
#include "engine/formats/optimizers.h"

namespace quantscope {
namespace {

using Contents = std::vector<CheckBuffers::Bytes>;
constexpr auto kAwkwardCounts = std::to_array<Count>({1, 3, 17, 255, 256, 257, 2049, 4871, 16'411});
constexpr Count kExtremesBelow = 5000;

std::vector<float> finite_awkward_values(Count count, Count turn, bool with_extremes) {
  std::vector<float> values = awkward_values(count, with_extremes);
  std::ranges::transform(values, values.begin(), math::finite_or_zero);
  std::rotate(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(turn % count), values.end());
  return values;
}

// Compares within a relative tolerance. Any two NaNs agree, whatever their signs and payloads.
template <class Float>
bool floats_agree(const CheckBuffers::Bytes& expected, const CheckBuffers::Bytes& actual, Float tolerance) {
  for (std::size_t at = 0; at < expected.size(); at += sizeof(Float)) {
    Float a = 0;
    Float b = 0;
    std::memcpy(&a, &expected[at], sizeof a);
    std::memcpy(&b, &actual[at], sizeof b);
    if (a != b && !(std::isnan(a) && std::isnan(b)) && !(std::abs(a - b) <= tolerance * std::abs(a)))
      return false;
  }
  return true;
}

Contents ste_outputs(const Estimator& estimator, const SteSettings& settings, Count count, Count shift,
                     const Backend& backend) {
  CheckBuffers buffers(backend, shift);
  auto* forward = buffers.add<float>(count);
  auto* gradient = buffers.add<float>(count);
  auto* slopes = buffers.add<float>(count);
  auto* step_gradient = buffers.add<double>(1);
  auto* probe = buffers.add<math::ProbeSums>(1);
  auto* error = buffers.add<math::StepErrorSums>(1);
  const float* values = buffers.add(finite_awkward_values(count, 0, count < kExtremesBelow));
  const float* upstream = buffers.add(finite_awkward_values(count, 5, count < kExtremesBelow));
  const float step = settings.starting_step(0);
  const math::Ste ste = settings.ste(estimator, step);
  GradientKernels& kernels = buffers.queue().gradients();
  kernels.forward_and_backward(ste, {count, values, upstream, forward, gradient, step_gradient});
  kernels.smooth(settings.smoothing(step), values, count, slopes);
  kernels.probe(ste, values, upstream, slopes, count, probe);
  kernels.step_error(ste, values, count, error);
  return buffers.contents();
}

std::string ste_difference(const Estimator& estimator, Count count, Count turn, const Backend& backend) {
  constexpr std::array kNames = {"the forward values", "the gradients",    "the smoothed slopes",
                                 "the step gradients", "the probe's sums", "the squared errors"};
  // With a step that is a power of two, the values that end in .5 fall exactly on ties and on the gates'
  // bounds.
  const SteSettings settings{.bits = std::array{3, 2, 8, 4}[turn % 4],
                             .step = std::array{1.0, 0.5, 0.37, 1e-6, 2.0}[turn % 5]};
  const Contents expected = ste_outputs(estimator, settings, count, turn % 3, reference_backend());
  const Contents actual = ste_outputs(estimator, settings, count, turn % 3, backend);
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if (i < 3 ? expected[i] == actual[i] : floats_agree(expected[i], actual[i], 1e-7)) continue;
    return fmt::format("{} at {} bits on {} values, shifted by {}: {} differ", estimator.name, settings.bits,
                       count, turn % 3, kNames[i]);
  }
  return {};
}

void queue_step(Queue& queue, const AdamRun& run, math::MomentRanges* ranges) {
  const bool is_linear = run.coding.codec == math::StateCodec::linear;
  if (is_linear) queue.adam().find_ranges(run, ranges);
  queue.adam().step(run, ranges);
  if (is_linear) queue.copy(ranges, run.state.scales, sizeof *ranges);
}

// Takes three steps. The scales start at zero, so the initial moments are zero whatever their codes are.
Contents adam_outputs(const Optimizer& optimizer, Count count, Count shift, const Backend& backend) {
  const StateSize size = state_size(optimizer, count);
  const std::vector<float> zeros(2 * count + 4);
  CheckBuffers buffers(backend, shift);
  AdamRun run{.coding = fused_kernel_for(optimizer.codecs_for(count)),
              .parameters = buffers.add(finite_awkward_values(count, 0, false))};
  const Count slot = math::divide_up(run.coding.code_bits(), 8);
  run.state = {
      count, buffers.add(size.m_bytes / slot, slot, zeros.data()),
      buffers.add(size.v_bytes / slot, slot, zeros.data()),
      buffers.add(std::max<Count>(size.overhead_bytes / sizeof(float), 1), sizeof(float), zeros.data())};
  run.lost_v = buffers.add<double>(1);
  auto* ranges = buffers.add<math::MomentRanges>(1);
  const bool is_dynamic = run.coding.codec == math::StateCodec::dynamic;
  const math::AdamState stored{count, buffers.add(count, 1), buffers.add(count, 1),
                               buffers.add<math::Moments>(math::divide_up(count, run.coding.block))};
  for (Count step = 1; step <= 3; ++step) {
    std::vector<float> gradients = awkward_values(count, count < kExtremesBelow);
    for (Count i = 0; i < count; ++i)
      gradients[i] *= std::array{1.0F, -0.03F, 1e-4F, 1e-7F}[(i / 3 + step * i) % 4];
    run.gradients = buffers.add(gradients);
    run.step = AdamSettings{.rate = 0.01, .decay = 0.1}.step(step);
    run.draws = {7, 1, static_cast<std::uint32_t>(step), shift};
    queue_step(buffers.queue(), run, ranges);
  }
  std::vector<float> magnitudes = awkward_values(count, count < kExtremesBelow);
  for (float& value : magnitudes) value = std::abs(value);
  if (is_dynamic)
    buffers.queue().adam().store_dynamic(run.gradients, buffers.add(magnitudes), run.coding, stored);
  return buffers.contents();
}

std::string adam_difference(const Optimizer& optimizer, Count count, Count turn, const Backend& backend) {
  if (optimizer.entry().is_of_torchao)
    count = math::divide_up(count, optimizer.codecs.m.block) * optimizer.codecs.m.block;
  constexpr std::array kNames = {"the parameters", "the first moments",    "the second moments",
                                 "the scales",     "the counts of lost v", "the ranges",
                                 "the stored m",   "the stored v",         "the stored scales"};
  const Contents expected = adam_outputs(optimizer, count, turn % 3, reference_backend());
  const Contents actual = adam_outputs(optimizer, count, turn % 3, backend);
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    const bool holds_floats = i == 0 || (i < 3 && optimizer.is_baseline());
    if (holds_floats ? floats_agree(expected[i], actual[i], 0.0F) : expected[i] == actual[i]) continue;
    return fmt::format("{} on {} values, shifted by {}: {} differ", optimizer.spec, count, turn % 3,
                       kNames[i]);
  }
  return {};
}

template <class Subject, class Difference>
Check check_at_awkward_counts(const std::string& name, const Subject& subject, Count first_turn,
                              Difference difference_of) {
  return {"kernels: " + name, [=](Execution& execution) -> std::string {
            for (Count i = 0; i < kAwkwardCounts.size(); ++i) {
              execution.check_stop();
              std::string difference =
                  difference_of(subject, kAwkwardCounts[i], first_turn + i, execution.backend());
              if (!difference.empty()) return difference;
            }
            return {};
          }};
}

constexpr Count kComparedValues = 12'365;

// Returns the tail's parameters after two steps. An index that overflowed would read the head's ones instead.
std::vector<float> training_tail(Count head, const Backend& backend) {
  const Count count = head + kComparedValues;
  const Optimizer optimizer = parse_optimizer("adam8");
  const StateSize size = state_size(optimizer, count);
  const std::array buffers = {backend.allocate(count * sizeof(float)),
                              backend.allocate(count * sizeof(float)), backend.allocate(size.m_bytes),
                              backend.allocate(size.v_bytes), backend.allocate(size.overhead_bytes)};
  auto* values = static_cast<float*>(buffers[0].data());
  auto* results = static_cast<float*>(buffers[1].data());
  const std::vector<float> ones(std::min(count, Count{1} << 24U), 1);
  const std::vector<float> last = awkward_values(kComparedValues, false);
  std::vector<float> tail(kComparedValues);
  const Buffer sum = backend.allocate(sizeof(double));
  const std::unique_ptr<Queue> queue = backend.make_queue();
  for (const Buffer& buffer : buffers) {
    for (Count at = 0, most = ones.size() * sizeof(float); at < buffer.bytes(); at += most)
      queue->upload(ones.data(), static_cast<std::byte*>(buffer.data()) + at,
                    std::min(most, buffer.bytes() - at));
  }
  queue->upload(last.data(), values + head, last.size() * sizeof(float));
  // The gradient for x overwrites the forward values, and is what Adam then steps the values by.
  queue->gradients().forward_and_backward(
      SteSettings().ste(parse_estimators({"ewgs-paper"}).front(), 1),
      {count, values, values, results, results, static_cast<double*>(sum.data())});
  for (Count step = 1; step <= 2; ++step) {
    queue->adam().step_dynamic({AdamSettings().step(step),
                                fused_kernel_for(optimizer.codecs),
                                {count, buffers[2].data(), buffers[3].data(), buffers[4].data()},
                                values,
                                results});
  }
  queue->download(values + head, tail.data(), tail.size() * sizeof(float));
  queue->finish();
  return tail;
}

}  // namespace

std::vector<Check> training_checks() {
  std::vector<Check> checks;
  static const Estimators with_kernels = parse_estimators({});
  for (const Estimator& estimator : with_kernels)
    checks.push_back(check_at_awkward_counts(estimator.name, estimator, checks.size(), ste_difference));
  std::vector<Optimizer> optimizers = parse_optimizers({});
  for (const char* spec : {"adam8:block=1", "adam8-safe:block=100", "adam8:block=2048",
                           "adam8-safe:block=3000", "adam8-bnb:min=0", "adam8-torchao:min=0",
                           "adam-fp8:min=0", "adam4:min=0", "adam16", "adam8-linear:round=stochastic",
                           "adam8-safe:block=301:round=stochastic", "adam-fp8:block=3:min=0:round=stochastic",
                           "adam4:block=602:min=0:round=stochastic", "adam16:round=stochastic"})
    optimizers.push_back(parse_optimizer(spec));
  for (const Optimizer& optimizer : optimizers)
    checks.push_back(check_at_awkward_counts(optimizer.spec, optimizer, checks.size(), adam_difference));
  // This many values give a GPU more partial sums than a single warp can reduce.
  checks.push_back({"kernels: sums of many warps", [](Execution& execution) {
                      return ste_difference(parse_estimators({"lsq-paper"}).front(), 530'001, 0,
                                            execution.backend());
                    }});
  return checks;
}

Check large_training_check(Count head) {
  return {"estimators and Adam over 2^31 values",
          [head](Execution& execution) -> std::string {
            return training_tail(head, execution.backend()) == training_tail(0, reference_backend())
                       ? ""
                       : "the parameters differ";
          },
          head * 41 / 4};
}

std::string quick_training_check(const Backend& backend) {
  std::string difference = ste_difference(parse_estimators({"lsq-paper"}).front(), 2100, 0, backend);
  for (const Optimizer& optimizer :
       parse_optimizers({"adam32", "adam8-linear", "adam8", "adam8-safe", "adam4:min=0:round=stochastic"})) {
    if (difference.empty()) difference = adam_difference(optimizer, 300, 0, backend);
  }
  return difference;
}

}  // namespace quantscope
