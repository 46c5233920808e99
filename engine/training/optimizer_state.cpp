#include "engine/training/optimizer_state.h"

#include <algorithm>

#include "engine/backends/chunking.h"
#include "engine/backends/host_backend.h"
#include "engine/math/moment_draws.h"
#include "engine/math/moment_levels.h"

namespace quantscope {
namespace {

Buffer filled_buffer(Count bytes, std::uint8_t filler, const Backend& backend, Queue& queue) {
  if (bytes == 0) return {};
  Buffer buffer = backend.allocate(bytes);
  if (backend.shares_host_memory()) ask_for_huge_pages(buffer);
  const std::vector<std::uint8_t> part(std::min<Count>(bytes, Count{1} << 20U), filler);
  for (Count at = 0; at < bytes; at += part.size())
    queue.upload(part.data(), static_cast<std::byte*>(buffer.data()) + at,
                 std::min<Count>(part.size(), bytes - at));
  queue.finish();
  return buffer;
}

// The state must be in host memory.
void decode_moments(const math::StateCoding& coding, const math::AdamState& state, math::Moments* out) {
  if (coding.codec == math::StateCodec::floats) {
    for (Count i = 0; i < state.count; ++i)
      out[i] = {static_cast<const float*>(state.m)[i], static_cast<const float*>(state.v)[i]};
  } else if (coding.codec == math::StateCodec::linear) {
    const math::LinearGrids grids = math::linear_grids(*static_cast<const math::MomentRanges*>(state.scales));
    for (Count i = 0; i < state.count; ++i) out[i] = math::decode_linear(grids, math::load_codes(state, i));
  } else {
    math::with_levels_of(coding.codec, [&]<class Levels>(Levels) {
      const Count length = Levels::kHasScales ? coding.block : state.count;
      for (Count begin = 0; begin < state.count; begin += length) {
        const math::Moments scales = Levels::kHasScales
                                         ? static_cast<const math::Moments*>(state.scales)[begin / length]
                                         : math::Moments{1, 1};
        for (Count i = begin; i < std::min(begin + length, state.count); ++i)
          out[i] = Levels::decode(Levels::load(state, i), scales);
      }
    });
  }
}

template <class Levels>
void round_trip_block(const math::StateCoding& coding, const math::MomentDraws& draws,
                      std::span<math::Moments> block) {
  math::Moments absmax = coding.first_absmax();
  for (const math::Moments moments : block) absmax = math::widen_absmax(absmax, moments);
  const math::Moments scales = Levels::scales_for(absmax);
  for (Count i = 0; i < block.size(); ++i)
    block[i] =
        Levels::decode(coding.is_stochastic
                           ? Levels::template encode<true>(coding, block[i], scales, math::draws_at(draws, i))
                           : Levels::template encode<false>(coding, block[i], scales, {}),
                       scales);
}

}  // namespace

OptimizerState::OptimizerState(const Optimizer& optimizer, Count elements, Execution& execution,
                               WorkerQueue& worker, math::MomentDraws draws)
    : execution_(execution),
      worker_(worker),
      elements_(elements),
      coding_(fused_kernel_for(optimizer.codecs_for(elements))),
      draws_(draws) {
  const StateSize size = state_size(optimizer, elements);
  const int zero_m =
      coding_.codec == math::StateCodec::dynamic ? math::dynamic_zero_code(math::Sign::both) : 0;
  m_ = filled_buffer(size.m_bytes, static_cast<std::uint8_t>(zero_m), execution.backend(), worker.queue());
  v_ = filled_buffer(size.v_bytes, 0, execution.backend(), worker.queue());
  scales_ = filled_buffer(size.overhead_bytes, 0, execution.backend(), worker.queue());
}

// A GPU gets the whole tensor in one call. On the CPU, threads share it out in chunks of whole blocks.
template <class Work>
void OptimizerState::for_each_part(const AdamRun& run, const Work& work) {
  const Backend& backend = execution_.backend();
  const Chunking chunking(elements_, math::divide_up(backend.chunk_values(), coding_.block) * coding_.block);
  if (!backend.shares_host_memory() || chunking.chunks() == 1) {
    if (const Execution::Merge merge = work(run, worker_)) merge();
    return;
  }
  execution_.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) {
    return work(part_of(run, chunking.range(chunk)), worker);
  });
}

void OptimizerState::step_parts(const AdamRun& run, const math::MomentRanges* ranges, Count* lost_v) {
  for_each_part(run, [&](AdamRun part, WorkerQueue& worker) -> Execution::Merge {
    const bool counts = lost_v != nullptr && coding_.codec != math::StateCodec::floats;
    double* lost = counts ? worker.host_array<double>(1).data() : nullptr;
    if (counts) part.lost_v = worker.receive(lost, 1);
    worker.queue().adam().step(part, ranges);
    if (!counts) return {};
    worker.finish();
    return [lost_v, count = static_cast<Count>(*lost)] { *lost_v += count; };
  });
}

