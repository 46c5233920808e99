#pragma once

#include <stop_token>

#include "engine/calibration/importance.h"

namespace quantscope {

// Reads an imatrix, our own importance file or a dump of activations, and matches its entries by name to the
// catalog's tensors. The spec is a path, or `GLOB=PATH`, which gives a file's only entry to every tensor that
// matches. Throws if no tensor is covered. Tensors `in_memory` take the place of the file.
SharedImportance load_importance(const std::string& spec, const Catalog& catalog,
                                 const std::stop_token& stop = {}, const TensorSource* in_memory = nullptr);

}  // namespace quantscope
