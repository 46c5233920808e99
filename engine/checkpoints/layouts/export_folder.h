#pragma once

#include <list>
#include <optional>

#include "engine/core/tensor_source.h"
#include "engine/io/output_file.h"

namespace quantscope {

// In the metadata of the safetensors files that we write.
inline constexpr const char* kExportMark = "quantscope_export";

// A folder that gets a model's config and tokenizer files beside its weights. Until commit(), what it held is
// untouched, and if it is new it goes again.
class ExportFolder {
 public:
  // Throws if it holds weights, unless they are an earlier export of that name.
  ExportFolder(std::filesystem::path path, const std::string& weights, const Catalog& source, Paths inputs);
  ExportFolder(const ExportFolder&) = delete;
  ExportFolder& operator=(const ExportFolder&) = delete;
  ~ExportFolder();

  // The config is told of the type, if there is one, and no longer says that the weights are quantized.
  void copy_model_files(std::optional<DType> dtype);
  OutputFile& weights() { return files_.front(); }
  void commit();

 private:
  OutputFile& add(const std::string& name);
  [[noreturn]] void refuse_for(const std::string& name) const;

  std::filesystem::path path_;
  std::filesystem::path model_;
  Paths inputs_;
  std::list<OutputFile> files_;
  bool is_earlier_export_ = false;
  bool is_new_ = false;
};

}  // namespace quantscope
