#include "engine/checkpoints/file_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "engine/checkpoints/layouts/checkpoint_layout.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

struct Location {
  SharedFile file;
  RangeReader read;
};

class FileSource final : public TensorSource {
 public:
  FileSource(Catalog catalog, std::vector<Location> locations)
      : catalog_(std::move(catalog)), locations_(std::move(locations)) {}

  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }
  void read(std::size_t tensor, Range values, void* out) const override {
    locations_[tensor].read(values, out);
  }
  [[nodiscard]] const void* resident(std::size_t tensor) const override {
    const auto* reader = locations_[tensor].read.target<ResidentReader>();
    const bool is_usable = reader != nullptr &&
                           reader->value_size == size_of(catalog_.tensors[tensor].dtype) &&
                           reinterpret_cast<std::uintptr_t>(reader->data) % reader->value_size == 0;
    return is_usable ? reader->data : nullptr;
  }
  void check_unchanged(std::size_t tensor) const override { locations_[tensor].file->check_unchanged(); }

 private:
  Catalog catalog_;
  std::vector<Location> locations_;
};

}  // namespace

void ResidentReader::operator()(Range values, void* out) const {
  if (!values.empty())
    std::memcpy(out, static_cast<const std::byte*>(data) + values.begin * value_size,
                values.size() * value_size);
}

Shard decode_shard(Shard shard, FileKind kind) {
  RawCheckpoint raw{std::move(shard.tensors), std::move(shard.notes), shard.file, kind,
                    std::move(shard.metadata)};
  decode_layouts(raw, LayoutScope::file);
  return {shard.file, std::move(raw.tensors),      std::move(raw.notes),
          {},         std::move(shard.data_files), std::move(raw.absorbed)};
}

std::unique_ptr<TensorSource> make_file_source(std::vector<Shard> shards, Catalog catalog,
                                               const ModelConfig& config) {
  RawCheckpoint raw{.config = config};
  if (!catalog.is_gguf) catalog.settings = config.settings;
  StoredTensors& tensors = raw.tensors;
  for (Shard& shard : shards) {
    if (!shard.file->is_in_memory()) catalog.files.push_back(shard.file->path());
    catalog.files.insert(catalog.files.end(), shard.data_files.begin(), shard.data_files.end());
    append(raw.notes, shard.notes);
    catalog.absorbed.merge(shard.absorbed);
    std::ranges::move(std::exchange(shard.tensors, {}), std::back_inserter(tensors));
    check_tensor_count(*shard.file, tensors.size());
  }
  decode_layouts(raw, LayoutScope::model);
  append(catalog.notes, raw.notes);
  catalog.absorbed.merge(raw.absorbed);
  if (!config.quantization.is_known())
    catalog.notes.emplace_back(
        fmt::format("The config's quant_method, '{}', is not known, so no weight that it packed is decoded.",
                    config.quantization.method()));

  std::vector<std::size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, natural_less,
                           [&](std::size_t i) -> std::string_view { return tensors[i].info.name; });
  std::vector<Location> locations;
  for (const std::size_t i : order) {
    TensorInfo& info = tensors[i].info;
    SharedFile& file = tensors[i].file;
    if (!locations.empty() && catalog.tensors.back().name == info.name) {
      const InputFile& other = *locations.back().file;
      if (&other == file.get()) other.fail(fmt::format("the header names tensor '{}' twice", info.name));
      file->fail(
          fmt::format("tensor '{}' is also in {}; open one of them", info.name, other.path().string()));
    }
    catalog.tensors.push_back(std::move(info));
    locations.push_back({std::move(file), std::move(tensors[i].read)});
  }
  if (catalog.tensors.empty()) catalog.notes.emplace_back(NoticeKind::incomplete, "It holds no tensors.");
  return std::make_unique<FileSource>(std::move(catalog), std::move(locations));
}

}  // namespace quantscope
