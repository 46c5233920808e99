// Writes importance files.
#pragma once

#include "engine/calibration/importance.h"
#include "engine/calibration/input_statistics.h"
#include "engine/io/input_file.h"

namespace quantscope {

struct Calibration {
  const LanguageModel& model;
  const SiteStatistics& inputs;
  std::span<const Token> tokens;
  std::string text_name;
};

// Returns the bytes of our own file. The keys are places in the catalog.
std::string importance_file_bytes(const Catalog& catalog,
                                  const std::map<std::size_t, TensorImportance>& tensors);
// The same for tensors that already have the names and the shapes of that file's.
std::string importance_file_bytes(const TensorSource& entries);

// Returns the bytes of llama.cpp's imatrix, as GGUF. Like llama-imatrix, it covers only the layers' matrices.
std::string imatrix_bytes(const Calibration& calibration);

// Recognises a file of either kind, which a new one may replace.
bool is_importance_file(const InputFile& file);

}  // namespace quantscope
