// Optimizer state, which never counts as weights. The reader of PyTorch files has already marked what lies
// within an optimizer's state_dict. In other files it is recognised by its names.
#include <algorithm>
#include <array>
#include <set>

#include "engine/checkpoints/layouts/optimizer/compressed_state.h"
#include "engine/checkpoints/layouts/optimizer/state_names.h"
#include "engine/checkpoints/layouts/optimizer/state_owners.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// No model gives these names to its weights.
constexpr auto kCertainStateFields =
    std::to_array<std::string_view>({"exp_avg", "exp_avg_sq", "max_exp_avg_sq", "momentum_buffer",
                                     "square_avg", "exp_avg_sq_row", "exp_avg_sq_col", "exp_inf", "qmap1"});
// These are state only beside one of the above.
constexpr auto kFurtherStateFields =
    std::to_array<std::string_view>({"step", "RMS", "mu_product", "grad_avg", "acc_delta", "state1", "state2",
                                     "qmap2", "absmax1", "absmax2"});
// What a training script saves beside the model and the optimizer.
constexpr auto kTrainingRecords = std::to_array<std::string_view>(
    {"rng", "random_state", "scheduler", "lr_scheduler", "grad_scaler", "callbacks", "loops"});

bool proves_optimizer_state(const StoredTensor& tensor) {
  const std::string_view name = tensor.info.name;
  const std::string_view field = name.substr(name.rfind('.') + 1);
  return tensor.info.use == TensorKind::optimizer || std::ranges::count(kCertainStateFields, field) > 0 ||
         (field == "step" && (name.starts_with("state.") || name.find(".state.") != std::string_view::npos) &&
          name.find("optim") != std::string_view::npos);
}

void mark_state_by_name(StoredTensors& tensors) {
  std::set<std::string> entries;
  for (const StoredTensor& tensor : tensors) {
    if (proves_optimizer_state(tensor)) entries.insert(split_state_name(tensor.info.name).entry);
  }
  for (StoredTensor& tensor : tensors) {
    TensorInfo& info = tensor.info;
    const auto [entry, field] = split_state_name(info.name);
    const bool is_within_state = ('.' + entry).find(".state.") != std::string::npos;
    const bool is_beside_state =
        entries.contains(entry) && (is_within_state || std::ranges::count(kFurtherStateFields, field) > 0);
    if (!proves_optimizer_state(tensor) && info.name.find("param_groups.") == std::string::npos &&
        !is_beside_state)
      continue;
    if (info.is_tied_copy()) {
      info.owner.clear();
      info.remark.clear();
    }
    info.use = TensorKind::optimizer;
  }
}

// A model that lies under a key of its own has no weights outside it, so a lone number there is a loss or the
// like.
void mark_training_records(StoredTensors& tensors) {
  const bool has_outer_matrix = std::ranges::any_of(tensors, [](const StoredTensor& tensor) {
    return tensor.info.is_parameter() && !tensor.info.shape.empty() &&
           std::ranges::count(tensor.info.name, '.') < 2;
  });
  for (StoredTensor& tensor : tensors) {
    TensorInfo& info = tensor.info;
    const std::string key = info.name.substr(0, info.name.find('.'));
    const bool is_record =
        std::ranges::any_of(kTrainingRecords, [&](std::string_view start) { return key.starts_with(start); });
    if (info.is_parameter() && (is_record || (key == info.name && info.shape.empty() && !has_outer_matrix)))
      mark_as_buffer(info, "a record of the training run");
  }
}

void note_compressed_state(RawCheckpoint& checkpoint) {
  std::set<std::string> types;
  Count quantized = 0;
  Count factored = 0;
  for (const StoredTensor& tensor : checkpoint.tensors) {
    const TensorInfo& info = tensor.info;
    if (info.use != TensorKind::optimizer || !info.has_values() || dtype_named(info.stored_type) ||
        info.stored_type.starts_with("sparse"))
      continue;
    ++(info.stored_type == kFactoredType ? factored : quantized);
    if (info.stored_type != kFactoredType) types.insert(info.stored_type);
  }
  if (quantized > 0)
    checkpoint.notes.emplace_back(
        NoticeKind::caveat,
        "The optimizer's state is already quantized in " + counted(quantized, "tensor") + " (" +
            some_of({types.begin(), types.end()}) +
            "). It is decoded, and any error measured on it comes on top of that quantization's own.");
  if (factored > 0)
    checkpoint.notes.emplace_back(
        "Adafactor keeps only a factor for each row and each column, from which v is rebuilt in " +
        counted(factored, "tensor") + ".");
}

void decode_optimizer_state(RawCheckpoint& checkpoint) {
  mark_state_by_name(checkpoint.tensors);
  mark_training_records(checkpoint.tensors);
  decode_compressed_state(checkpoint);
  note_compressed_state(checkpoint);
  find_state_owners(checkpoint);
}

}  // namespace

CheckpointLayout optimizer_layout() {
  return {.name = "optimizer",
          .recognizes =
              [](const RawCheckpoint& checkpoint) {
                return std::ranges::any_of(checkpoint.tensors, proves_optimizer_state);
              },
          .decode = decode_optimizer_state};
}

}  // namespace quantscope
