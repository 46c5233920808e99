// A model whose config ties its output head to its embeddings may still store both. The head is then marked
// as a copy, so that the weight counts once.
#include <algorithm>
#include <vector>

#include "engine/checkpoints/layouts/checkpoint_layout.h"
#include "engine/checkpoints/layouts/code_readers.h"
#include "engine/checkpoints/tensor_names.h"

namespace quantscope {
namespace {

// The config says that the two are one tensor, so a few stretches are enough to tell whether it is right.
bool look_equal(const StoredTensor& a, const StoredTensor& b) {
  constexpr Count kStretches = 8;
  const Count length = std::min<Count>(a.info.elements, 1024);
  std::vector<float> ours(length);
  std::vector<float> theirs(length);
  for (Count i = 0; i <= kStretches; ++i) {
    const Count first = (a.info.elements - length) * i / kStretches;
    float_reader(a)({first, first + length}, ours.data());
    float_reader(b)({first, first + length}, theirs.data());
    if (ours != theirs) return false;
  }
  return true;
}

void mark_tied_heads(RawCheckpoint& checkpoint) {
  const auto is_weight = [](const StoredTensor& tensor) {
    return tensor.info.kind() == TensorKind::weight && tensor.info.has_values();
  };
  StoredTensors& tensors = checkpoint.tensors;
  for (StoredTensor& head : tensors) {
    if (!is_weight(head) || !is_output_head(head.info.name)) continue;
    const auto embedding = std::ranges::find_if(tensors, [&](const StoredTensor& tensor) {
      return is_weight(tensor) && tensor.info.shape == head.info.shape &&
             is_token_embedding(tensor.info.name);
    });
    if (embedding == tensors.end()) continue;
    if (look_equal(head, *embedding)) return mark_as_tied_copy(head.info, embedding->info.name);
    checkpoint.notes.emplace_back("The config ties " + head.info.name +
                                  " to the embeddings, but their values differ, so both count.");
    return;
  }
}

}  // namespace

CheckpointLayout tied_weights_layout() {
  return {.name = "tied-weights",
          .recognizes = [](const RawCheckpoint& checkpoint) { return checkpoint.config.ties_embeddings; },
          .decode = mark_tied_heads};
}

}  // namespace quantscope
