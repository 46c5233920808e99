// Limits on input files, far above what real models need. A file past one is refused early, before it takes
// much memory.
#pragma once

#include "engine/core/count.h"

namespace quantscope::limits {

constexpr Count kHeaderBytes = 100'000'000;  // of a header, a zip directory or a JSON file, as in safetensors
constexpr Count kWorkspaceBytes = 1'000'000'000;
constexpr Count kNpyHeaderBytes = 1'000'000;
constexpr Count kTensors = 500'000;
constexpr Count kRank = 64;     // axes of a tensor
constexpr Count kNesting = 64;  // levels of JSON or of a pickle
constexpr Count kJsonValues = 1'000'000;
constexpr Count kTensorListValues = 10 * kTensors;  // in the JSON of a plan or a packed export
constexpr Count kPickleValues = 4'000'000;
constexpr Count kPickleInstructions = 20'000'000;
constexpr Count kOnnxEntries = 2'000'000;          // graphs, nodes, and their inputs and attributes
constexpr Count kInflatedBytes = 256'000'000'000;  // of one zip entry or expanded tensor
constexpr Count kTextLineBytes = 64'000'000;
constexpr Count kTextLineSeparators = 5'000'000;

}  // namespace quantscope::limits
