#pragma once

#include <list>
#include <optional>

#include "engine/core/tensor_source.h"
#include "engine/io/output_file.h"

namespace quantscope {

// A folder that gets a model's config and tokenizer files beside its weights. Until commit(), what it held is
// untouched, and if it is new it goes again.
class ExportFolder {
 public:
  ExportFolder(std::filesystem::path path, const Catalog& source, Paths inputs);
  ExportFolder(const ExportFolder&) = delete;
  ExportFolder& operator=(const ExportFolder&) = delete;
  ~ExportFolder();

  // The config is told of the type, if there is one, and no longer says that the weights are quantized.
  void copy_model_files(std::optional<DType> dtype);
  OutputFile& add(const std::string& name);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path model_;
  Paths inputs_;
  std::list<OutputFile> files_;
  bool is_new_ = false;
};

}  // namespace quantscope
