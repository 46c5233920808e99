// Finds the parameter that each tensor of optimizer state belongs to.
#pragma once

#include "engine/checkpoints/layouts/checkpoint_layout.h"

namespace quantscope {

// The file in which Trainer saves its optimizer, and what the names of its tensors begin with in a folder.
inline constexpr const char* kTrainerOptimizerFile = "optimizer.pt";
inline constexpr const char* kTrainerOptimizerPrefix = "optimizer.";

// Sets the owner of the optimizer's tensors wherever it is certain. An optimizer usually saves only the
// position of each parameter, which is then matched with the model's parameters by shape and order. State
// from a Trainer's optimizer.pt is renamed optimizer.PARAMETER.FIELD. The tensors must be in the order of
// their files.
void find_state_owners(RawCheckpoint& checkpoint);

}  // namespace quantscope
