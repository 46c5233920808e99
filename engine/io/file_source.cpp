#include "engine/io/file_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/text.h"
#include "engine/io/file_kind.h"
#include "engine/io/npy.h"

namespace quantscope {
namespace {

struct Location {
  std::shared_ptr<const InputFile> file;
  Count offset;
};

class FileSource final : public TensorSource {
 public:
  FileSource(Catalog catalog, std::vector<Location> locations)
      : catalog_(std::move(catalog)), locations_(std::move(locations)) {}

  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }

  void read(std::size_t tensor, Range values, void* out) const override {
    const auto& [file, offset] = locations_[tensor];
    const Count size = size_of(catalog_.tensors[tensor].dtype);
    file->read({offset + values.begin * size, offset + values.end * size}, out);
  }

  void check_unchanged(std::size_t tensor) const override { locations_[tensor].file->check_unchanged(); }

 private:
  Catalog catalog_;
  std::vector<Location> locations_;
};

}  // namespace

Shard open_shard(const std::filesystem::path& path) {
  auto file = std::make_shared<const InputFile>(path);
  const FileKind kind = detect_kind(*file);
  if (kind == FileKind::npy) return {file, {read_npy_header(*file)}};
  if (kind != FileKind::safetensors) file->fail("not a safetensors file: it holds JSON text");
  return {file, read_safetensors_header(*file)};
}

std::unique_ptr<TensorSource> make_file_source(std::vector<Shard> shards, Catalog catalog) {
  std::vector<std::pair<StoredTensor*, const Shard*>> order;
  for (Shard& shard : shards) {
    catalog.files.push_back(shard.file->path());
    for (StoredTensor& tensor : shard.tensors) order.emplace_back(&tensor, &shard);
  }
  std::stable_sort(order.begin(), order.end(), [](const auto& a, const auto& b) {
    return natural_less(a.first->info.name, b.first->info.name);
  });

  std::vector<Location> locations;
  for (const auto& [tensor, shard] : order) {
    const std::string& name = tensor->info.name;
    if (!locations.empty() && catalog.tensors.back().name == name) {
      const InputFile& other = *locations.back().file;
      if (&other == shard->file.get()) other.fail(fmt::format("the header names tensor '{}' twice", name));
      shard->file->fail(
          fmt::format("tensor '{}' is also in {}; open one of them", name, other.path().string()));
    }
    catalog.tensors.push_back(std::move(tensor->info));
    locations.push_back({shard->file, tensor->file_offset});
  }
  return std::make_unique<FileSource>(std::move(catalog), std::move(locations));
}

}  // namespace quantscope
