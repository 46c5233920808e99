// torchao in safetensors files. The weight MODULE.weight is stored as the arrays MODULE._weight_qdata,
// MODULE._weight_scale and so on, and the header's metadata gives its class and its settings. The arrays may
// lie in different shards, so one layout reads each header, and a second gathers the arrays of the whole
// model.
#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/core/error.h"
#include "engine/io/json/json_file.h"
#include "engine/io/tensor_parts.h"

namespace quantscope {
namespace {

constexpr std::string_view kTorchaoCodes = "_qdata";

// Returns MODULE.weight for MODULE._weight_qdata, and an empty string for any other kind of name.
std::string torchao_weight_name(const std::string& codes) {
  const std::size_t last = codes.rfind('.') + 1;
  if (!codes.ends_with(kTorchaoCodes) || codes[last] != '_' ||
      codes.size() - last <= kTorchaoCodes.size() + 1)
    return "";
  return codes.substr(0, last) + codes.substr(last + 1, codes.size() - last - 1 - kTorchaoCodes.size());
}

TensorParts torchao_settings(const Json& description) {
  TensorParts parts{json_as<std::string>(json_member(description, "_type")).value_or("").substr(0, 100)};
  const Json& settings = json_member(description, "_data");
  for (const char* key : {"block_size", "shape", "is_swizzled_scales", "elem_dtype"}) {
    const Json& member = json_member(settings, key);
    // A dtype, and in some versions a shape, is an object with its value under _data.
    const Json& value = member.is_object() ? json_member(member, "_data") : member;
    if (value.is_string()) parts.texts[key] = value.get<std::string>().substr(0, 100);
    if (value.is_boolean()) parts.numbers[key] = {value.get<bool>() ? 1 : 0};
    if (!value.is_number() && (!value.is_array() || value.size() > limits::kRank)) continue;
    for (const Json& item : value)
      parts.numbers[key].push_back(
          static_cast<std::int64_t>(std::min(json_as<Count>(item).value_or(0), kMaxElements)));
  }
  return parts;
}

void read_torchao_metadata(RawCheckpoint& checkpoint) {
  for (StoredTensor& codes : checkpoint.tensors) {
    const auto found = checkpoint.metadata.find(torchao_weight_name(codes.info.name));
    if (found == checkpoint.metadata.end() || found->first.empty()) continue;
    codes.parts = std::make_shared<const TensorParts>(
        torchao_settings(parse_json_object(found->second, *checkpoint.file)));
  }
}

Shape torchao_shape(const TensorParts& parts, const TensorInfo& codes) {
  if (const auto stated = parts.numbers.find("shape"); stated != parts.numbers.end())
    return {stated->second.begin(), stated->second.end()};
  Shape shape = codes.shape;
  if (!shape.empty() && (parts.type == "NVFP4Tensor" || parts.text("elem_dtype").starts_with("float4")))
    shape.back() *= 2;
  return shape;
}

void gather_torchao_arrays(RawCheckpoint& checkpoint) {
  StoredTensors& tensors = checkpoint.tensors;
  std::map<std::string, StoredTensor*> arrays;
  for (StoredTensor& tensor : tensors) arrays.emplace(tensor.info.name, &tensor);
  std::set<std::string> taken;
  for (StoredTensor& codes : tensors) {
    const std::string name = torchao_weight_name(codes.info.name);
    if (name.empty() || !codes.read || !arrays.contains(codes.info.name) || arrays.contains(name)) continue;
    const bool is_described = codes.parts != nullptr;
    TensorParts parts = is_described ? *codes.parts : TensorParts{"torchao"};
    codes.parts = nullptr;
    const std::string start = codes.info.name.substr(0, codes.info.name.size() - kTorchaoCodes.size() + 1);
    for (auto next = arrays.lower_bound(start); next != arrays.end() && next->first.starts_with(start);
         next = arrays.erase(next)) {
      parts.arrays[next->first.substr(start.size())] = *next->second;
      taken.insert(next->first);
    }
    const Shape shape = torchao_shape(parts, codes.info);
    codes = tensor_of_parts(codes.file, name, shape, std::move(parts));
    if (!is_described) {
      codes.info.remark = "not decoded, as the header lacks torchao's description of it";
      codes.info.has_packed_shape = true;
      codes.parts = nullptr;
    }
  }
  std::erase_if(tensors, [&](const StoredTensor& tensor) { return taken.contains(tensor.info.name); });
  checkpoint.absorbed.merge(taken);
}

bool has_torchao_codes(const RawCheckpoint& checkpoint) {
  return has_name_ending(checkpoint, kTorchaoCodes);
}

}  // namespace

CheckpointLayout torchao_metadata_layout() {
  return {.name = "torchao-metadata",
          .scope = LayoutScope::file,
          .recognizes = has_torchao_codes,
          .decode = read_torchao_metadata};
}

CheckpointLayout torchao_arrays_layout() {
  return {.name = "torchao-arrays", .recognizes = has_torchao_codes, .decode = gather_torchao_arrays};
}

}  // namespace quantscope
