#pragma once

#include <list>
#include <optional>
#include <set>

#include "engine/core/tensor_source.h"
#include "engine/io/output_file.h"

namespace quantscope {

// An output folder that receives a model's config and tokenizer files beside its weights. What it already
// holds is untouched until commit(). If it was new, it is removed again unless commit() is called.
class ExportFolder {
 public:
  // `weights` is the name of the file of weights. Throws if the folder already holds weights, unless they are
  // an earlier export of that name.
  ExportFolder(std::filesystem::path path, const std::string& weights, const Catalog& source, Paths inputs);
  ExportFolder(const ExportFolder&) = delete;
  ExportFolder& operator=(const ExportFolder&) = delete;
  ~ExportFolder();

  // Copies the source's config, tokenizer and licence. The copied config no longer says that the weights are
  // quantized, and names `dtype` if that is given. A `config` that is not empty takes its place.
  void copy_model_files(std::optional<DType> dtype, const std::string& config = {});
  // Returns the settings and tokenizer files in the folder that this export does not replace.
  [[nodiscard]] std::vector<std::string> stale_files() const;
  OutputFile& weights() { return files_.front(); }
  void commit();

 private:
  OutputFile& add(const std::string& name);
  [[noreturn]] void refuse_for(const std::string& name) const;

  std::filesystem::path path_;
  std::filesystem::path model_;
  Paths inputs_;
  std::list<OutputFile> files_;
  std::set<std::string> names_;  // of those files
  bool is_earlier_export_ = false;
  bool is_new_ = false;
};

}  // namespace quantscope
