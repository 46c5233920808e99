#include "engine/quantize/restored_stream.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>
#include <numeric>
#include <utility>

#include "engine/backends/cpu/vector_kernels.h"
#include "engine/backends/host_backend.h"
#include "engine/core/tiled_reader.h"
#include "engine/quantize/round_trip.h"

namespace quantscope {
namespace {

constexpr Count kBandValues = Count{1} << 22U;

// Unlike math::from_float(), this keeps NaN and infinity.
template <class T>
T narrowed(float value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    if (std::isfinite(value)) return math::from_float<T>(value);
    constexpr bool kIsHalf = std::is_same_v<T, math::Half>;
    const unsigned magnitude =
        std::isnan(value) ? (kIsHalf ? 0x7E00U : 0x7FC0U) : (kIsHalf ? 0x7C00U : 0x7F80U);
    return {static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? 0x8000U : 0U))};
  }
}

// Takes values in the order of the view, and writes them in the order of the tensor's own shape. That shape
// is [before, rows, after], so a band of rows becomes one stretch of the output for each index of `before`.
template <class T>
class BandWriter {
 public:
  BandWriter(const TensorView& view, const ValueSink& sink)
      : sink_(sink.bytes), rows_(view.rows()), columns_(view.columns()) {
    const Shape& shape = view.info().shape;
    if (sink.first_axis != view.axis())
      before_ = std::accumulate(shape.begin(), shape.begin() + view.axis(), Count{1}, std::multiplies());
    after_ = columns_ / before_;
    if (before_ > 1) band_.reserve(std::min(view.size(), kBandValues));
  }

  void append(const std::vector<T>& values) {
    if (before_ == 1) return write(std::exchange(first_, first_ + values.size()), values);
    for (std::span<const T> rest = values; !rest.empty();) {
      const std::span<const T> part = rest.first(std::min(rest.size(), kBandValues - band_.size()));
      band_.insert(band_.end(), part.begin(), part.end());
      rest = rest.subspan(part.size());
      if (band_.size() == kBandValues) flush();
    }
  }

  void flush() {
    for (Count index = 0; !band_.empty() && index < before_; ++index) write_stretch(index);
    first_ += band_.size();
    band_.clear();
  }

 private:
  // Returns how many values with this index of `before` precede this position of the view.
  [[nodiscard]] Count passed(Count position, Count index) const {
    return position / columns_ * after_ +
           std::clamp(position % columns_, index * after_, (index + 1) * after_) - index * after_;
  }

  void write_stretch(Count index) {
    const Range stretch{passed(first_, index), passed(first_ + band_.size(), index)};
    gathered_.resize(stretch.size());
    Count within = stretch.begin % after_;
    Count position = stretch.begin / after_ * columns_ + index * after_ + within - first_;
    for (T& value : gathered_) {
      value = band_[position++];
      if (++within < after_) continue;
      within = 0;
      position += columns_ - after_;
    }
    write(index * rows_ * after_ + stretch.begin, gathered_);
  }

  void write(Count first, const std::vector<T>& values) const { send(sink_, first * sizeof(T), values); }

  const ByteSink& sink_;
  Count rows_;
  Count columns_;
  Count before_ = 1;
  Count after_ = 1;
  Count first_ = 0;
  std::vector<T> band_;
  std::vector<T> gathered_;
};

// A pool of buffers. The allocator holds on to what each thread frees, so the first buffers are made on the
// caller's thread, and all are reused.
template <class T>
class SpareBuffers {
 public:
  explicit SpareBuffers(Count size) : spare_(2) {
    for (std::vector<T>& buffer : spare_) buffer.reserve(size);
  }

  std::vector<T> take(Count size) {
    const std::scoped_lock lock(mutex_);
    if (spare_.empty()) spare_.emplace_back();
    std::vector<T> buffer = std::move(spare_.back());
    spare_.pop_back();
    buffer.resize(size);
    return buffer;
  }
  void give_back(std::vector<T> buffer) {
    const std::scoped_lock lock(mutex_);
    spare_.push_back(std::move(buffer));
  }

 private:
  std::mutex mutex_;
  std::vector<std::vector<T>> spare_;
};

template <class T>
WrittenOddities write_as(const TensorView& view, const Format* format, const Quantizer* quantizer,
                         const ValueSink& sink, Execution& execution) {
  constexpr float kOverflowsHalf = 65520;
  BandWriter<T> writer(view, sink);
  // A chunk reaches to the end of its last block.
  SpareBuffers<T> buffers(std::min(view.size(), 2 * Chunking(view, execution.backend()).length()));
  WrittenOddities total;
  stream_round_trip(view, quantizer, execution, [&](const RoundTrip& trip) -> Execution::Merge {
    std::vector<T> values = buffers.take(trip.original.size());
    WrittenOddities found{.underflows =
                              format != nullptr ? count_underflows(trip, *format, quantizer->blocks) : 0};
    for (Count i = 0; i < values.size(); ++i) {
      const bool is_finite = std::isfinite(trip.original[i]);
      const float value = quantizer != nullptr && is_finite ? trip.restored[i] : trip.original[i];
      values[i] = narrowed<T>(value);
      found.nonfinite += quantizer != nullptr && !is_finite ? 1 : 0;
      found.saturated +=
          std::is_same_v<T, math::Half> && is_finite && std::abs(value) >= kOverflowsHalf ? 1 : 0;
    }
    return [&, found, values = std::move(values)]() mutable {
      writer.append(values);
      buffers.give_back(std::move(values));
      total = {total.nonfinite + found.nonfinite, total.saturated + found.saturated,
               total.underflows + found.underflows};
    };
  });
  writer.flush();
  return total;
}

