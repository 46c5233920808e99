#include "engine/checkpoints/memory_checkpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "engine/checkpoints/file_source.h"
#include "engine/checkpoints/host_copies.h"
#include "engine/checkpoints/hub_cache.h"
#include "engine/checkpoints/model_folder.h"
#include "engine/checkpoints/presets.h"
#include "engine/core/error.h"
#include "engine/io/tensor_parts.h"
#include "engine/io/torch/shared_views.h"

namespace quantscope {
namespace {

// The engine's own strides cannot be negative, so such a tensor is presented in row-major order.
RangeReader reader_of_reversed(const MemoryTensor& tensor, Count value_size) {
  return [=, shape = tensor.shape, strides = tensor.strides, data = tensor.data](Range values, void* out) {
    const auto size = static_cast<std::int64_t>(value_size);
    auto* to = static_cast<std::byte*>(out);
    for (Count position = values.begin; position < values.end;) {
      const auto* from = static_cast<const std::byte*>(data);
      for (Count axis = shape.size(), rest = position; axis-- > 0; rest /= shape[axis])
        from += static_cast<std::int64_t>(rest % shape[axis]) * strides[axis] * size;
      const Count count = std::min(shape.back() - position % shape.back(), values.end - position);
      for (Count i = 0; i < count; ++i, to += size)
        std::memcpy(to, from + static_cast<std::int64_t>(i) * strides.back() * size, value_size);
      position += count;
    }
  };
}

StoredTensor stored_form(const MemoryTensor& tensor, const SharedFile& file,
                         const std::shared_ptr<HostCopies>& copies) {
  const std::optional<StoredType> type = stored_type_named(tensor.type);
  if (!tensor.unread_because.empty() || !type)
    return unread_tensor(file, tensor.name, tensor.shape, tensor.type,
                         tensor.unread_because.empty() ? "its type is not decoded" : tensor.unread_because);
  StoredTensor stored{stored_info(*file, tensor.name, tensor.shape, *type), file};
  if (tensor.is_optimizer_state) stored.info.use = TensorKind::optimizer;
  if (tensor.copy_to_host) {
    stored.read = [copies, size = type->size, number = copies->add(tensor.copy_to_host, stored.info.bytes)](
                      Range values, void* out) {
      ResidentReader{copies->get(number).get(), size}(values, out);
    };
  } else if (std::ranges::any_of(tensor.strides, [](std::int64_t stride) { return stride < 0; })) {
    stored.read = reader_of_reversed(tensor, type->size);
  } else {
    stored.read = ResidentReader{tensor.data, type->size};
    if (stored.info.elements > 0 && !tensor.strides.empty())
      set_strides(stored.info, {tensor.strides.begin(), tensor.strides.end()});
  }
  return stored;
}

TorchTensors::View view_of(const MemoryTensor& tensor, const TensorInfo& info) {
  if (tensor.data == nullptr || info.elements == 0) return {};
  TorchTensors::View view = {reinterpret_cast<std::uintptr_t>(tensor.data), 0, info.elements,
                             std::hash<std::string>()(tensor.type)};
  view.insert(view.end(), tensor.shape.begin(), tensor.shape.end());
  view.insert(view.end(), tensor.strides.begin(), tensor.strides.end());
  return view;
}

// A folder's files describe the model only if its sizes have not been changed since it was loaded.
void link_origin(const std::string& origin, const ModelConfig& config, Catalog& catalog) {
  std::filesystem::path folder = origin;
  if (!is_present(folder / "config.json") && std::ranges::count(origin, '/') == 1) {
    try {
      folder = place_in_cache(origin);
    } catch (const Error&) {
      return;  // It is the path of a folder that is gone.
    }
  }
  if (folder.empty() || !is_present(folder / "config.json")) return;
  Catalog of_folder;
  for (const auto& [key, value] : config_beside(folder, of_folder).settings) {
    const auto own = config.settings.find(key);
    const auto* saved = std::get_if<std::int64_t>(&value);
    const auto* live = own != config.settings.end() ? std::get_if<std::int64_t>(&own->second) : nullptr;
    if (saved != nullptr && live != nullptr && *saved != *live && !key.ends_with("token_id"))
      return void(catalog.notes.emplace_back(
          fmt::format("Its {} is not that of {}, so the files there are not used.", key, origin)));
  }
  catalog.folder = std::filesystem::absolute(folder) / ".";
}

}  // namespace

std::unique_ptr<TensorSource> open_memory(const MemoryModel& model) {
  const auto file = std::make_shared<const InputFile>(InputFile::InMemory{model.label});
  const auto copies = std::make_shared<HostCopies>();
  check_tensor_count(*file, model.tensors.size());
  Shard shard{file};
  std::vector<TorchTensors::View> views;
  views.reserve(model.tensors.size());
  for (const MemoryTensor& tensor : model.tensors)
    views.push_back(view_of(tensor, shard.tensors.emplace_back(stored_form(tensor, file, copies)).info));
  mark_tied_copies(shard, views);
  std::vector<Shard> shards;
  shards.push_back(decode_shard(std::move(shard), FileKind::zip));

  const ModelConfig config = model.config.empty() ? ModelConfig() : parse_model_config(model.config, *file);
  Catalog catalog{
      .label = model.label, .preset = preset_for(config, shards), .ties_embeddings = config.ties_embeddings};
  if (!model.origin.empty()) link_origin(model.origin, config, catalog);
  catalog.is_folder = !catalog.folder.empty();
  return make_file_source(std::move(shards), std::move(catalog), config);
}

}  // namespace quantscope
