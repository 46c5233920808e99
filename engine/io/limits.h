// What no real model comes near. Past one of these a file is refused at once, in little memory.
#pragma once

#include "engine/core/count.h"

namespace quantscope::limits {

constexpr Count kHeaderBytes = 100'000'000;  // as in safetensors' own reader
constexpr Count kWorkspaceBytes = 1'000'000'000;
constexpr Count kNpyHeaderBytes = 1'000'000;
constexpr Count kTensors = 500'000;
constexpr Count kRank = 64;
constexpr Count kNesting = 64;
constexpr Count kJsonValues = 1'000'000;
constexpr Count kTensorListValues = 10 * kTensors;  // in the JSON of our own files
constexpr Count kPickleValues = 4'000'000;
constexpr Count kPickleInstructions = 20'000'000;
constexpr Count kInflatedBytes = 256'000'000'000;
constexpr Count kTextLineBytes = 64'000'000;
constexpr Count kTextLineSeparators = 5'000'000;

}  // namespace quantscope::limits