// `out` gets the type of the values. The backend must share the host's memory.
void restore_run(const TensorView& view, const Quantizer& quantizer, const Run& run, const Values& values,
                 void* out, WorkerQueue& worker) {
  const WorkerQueue::Scope scope(worker);
  if (quantizer.rotated) {
    float* restored = worker.host_array<float>(values.count).data();
    restore_positions(view, &quantizer, run.positions, restored, worker);
    return cpu::widest_kernels().narrow(restored, values.count, values.dtype, out);
  }
  const math::CodingArgs coding = quantizer.coding_for(run, values, worker);
  auto* codes = worker.backend_array<std::uint8_t>(kernel_code_bytes(coding, values.count));
  auto* scales = worker.backend_array<std::uint8_t>(math::divide_up(values.count, coding.block) *
                                                    math::bytes_per_scale(coding));
  worker.queue().quantize(values, coding, codes, scales);
  worker.queue().restore(codes, scales, coding, values.count, values.dtype, out);
  worker.finish();
}

void copy_nonfinite(const Values& values, void* out) {
  visit_dtype(values.dtype, [&]<class T>(T) {
    const auto* given = static_cast<const T*>(values.data);
    for (Count i = 0; i < values.count; ++i) {
      if (!std::isfinite(math::to_float(given[i]))) static_cast<T*>(out)[i] = given[i];
    }
  });
}

}  // namespace

WrittenOddities stream_restored(const TensorView& view, const Format* format, const ValueSink& sink,
                                Execution& execution) {
  const std::vector<Quantizer> quantizers =
      format != nullptr ? prepare_quantizers(view, {{*format}}, execution) : std::vector<Quantizer>();
  return visit_dtype(sink.dtype, [&]<class T>(T) {
    return write_as<T>(view, format, quantizers.empty() ? nullptr : quantizers.data(), sink, execution);
  });
}

void restore_into(const TensorView& view, const Format& format, void* out, Execution& execution) {
  if (view.size() == 0) return;
  const Quantizer quantizer = prepare_quantizers(view, {{format}}, execution).front();
  const DType dtype = view.info().dtype;
  ask_for_huge_pages({out, view.size() * size_of(dtype), [](void*) {}});
  const Chunking chunking(view, execution.backend());
  // Two threads that first touch the same huge page would both clear it, so each takes a long stretch.
  const Chunking stretches(
      chunking.chunks(),
      std::clamp<Count>(chunking.chunks() / (4 * static_cast<Count>(execution.threads())), 1, 64));
  execution.run_on_workers(stretches.chunks(), [&](Count stretch, WorkerQueue& worker) {
    for (auto [chunk, end] = stretches.range(stretch); chunk < end; ++chunk) {
      const WorkerQueue::Scope scope(worker);
      const Range window = chunking.range(chunk, quantizer.blocks);
      if (window.empty()) continue;
      const Values all = worker.read(view, window, execution.stop_token());
      for (const Run& run : chunking.runs(chunk, quantizer.blocks)) {
        const Values values = all.slice(run.positions.begin - window.begin, run.positions.size());
        void* own = static_cast<std::byte*>(out) + run.positions.begin * size_of(dtype);
        restore_run(view, quantizer, run, values, own, worker);
        if (!std::isfinite(cpu::widest_kernels().largest_magnitude(values))) copy_nonfinite(values, own);
      }
    }
    return Execution::Merge();
  });
}

void stream_unchanged(const TensorSource& source, std::size_t tensor, const ByteSink& sink,
                      Execution& execution) {
  const TensorInfo& info = source.catalog().tensors[tensor];
  const Count value_size = info.has_values() ? size_of(info.dtype) : info.bytes / info.elements;
  std::vector<StridedAxis> axes;
  axes.reserve(info.strides.size());
  for (std::size_t i = 0; i < info.strides.size(); ++i) axes.push_back({info.shape[i], info.strides[i]});
  const auto read = [&](Range stored, std::byte* out) { source.read(tensor, stored, out); };
  std::vector<std::byte> band(std::min(kBandValues, info.elements) * value_size);
  for (Count first = 0; first < info.elements; first += kBandValues) {
    execution.check_stop();
    const Range part{first, std::min(first + kBandValues, info.elements)};
    if (axes.empty()) {
      read(part, band.data());
    } else {
      read_strided(axes, value_size, part, read, band.data());
    }
    send(sink, first * value_size, std::span(band).first(part.size() * value_size));
    execution.advance(part.size());
  }
  source.check_unchanged(tensor);
}

}  // namespace quantscope
