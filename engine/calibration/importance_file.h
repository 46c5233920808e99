#pragma once

#include <map>
#include <stop_token>

#include "engine/calibration/importance.h"

namespace quantscope {

// This key is in the metadata of our own file, with its version.
inline constexpr const char* kImportanceMark = "quantscope_importance";

// The `kind` of a dump of activations.
inline constexpr const char* kActivations = "activations";

// The entries of an importance file under their stored names, before they are matched to a model.
struct ImportanceFile {
  std::string kind;
  std::vector<std::filesystem::path> files;
  std::map<std::string, TensorImportance> entries;
};

// Reads an imatrix or our own importance file. Any other source is taken as a dump of activations. Tensors
// `in_memory` take the place of the file, and are our own kind if they all have its names and shapes.
ImportanceFile read_importance_file(const std::string& path, const std::stop_token& stop,
                                    const TensorSource* in_memory = nullptr);

}  // namespace quantscope
