// A runtime is a program or a library that loads quantized models. Each limits what a recipe may do, and has
// a layout of its own. Plans, evaluations and exports all ask this class, so that they agree on what is
// written.
#pragma once

#include "engine/checkpoints/layouts/writer.h"
#include "engine/io/output_guard.h"
#include "engine/model/language_model.h"

namespace quantscope {

inline constexpr const char* kLlamaCpp = "llama.cpp";
inline constexpr const char* kCompressedTensors = "compressed-tensors";
inline constexpr const char* kBitsandbytes = "bitsandbytes";

// Tensors, as places in the catalog.
using TensorGroup = std::vector<std::size_t>;
// The largest magnitude at the input of each tensor, for a static scale of activations.
using InputAbsmax = std::map<std::size_t, float>;

// A runtime as it applies to one model.
class Runtime {
 public:
  virtual ~Runtime() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const LanguageModel& model() const { return *model_; }
  // Returns the first weight that the tensor holds, or null if the model does not use it.
  [[nodiscard]] const WeightId* weight_in(std::size_t tensor) const;
  // Says in what the runtime's model will differ from ours.
  [[nodiscard]] const Notices& warnings() const { return warnings_; }
  // The files that it has read besides the model's own.
  [[nodiscard]] const Paths& files() const { return files_; }

  // Returns the formats among which a plan chooses.
  [[nodiscard]] virtual std::vector<std::string> planned_specs() const = 0;
  // These two return why it cannot load the format at all, or for this tensor. They are empty if it can.
  [[nodiscard]] virtual std::string obstacle(const Format& format) const = 0;
  [[nodiscard]] virtual std::string obstacle(std::size_t tensor, const Format& format) const = 0;
  // Returns whether it leaves the tensor unquantized, unless a plan says otherwise and it can load that.
  [[nodiscard]] virtual bool keeps(std::size_t tensor) const = 0;
  // Returns whether tensors may have different formats.
  [[nodiscard]] virtual bool mixes_formats() const { return true; }
  // Returns the groups of tensors that it joins into one, which must share a format.
  [[nodiscard]] virtual std::vector<TensorGroup> fused_tensors() const { return {}; }
  // Returns the bytes of a tensor that is not quantized, or 0 if the file leaves it out.
  [[nodiscard]] virtual Count kept_bytes(std::size_t tensor) const = 0;

  // Returns a model with the same weights, which computes what the runtime would.
  [[nodiscard]] virtual std::shared_ptr<const LanguageModel> as_run(
      std::shared_ptr<const LanguageModel> quantized) const {
    return quantized;
  }

  // Throws an error that gives the reason unless the runtime has this format.
  void require(const Format& format) const;
  // Throws an error that gives the reason unless the runtime can load the model under this recipe. Returns
  // warnings about a recipe that it loads.
  Notices require(const Recipe& recipe) const;  // NOLINT(modernize-use-nodiscard)
  // Returns the exact size of the file of weights. This and the next two need a recipe that require()
  // accepts.
  [[nodiscard]] Count file_bytes(const Recipe& recipe) const { return open_writer(recipe, {})->file_bytes(); }
  [[nodiscard]] virtual std::unique_ptr<Writer> open_writer(const Recipe& recipe,
                                                            const InputAbsmax& inputs) const = 0;
  [[nodiscard]] bool loads_folder() const { return name_ != kLlamaCpp; }
  // Returns the text of that folder's config.json.
  [[nodiscard]] virtual std::string config(const Recipe& /*recipe*/) const { return {}; }

 protected:
  Runtime(std::string name, std::shared_ptr<const LanguageModel> model);

  [[nodiscard]] const Catalog& catalog() const { return model_->catalog(); }
  // Groups the layers' matrices by layer and by the role that `leader` gives. It may leave a role out.
  [[nodiscard]] std::vector<TensorGroup> group_by(
      const std::function<std::optional<WeightRole>(WeightRole)>& leader) const;
  [[nodiscard]] virtual std::string caution(const Format& /*format*/) const { return {}; }
  [[noreturn]] void refuse(const std::string& reason) const;

  Notices warnings_;
  Paths files_;

 private:
  std::string name_;
  std::shared_ptr<const LanguageModel> model_;
  std::map<std::size_t, WeightId> weights_;
};

const std::vector<std::string>& runtime_names();
// The formats among which a plan for compressed-tensors chooses, if it quantizes no activations.
std::vector<std::string> compressed_tensors_specs();

// Reads no weights. Throws if the runtime cannot run this model, or cannot give its activations that format.
std::shared_ptr<const Runtime> open_runtime(const std::string& name,
                                            std::shared_ptr<const LanguageModel> model,
                                            const std::optional<Format>& activations = {});

// Each of these is defined in a file of its own.
std::shared_ptr<const Runtime> open_llama_cpp(std::shared_ptr<const LanguageModel> model);
std::shared_ptr<const Runtime> open_compressed_tensors(std::shared_ptr<const LanguageModel> model,
                                                       const std::optional<Format>& activations);
std::shared_ptr<const Runtime> open_bitsandbytes(std::shared_ptr<const LanguageModel> model);

}  // namespace quantscope
