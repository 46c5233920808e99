// Host functions that launch the kernels. Each queues its work on a stream, and throws if a launch fails. All
// arrays must be in the GPU's memory.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <memory>

#include "engine/backends/adam_kernels.h"
#include "engine/backends/gradient_kernels.h"
#include "engine/backends/model_kernels.h"
#include "engine/core/count.h"
#include "engine/core/dtype.h"
#include "engine/math/coding.h"
#include "engine/math/error_sums.h"

namespace quantscope::cuda {

// A CUDA stream, with scratch memory for the kernels that run on it.
class Stream {
 public:
  enum class Use : std::uint8_t { absmax, scales, slots };

  virtual ~Stream() = default;
  [[nodiscard]] virtual cudaStream_t handle() const = 0;
  // Returns GPU memory that stays valid for all work queued before the next request with the same `use`.
  virtual void* scratch(Use use, Count bytes) = 0;
};

// Unless `status` is a success, throws an Error that says what was being done.
void check(cudaError_t status, const char* doing);

// These implement the methods of Queue, which engine/backends/backend.h describes.
void launch_checksum(Stream& stream, const float* values, Count count, std::uint32_t* xor_of_bits);
void launch_absmax(Stream& stream, const Values& values, Count block, math::Side side, float* absmax);
void launch_quantize(Stream& stream, const Values& values, const math::CodingArgs& coding,
                     std::uint8_t* codes, void* scales);
void launch_restore(Stream& stream, const std::uint8_t* codes, const void* scales,
                    const math::CodingArgs& coding, Count count, DType dtype, void* out);
void launch_measure(Stream& stream, const Values& values, const math::CodingArgs& coding, Count columns,
                    Count first_column, math::ErrorSums* rows);

// The stream must outlive the kernels that these return.
std::unique_ptr<GradientKernels> make_gradient_kernels(Stream& stream);
std::unique_ptr<AdamKernels> make_adam_kernels(Stream& stream);
std::unique_ptr<ModelKernels> make_model_kernels(Stream& stream);

}  // namespace quantscope::cuda
