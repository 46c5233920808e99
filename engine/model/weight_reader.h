// Reads a model's weights as its graph needs them: in float32, outputs by inputs, and restored from the
// formats that a recipe gives them.
#pragma once

#include "engine/backends/model_kernels.h"
#include "engine/model/language_model.h"
#include "engine/model/tokenizer/token.h"
#include "engine/quantize/quantizer.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

// A matrix with its memory on a backend.
struct DeviceArray {
  DeviceArray(const Backend& backend, Count rows, Count columns);
  // Refers to memory that it does not own.
  explicit DeviceArray(DeviceMatrix borrowed) : matrix(borrowed) {}

  Buffer buffer;
  DeviceMatrix matrix;
};

// The executions of one run. Weights are always restored on the processor, which has every format. Their
// workers are apart from those that run the layers, so that only a limited number hold large buffers.
class RunExecution {
 public:
  explicit RunExecution(Execution& execution);

  [[nodiscard]] Execution& device() const { return device_; }
  [[nodiscard]] Execution& host() { return host_; }
  // Makes a matrix on the backend, whose values `fill` writes to host memory.
  std::shared_ptr<DeviceArray> make_array(Count rows, Count columns, const std::function<void(float*)>& fill);

 private:
  Execution& device_;
  Execution host_;
};

class WeightReader {
 public:
  // A recipe without weights leaves them as they are. The model must outlive the reader.
  WeightReader(const LanguageModel& model, const Recipe& recipe, const WeightId& weight, Execution& host);
  WeightReader(const WeightReader&) = delete;
  WeightReader& operator=(const WeightReader&) = delete;

  [[nodiscard]] Count rows() const { return rows_.size(); }
  [[nodiscard]] Count columns() const { return columns_; }
  // Writes a range of rows to host memory. The first form shares the work among the execution's threads.
  void read(Range rows, float* out, Execution& host) const;
  void read(Range rows, float* out, WorkerQueue& worker) const;

 private:
  void restore_whole(Execution& host);

  std::optional<TensorView> view_;
  std::optional<Quantizer> quantizer_;
  // If the format's rows are not the graph's, the tensor is restored beforehand, and read across them.
  std::vector<float> whole_;
  std::optional<MemorySource> whole_source_;
  Range rows_;
  Count columns_;
  Count paired_head_rows_ = 0;
  bool adds_one_ = false;
};

// Writes the first layer's input for whole windows of tokens to host memory. `positions` may be null.
void embed_tokens(const LanguageModel& model, const WeightReader& embeddings, const WeightReader* positions,
                  std::span<const Token> tokens, float* out, Execution& host);

}  // namespace quantscope
