// The optimizer that transformers' Trainer saves beside a model's weights.
#pragma once

#include <filesystem>
#include <vector>

#include "engine/core/notice.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// Adds the folder's optimizer.pt, if it has one, to the shards of its model. The names of its tensors get the
// prefix `optimizer.`. If the file cannot be read, a note says why, and the shards stay as they are.
void add_trainer_optimizer(const std::filesystem::path& folder, std::vector<Shard>& shards, Notices& notes);

}  // namespace quantscope
