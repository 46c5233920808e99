// Writes the mean squares of a model's inputs as an importance file.
#pragma once

#include "engine/calibration/input_statistics.h"
#include "engine/io/input_file.h"

namespace quantscope {

struct Calibration {
  const LanguageModel& model;
  const SiteStatistics& inputs;
  std::span<const Token> tokens;
  std::string text_name;
};

// Returns the bytes of our own file. It covers every matrix, but has no sensitivities.
std::string importance_file_bytes(const Calibration& calibration);

// Returns the bytes of llama.cpp's imatrix, as GGUF. Like llama-imatrix, it covers only the layers' matrices.
std::string imatrix_bytes(const Calibration& calibration);

// Recognises a file of either kind, which a new one may replace.
bool is_importance_file(const InputFile& file);

}  // namespace quantscope
