#include "engine/analyses/benchmark/workloads.h"

#include "engine/analyses/benchmark/gpu_mirror.h"
#include "engine/analyses/benchmark/model_workloads.h"
#include "engine/analyses/benchmark/training_workloads.h"
#include "engine/backends/host_backend.h"
#include "engine/checkpoints/load_format.h"
#include "engine/checkpoints/synthetic/distributions.h"
#include "engine/quantize/measure.h"
#include "engine/quantize/packing.h"

namespace quantscope {
namespace {

using SharedFormat = std::shared_ptr<const Format>;

// Returns null for the kernels that take no format.
SharedFormat format_of(const Variant& variant) {
  const bool takes_one = variant.kernel == Kernel::quantize || variant.kernel == Kernel::dequantize ||
                         variant.kernel == Kernel::analyze;
  return takes_one ? std::make_shared<const Format>(load_format(variant.spec)) : nullptr;
}

Count packed_bytes(const SharedFormat& format, Count elements) {
  return format ? stored_size(*format, elements, benchmark_shape(elements).back()).total() : 0;
}

// On the processor, a workload makes the same multithreaded streaming call that the commands make.
Workload host_workload(Kernel kernel, const SharedFormat& format, const BenchmarkTensor& tensor,
                       Execution& execution) {
  const TensorView view = tensor.view();
  const Chunking chunking(view, execution.backend());
  const float* values = tensor.values();
  const auto for_each_chunk = [&execution, chunking](auto work) {
    return Workload{[&execution, chunking, work] {
      execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) {
        work(chunking.range(chunk), worker);
        return Execution::Merge();
      });
    }};
  };
  if (kernel == Kernel::read) {
    return for_each_chunk([values](Range range, WorkerQueue& worker) {
      worker.queue().checksum(values + range.begin, range.size(), worker.host_array<std::uint32_t>(1).data());
    });
  }
  if (kernel == Kernel::analyze)
    return {[&execution, view, format] { measure(view, {{*format}}, execution); }};
  const auto packed = std::make_shared<PackedTensor>();
  if (kernel == Kernel::quantize)
    return {[=, &execution] { quantize_into(*packed, view, *format, execution); }};

  const auto out = std::make_shared<Buffer>(allocate_on_host(view.info().bytes));
  if (kernel == Kernel::copy) {
    return for_each_chunk([values, out](Range range, WorkerQueue& worker) {
      worker.queue().copy(values + range.begin, static_cast<float*>(out->data()) + range.begin,
                          range.size() * sizeof(float));
    });
  }
  quantize_into(*packed, view, *format, execution);
  return {[=, &execution] { restore(*packed, DType::f32, out->data(), out->bytes(), execution); }};
}

// On a GPU, a workload makes one kernel call on the whole tensor.
Workload gpu_workload(Kernel kernel, const SharedFormat& format, const BenchmarkTensor& tensor,
                      Execution& execution, WorkerQueue& worker) {
  const TensorView view = tensor.view();
  const Count count = view.size();
  Queue& queue = worker.queue();
  const auto mirror = [&](Count bytes) { return std::make_shared<Mirror>(execution.backend(), bytes); };
  const auto floats = mirror(view.info().bytes);
  floats->fill(tensor.values(), queue);
  const Values values{floats->gpu.data(), DType::f32, count};

  if (format == nullptr) {
    const auto out = mirror(kernel == Kernel::read ? sizeof(std::uint32_t) : values.bytes());
    return with_transfers(queue, {floats}, {out}, [&queue, kernel, values, to = out->gpu.data()] {
      if (kernel == Kernel::copy) queue.copy(values.data, to, values.bytes());
      if (kernel == Kernel::read)
        queue.checksum(static_cast<const float*>(values.data), values.count, static_cast<std::uint32_t*>(to));
    });
  }

  Quantizer quantizer = std::move(prepare_quantizers(view, {{*format}}, execution).front());
  quantizer.long_block_extents.clear();  // the timed kernels must find the extents themselves
  const math::CodingArgs coding = quantizer.decoding_for({{0, count}}, worker);
  worker.finish();
  const Count blocks = math::blocks_in(coding, count);
  const auto absmax = std::make_shared<Buffer>(execution.backend().allocate(blocks * sizeof(float)));
  const auto first_pass = [&queue, values, absmax, format, block = coding.block] {
    if (format->is_double_quantized() || format->has_tensor_scale())
      queue.block_absmax(values, format->has_tensor_scale() ? values.count : block, math::Side::both,
                         static_cast<float*>(absmax->data()));
  };
  if (kernel == Kernel::analyze) {
    const auto rows = mirror(view.rows() * sizeof(math::ErrorSums));
    return with_transfers(queue, {floats}, {rows}, [=, &queue] {
      first_pass();
      queue.measure(values, coding, {view.columns()}, static_cast<math::ErrorSums*>(rows->gpu.data()));
    });
  }

  const auto codes = mirror(math::slot_bytes(coding, count));
  const auto scales = mirror(std::max<Count>(blocks * math::bytes_per_scale(coding), 1));
  auto* gpu_codes = static_cast<std::uint8_t*>(codes->gpu.data());
  Workload packing = with_transfers(queue, {floats}, {codes, scales}, [=, &queue] {
    first_pass();
    queue.quantize(values, coding, gpu_codes, scales->gpu.data());
  });
  if (kernel == Kernel::quantize) return packing;
  packing.run_with_transfer();
  queue.finish();
  return with_transfers(queue, {codes, scales}, {floats}, [=, &queue] {
    queue.restore(gpu_codes, scales->gpu.data(), coding, count, DType::f32, floats->gpu.data());
  });
}

}  // namespace

