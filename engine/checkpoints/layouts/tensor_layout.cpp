#include "engine/checkpoints/layouts/tensor_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "engine/core/error.h"
#include "engine/formats/gguf_types.h"
#include "engine/io/gguf/gguf_file.h"
#include "engine/io/json/json_file.h"
#include "engine/io/limits.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

Count rounded_up(Count value, Count step) {
  return math::divide_up(value, step) * step;
}

template <class T>
void append_number(std::string& bytes, T number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

FileLayout after_header(std::string header, std::vector<OutputTensor>& tensors, Count data_bytes) {
  for (OutputTensor& tensor : tensors) tensor.offset += header.size();
  const Count bytes = header.size() + data_bytes;
  return {std::move(header), bytes};
}

}  // namespace

FileLayout lay_out_safetensors(std::vector<OutputTensor>& tensors, const Metadata& metadata) {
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
  // There may be no gaps, so the widest types come first to keep all aligned.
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
  return after_header(header + entries, tensors, end);
}

FileLayout lay_out_gguf(std::vector<OutputTensor>& tensors, const std::filesystem::path& model) {
  constexpr Count kAlignment = 32;
  const auto file = std::make_shared<const InputFile>(model);
  const std::vector<Range> metadata = read_gguf(file).model_metadata;
  std::string header = "GGUF";
  append_number<std::uint32_t>(header, 3);
  append_number<Count>(header, tensors.size());
  append_number<Count>(header, metadata.size());
  for (const Range& entry : metadata) header += file->read_text(entry);
  Count end = 0;
  for (OutputTensor& tensor : tensors) {
    tensor.offset = std::exchange(end, rounded_up(end + tensor.bytes, kAlignment));
    append_number<Count>(header, tensor.name.size());
    header += tensor.name;
    append_number(header, static_cast<std::uint32_t>(tensor.shape.size()));
    std::for_each(tensor.shape.rbegin(), tensor.shape.rend(),
                  [&](Count extent) { append_number(header, extent); });
    append_number(header, gguf_type_named(tensor.type).id);
    append_number(header, tensor.offset);
  }
  header.resize(rounded_up(header.size(), kAlignment));
  return after_header(std::move(header), tensors, end);
}

}  // namespace quantscope
