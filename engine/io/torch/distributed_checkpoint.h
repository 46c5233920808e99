// A folder that torch.distributed.checkpoint wrote. Its .metadata is a pickle that lists the chunks of each
// tensor, and its .distcp files hold the chunks one after another, each as torch.save would write it.
#pragma once

#include <string_view>

#include "engine/io/stored_tensor.h"

namespace quantscope {

inline constexpr const char* kDistributedMetadataName = ".metadata";
// The module of the class that a .metadata file begins with.
inline constexpr std::string_view kDistributedMetadataModule = "torch.distributed.checkpoint.metadata";

// `metadata` is the .metadata file. Throws if a file that it names is missing or too short.
Shard read_distributed_checkpoint(const SharedFile& metadata);

}  // namespace quantscope
