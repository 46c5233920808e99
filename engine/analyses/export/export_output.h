// The file or the folder of an export. Nothing is replaced before commit().
#pragma once

#include "engine/analyses/export/model_export.h"
#include "engine/checkpoints/layouts/export_folder.h"

namespace quantscope {

// Returns the files that the export reads, none of which it may replace.
Paths protected_files(const Catalog& catalog, const ExportRequest& request);

// Making one throws if the output could not be written.
class ExportOutput {
 public:
  // `file_name` is that of the weights if they go to a folder, and is otherwise empty.
  ExportOutput(const Catalog& catalog, const ExportRequest& request, const std::string& extension,
               const std::string& file_name);
  // For a request with a runtime.
  explicit ExportOutput(const ExportRequest& request);

  OutputFile& weights() { return folder_ ? folder_->weights() : *file_; }
  [[nodiscard]] const Notices& warnings() const { return warnings_; }
  void commit() { folder_ ? folder_->commit() : file_->commit(); }

 private:
  std::optional<ExportFolder> folder_;
  std::optional<OutputFile> file_;
  Notices warnings_;
};

// Throws if the output of a request with a runtime could not be written. The request may lack its recipe.
inline void check_output(const ExportRequest& request) {
  const ExportOutput untouched(request);
}

}  // namespace quantscope
