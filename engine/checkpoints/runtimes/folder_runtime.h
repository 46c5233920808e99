// What the runtimes share that `transformers` loads: a folder with model.safetensors, and a config.json that
// says how its linear layers are quantized.
#pragma once

#include "engine/checkpoints/runtimes/runtime.h"
#include "engine/formats/packed_tensor.h"
#include "engine/io/json/json_file.h"

namespace quantscope {

class FolderRuntime : public Runtime {
 public:
  [[nodiscard]] bool keeps(std::size_t tensor) const final { return !reason_to_keep(tensor).empty(); }
  [[nodiscard]] Count kept_bytes(std::size_t tensor) const final;
  [[nodiscard]] std::unique_ptr<Writer> open_writer(const Recipe& recipe,
                                                    const InputAbsmax& inputs) const final;
  [[nodiscard]] std::string config(const Recipe& recipe) const final;

 protected:
  FolderRuntime(std::string name, std::shared_ptr<const LanguageModel> model);

  // One matrix that is to be quantized.
  struct QuantizedLayer {
    std::string module;  // its name without `.weight`
    const Format& format;
    Count rows;
    Count columns;
    float input_absmax;
  };

  // Returns why the tensor is no layer that the runtime quantizes, or an empty string.
  [[nodiscard]] virtual std::string reason_to_keep(std::size_t tensor) const;
  // Adds the layer's arrays to the file, and returns the sink that fills them.
  virtual PackedSink add_layer(const QuantizedLayer& layer, Writer& writer) const = 0;
  [[nodiscard]] virtual Json quantization_config(const Recipe& recipe) const = 0;

  // Returns the type in which the runtime must compute.
  [[nodiscard]] virtual DType compute_type(const Recipe& /*recipe*/) const { return kept_type(); }

  // Returns the type of all weights that are not quantized, which is that of the embedding. A model of mixed
  // types does not run.
  [[nodiscard]] DType kept_type() const;
  // Returns a tensor's module, as `transformers` names it in a model with an output layer.
  [[nodiscard]] std::string module_of(std::size_t tensor) const;
  // Returns the output layer, and the modules of the layers' matrices that the recipe leaves unquantized.
  [[nodiscard]] std::vector<std::string> kept_modules(const Recipe& recipe) const;
};

std::string torch_type(DType dtype);

// Returns a sink that gathers an array of this size in `bytes`, for a layout that must see it whole.
ByteSink gathering_sink(std::shared_ptr<std::string> bytes, Count size);

}  // namespace quantscope
