#include "engine/checkpoints/trainer_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/checkpoints/layouts/optimizer/state_owners.h"
#include "engine/checkpoints/model_folder.h"
#include "engine/core/error.h"
#include "engine/io/readers.h"

namespace quantscope {

void add_trainer_optimizer(const std::filesystem::path& folder, std::vector<Shard>& shards, Notices& notes) {
  const std::filesystem::path path = folder / kTrainerOptimizerFile;
  if (!is_present(path)) return;
  try {
    const auto file = std::make_shared<const InputFile>(path);
    const FileKind kind = detect_kind(*file);
    if (kind != FileKind::zip && kind != FileKind::legacy_torch) file->fail("it is not a PyTorch file");
    Shard state = read_shard(file, kind);
    std::set<std::string_view> names;
    for (const Shard& shard : shards) {
      for (const StoredTensor& tensor : shard.tensors) names.insert(tensor.info.name);
    }
    for (StoredTensor& tensor : state.tensors) {
      TensorInfo& info = tensor.info;
      if (info.is_tied_copy()) info.owner = info.remark = "";
      info.use = TensorKind::optimizer;
      info.name.insert(0, kTrainerOptimizerPrefix);
      if (!names.insert(info.name).second) file->fail(fmt::format("the name '{}' is used twice", info.name));
    }
    check_tensor_count(*file, names.size());
    shards.push_back(std::move(state));
  } catch (const Error& failure) {
    notes.emplace_back(fmt::format("Left out the optimizer's state, because of {}.", failure.what()));
  }
}

}  // namespace quantscope