Shape benchmark_shape(Count elements) {
  for (Count columns = 4096; columns >= 256; --columns) {
    if (elements % columns == 0) return {elements / columns, columns};
  }
  return {1, elements};
}

BenchmarkTensor::BenchmarkTensor(Count elements, std::uint64_t seed, Execution& execution)
    : memory_(allocate_on_host(elements * sizeof(float))),
      source_(memory_.data(), memory_.bytes(), DType::f32, benchmark_shape(elements)) {
  const ValueGenerator generate = make_generator("normal", {}, {seed}, "benchmark");
  const Chunking chunking(elements, Count{1} << 18U);
  execution.run_in_order(chunking.chunks(), [&](Count chunk) {
    generate(chunking.range(chunk), static_cast<float*>(memory_.data()) + chunking.range(chunk).begin);
    return Execution::Merge();
  });
}

Workload make_workload(const Variant& variant, const BenchmarkTensor& tensor, Execution& execution,
                       WorkerQueue& worker) {
  if (variant.kernel == Kernel::decode) return decode_workload(variant.spec, tensor, execution);
  if (variant.kernel == Kernel::matmul) return matmul_workload(tensor, execution, worker);
  if (variant.kernel == Kernel::forward) return forward_workload(tensor, execution);
  if (variant.kernel == Kernel::ste)
    return ste_workload(parse_estimators({variant.spec}).front(), tensor, execution, worker);
  if (variant.kernel == Kernel::adam)
    return adam_workload(parse_optimizer(variant.spec), tensor, execution, worker);
  return execution.backend().shares_host_memory()
             ? host_workload(variant.kernel, format_of(variant), tensor, execution)
             : gpu_workload(variant.kernel, format_of(variant), tensor, execution, worker);
}

bool can_run(const Variant& variant, const Backend& backend) {
  if (variant.kernel == Kernel::decode) return backend.shares_host_memory();
  const SharedFormat format = format_of(variant);
  return !format || can_run(*format, backend);
}

Count bytes_held(const Variant& variant, Count elements) {
  const Count floats = elements * sizeof(float);
  if (variant.kernel == Kernel::ste || variant.kernel == Kernel::forward) return 4 * floats;
  if (variant.kernel == Kernel::adam)
    return 2 * floats + state_size(parse_optimizer(variant.spec), elements).total();
  return 2 * floats + packed_bytes(format_of(variant), elements);
}

Count bytes_moved(const Variant& variant, Count elements) {
  const Kernel kernel = variant.kernel;
  const Count floats = elements * sizeof(float);
  if (kernel == Kernel::ste) return 4 * floats;
  if (kernel == Kernel::adam) return adam_bytes_moved(parse_optimizer(variant.spec), elements);
  const SharedFormat format = format_of(variant);
  if (!format) return kernel == Kernel::read ? floats : 2 * floats;
  const Count packed = packed_bytes(format, elements);
  if (kernel == Kernel::dequantize) return packed + floats;
  const Count passes = format->block_kind() == BlockRule::Kind::tensor || format->is_double_quantized() ||
                               format->has_tensor_scale() || format->has_fitted_levels()
                           ? 2
                           : 1;
  return passes * floats + (kernel == Kernel::quantize ? packed : 0);
}

}  // namespace quantscope
