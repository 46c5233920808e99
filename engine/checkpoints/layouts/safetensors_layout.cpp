// Plain safetensors, in which each tensor is stored as its values.
#include "engine/checkpoints/layouts/safetensors_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "engine/checkpoints/model_folder.h"
#include "engine/core/error.h"
#include "engine/io/append_number.h"
#include "engine/io/json/json_file.h"
#include "engine/io/limits.h"

namespace quantscope {
namespace {

// A source of one safetensors file keeps that file's name, because some loaders look for their own, as an
// adapter's does.
std::string restored_file_name(const Catalog& catalog) {
  std::vector<std::string> names;
  for (const std::filesystem::path& file : catalog.files) {
    if (file.extension() == ".safetensors") names.push_back(file.filename().string());
  }
  return names.size() == 1 && names[0] != kPackedFileName && sibling_shards(names[0]).empty()
             ? names[0]
             : kWeightsFileName;
}

std::unique_ptr<Writer> open_safetensors_writer(const ExportTarget& target) {
  auto writer = std::make_unique<Writer>(target.catalog, restored_file_name(target.catalog));
  for (const std::size_t i : target.tensors())
    writer->add_restacked_values(i, target.dtype.value_or(target.catalog.tensors[i].dtype));
  writer->set_header([](std::vector<OutputTensor>& outputs) {
    return lay_out_safetensors(outputs, {{"format", "pt"}, {kExportMark, "1"}});
  });
  return writer;
}

}  // namespace

FileHeader lay_out_safetensors(std::vector<OutputTensor>& tensors, const Metadata& metadata) {
  if (tensors.size() > limits::kTensors)
    throw Error(fmt::format("the export would have more tensors than the limit of {}", limits::kTensors));
  std::vector<OutputTensor*> order;
  std::map<std::string_view, Count> uses = {{"__metadata__", 1}};
  for (OutputTensor& tensor : tensors) {
    if (++uses[tensor.name] > 1)
      throw Error(fmt::format("the export would name two tensors '{}'", tensor.name));
    if (tensor.type == "c32" || tensor.type == "c128")
      throw Error(
          fmt::format("tensor '{}' is of type {}, which safetensors lacks", tensor.name, tensor.type));
    order.push_back(&tensor);
  }
  // Safetensors allows no gaps between tensors, so the widest types come first, which keeps all aligned.
  std::ranges::stable_sort(order, std::greater(), [](const OutputTensor* tensor) {
    return stored_type_named(tensor->type).value_or(StoredType()).size;
  });
  // The names are known to differ, so members are appended without the search that operator[] makes.
  Json::object_t members;
  members.reserve(order.size() + 1);
  Json& stored_metadata = members.emplace_back("__metadata__", Json::object()).second;
  for (const auto& [key, value] : metadata) stored_metadata[key] = json_name(value);
  Count end = 0;
  for (OutputTensor* tensor : order) {
    tensor->offset = std::exchange(end, end + tensor->bytes);
    std::string type = tensor->type;
    std::ranges::transform(type, type.begin(), [](char c) {
      return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    });
    members.emplace_back(
        json_name(tensor->name).get<std::string>(),
        Json{{"dtype", type}, {"shape", tensor->shape}, {"data_offsets", {tensor->offset, end}}});
  }
  std::string entries = Json(std::move(members)).dump();
  entries.resize(rounded_up(entries.size(), sizeof(Count)), ' ');
  if (entries.size() > limits::kHeaderBytes)
    throw Error(
        fmt::format("the export's header would be larger than the limit of {} bytes", limits::kHeaderBytes));
  std::string header;
  append_number<Count>(header, entries.size());
  return {header + entries, end};
}

CheckpointLayout safetensors_layout() {
  return {
      .name = "safetensors",
      .scope = LayoutScope::file,
      .recognizes = [](const RawCheckpoint& checkpoint) { return checkpoint.kind == FileKind::safetensors; },
      .extension = ".safetensors",
      .refuses = refuse_undecoded,
      .open_writer = open_safetensors_writer};
}

}  // namespace quantscope