void OptimizerState::step(const math::AdamStep& step, float* parameters, const float* gradients,
                          Count* lost_v) {
  const WorkerQueue::Scope scope(worker_);
  const AdamRun run{step,       coding_,   {elements_, m_.data(), v_.data(), scales_.data()},
                    parameters, gradients, nullptr,
                    draws_};
  ++draws_.update;
  if (lost_v != nullptr) *lost_v = 0;
  if (coding_.codec != math::StateCodec::linear) {
    step_parts(run, nullptr, lost_v);
    return;
  }
  auto* ranges = worker_.backend_array<math::MomentRanges>(1);
  if (execution_.backend().shares_host_memory()) {
    *ranges = {};
    for_each_part(run, [&](const AdamRun& part, WorkerQueue& worker) -> Execution::Merge {
      math::MomentRanges of_part;
      worker.queue().adam().find_ranges(part, &of_part);
      return [ranges, of_part] { math::merge(*ranges, of_part); };
    });
  } else {
    worker_.queue().adam().find_ranges(run, ranges);
  }
  step_parts(run, ranges, lost_v);
  worker_.queue().copy(ranges, scales_.data(), scales_.bytes());
}

void OptimizerState::step_on_host(const math::AdamStep& step, std::span<float> parameters,
                                  const float* gradients, Count* lost_v) {
  const WorkerQueue::Scope scope(worker_);
  const float* sent = worker_.send(gradients, elements_);
  this->step(step, worker_.exchange(parameters.data(), elements_), sent, lost_v);
  worker_.finish();
}

std::vector<math::Moments> OptimizerState::moments(Range part) const {
  const math::AdamState stored = part_of(coding_, {elements_, m_.data(), v_.data(), scales_.data()}, part);
  const Count code_bytes = math::divide_up(part.size() * coding_.code_bits(), 8);
  const Count scale_bytes = coding_.has_blocks()
                                ? math::divide_up(part.size(), coding_.block) * sizeof(math::Moments)
                                : scales_.bytes();
  const WorkerQueue::Scope scope(worker_);
  const auto fetch = [&](const void* source, Count bytes) -> void* {
    if (bytes == 0) return nullptr;
    void* copy = worker_.host_array<std::byte>(bytes).data();
    worker_.queue().download(source, copy, bytes);
    return copy;
  };
  const math::AdamState on_host{part.size(), fetch(stored.m, code_bytes), fetch(stored.v, code_bytes),
                                fetch(stored.scales, scale_bytes)};
  worker_.finish();
  std::vector<math::Moments> decoded(part.size());
  decode_moments(coding_, on_host, decoded.data());
  return decoded;
}

std::span<const math::Moments> round_trip_moments(const CodecPair& codecs, std::span<const float> m,
                                                  std::span<const float> v, const math::MomentRanges& ranges,
                                                  Count first, WorkerQueue& worker) {
  const math::StateCoding coding = fused_kernel_for(codecs);
  const Count count = m.size();
  const auto restored = worker.host_array<math::Moments>(count);
  // Only the dynamic tables have a kernel for this, so the other codecs run on the processor.
  if (coding.codec != math::StateCodec::dynamic || coding.is_stochastic) {
    for (Count i = 0; i < count; ++i) restored[i] = {m[i], v[i]};
    if (coding.codec == math::StateCodec::linear) {
      const math::LinearGrids grids = math::linear_grids(ranges);
      for (Count i = 0; i < count; ++i)
        restored[i] =
            math::decode_linear(grids, math::encode_linear(coding, grids, restored[i], {.first = first}, i));
    } else if (coding.codec != math::StateCodec::floats) {
      math::with_levels_of(coding.codec, [&]<class Levels>(Levels) {
        const Count length = Levels::kHasScales ? coding.block : count;
        for (Count begin = 0; begin < count; begin += length)
          round_trip_block<Levels>(coding, {.first = first + begin},
                                   restored.subspan(begin, std::min(length, count - begin)));
      });
    }
    return restored;
  }
  const auto codes = worker.host_array<std::uint8_t>(2 * count);
  const auto scales = worker.host_array<math::Moments>(math::divide_up(count, coding.block));
  std::uint8_t* target = worker.receive(codes.data(), codes.size());
  worker.queue().adam().store_dynamic(
      worker.send(m.data(), count), worker.send(v.data(), count), coding,
      {count, target, target + count, worker.receive(scales.data(), scales.size())});
  worker.finish();
  decode_moments(coding, {count, codes.data(), codes.data() + count, scales.data()}, restored.data());
  return restored;
}

}  // namespace quantscope
