#pragma once

#include <map>
#include <stop_token>

#include "engine/calibration/importance.h"

namespace quantscope {

inline constexpr const char* kActivations = "activations";

// As it is stored, before it is matched to a model.
struct ImportanceFile {
  std::string kind;
  std::vector<std::filesystem::path> files;
  std::map<std::string, TensorImportance> entries;
};

// An imatrix, our own file, or else a dump of activations.
ImportanceFile read_importance_file(const std::string& path, const std::stop_token& stop);

}  // namespace quantscope
