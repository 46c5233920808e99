#pragma once

#include <stop_token>

#include "engine/calibration/importance.h"

namespace quantscope {

// From an imatrix, our own file, or a dump of activations, matched by name to the catalog's tensors.
// `GLOB=PATH` gives a dump of one tensor to all that match. Throws when it covers none.
SharedImportance load_importance(const std::string& spec, const Catalog& catalog,
                                 const std::stop_token& stop = {});

}  // namespace quantscope
