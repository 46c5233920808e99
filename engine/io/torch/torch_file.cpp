#include "engine/io/torch/torch_file.h"

#include <algorithm>
#include <unordered_map>

#include "engine/io/torch/torch_objects.h"

namespace quantscope {
namespace {

constexpr std::string_view kPickleName = "data.pkl";

[[noreturn]] void fail_without_storage(const InputFile& file, const std::string& key) {
  file.fail("damaged: storage '" + key + "' is missing; download or save it again");
}

}  // namespace

const ZipArchive::Entry* find_torch_pickle(const ZipArchive& archive) {
  const auto found = std::ranges::find_if(archive.entries(), [](const ZipArchive::Entry& entry) {
    return std::string_view(entry.name).substr(entry.name.find('/') + 1) == kPickleName;
  });
  return found != archive.entries().end() ? &*found : nullptr;
}

Shard read_torch_zip(const SharedFile& file, const ZipArchive& archive) {
  const ZipArchive::Entry& main = *find_torch_pickle(archive);
  const std::string folder = main.name.substr(0, main.name.size() - kPickleName.size());
  std::unordered_map<std::string_view, const ZipArchive::Entry*> entries;
  for (const ZipArchive::Entry& entry : archive.entries()) entries[entry.name] = &entry;

  std::string order = "little";
  if (const auto found = entries.find(folder + "byteorder");
      found != entries.end() && found->second->size == 3)
    order = ByteCursor(*file, archive.bytes_of(*found->second), 3, "byteorder").text(3);
  const RangeReader bytes = archive.bytes_of(main);
  ByteCursor cursor(*file, bytes, main.size, main.name);
  std::unordered_map<std::string, TorchStorage> storages;
  const auto storage_of = [&](const std::string& key) -> const TorchStorage& {
    if (const auto known = storages.find(key); known != storages.end()) return known->second;
    const auto found = entries.find(folder + "data/" + key);
    if (found == entries.end()) fail_without_storage(*file, key);
    return storages[key] = {archive.bytes_of(*found->second), found->second->size};
  };
  return collect_torch_tensors({file, Pickle(cursor), bytes, order == "big", storage_of});
}

// A legacy file holds five pickles: a magic number, a version, facts about the system, the objects and the
// storages' keys. Each storage's length and values follow, always little-endian.
Shard read_legacy_torch(const SharedFile& file) {
  ByteCursor cursor(*file, bytes_of_file(file), file->size());
  for (int preamble = 0; preamble < 3; ++preamble) static_cast<void>(Pickle(cursor));
  const Pickle objects(cursor);
  std::unordered_map<std::string, Count> value_sizes;
  for (const Pickle::Value& value : objects.values()) {
    if (value.kind != Pickle::Value::Kind::persistent) continue;
    const StorageReference reference = storage_reference(objects, value);
    value_sizes.emplace(reference.key, reference.type.size);
    check_tensor_count(*file, value_sizes.size());
  }
  const Pickle keys(cursor);
  std::unordered_map<std::string, TorchStorage> storages;
  for (const Pickle::Ref ref : keys[keys.root()].items) {
    const std::string& key = keys[ref].text;
    const auto size = value_sizes.find(key);
    if (size == value_sizes.end() || size->second == 0)
      file->fail("storage '" + key + "' has a type that is not known; save it again with a newer PyTorch");
    const auto length = cursor.next<Count>();
    const Count offset = cursor.position();
    cursor.skip(length, size->second);
    storages[key] = {bytes_of_file(file, offset), length * size->second};
  }
  const auto storage_of = [&](const std::string& key) -> const TorchStorage& {
    if (!storages.contains(key)) fail_without_storage(*file, key);
    return storages[key];
  };
  return collect_torch_tensors({file, objects, bytes_of_file(file), false, storage_of});
}

}  // namespace quantscope
