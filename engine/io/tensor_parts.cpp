#include "engine/io/tensor_parts.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/tiled_reader.h"

namespace quantscope {

const StoredTensor* TensorParts::array(const std::string& name) const {
  const auto found = arrays.find(name);
  return found != arrays.end() ? &found->second : nullptr;
}

std::optional<std::int64_t> TensorParts::number(const std::string& name) const {
  const auto found = numbers.find(name);
  if (found == numbers.end() || found->second.size() != 1) return std::nullopt;
  return found->second[0];
}

std::string TensorParts::text(const std::string& name) const {
  const auto found = texts.find(name);
  return found != texts.end() ? found->second : "";
}

StoredTensor tensor_of_parts(const SharedFile& file, std::string name, Shape shape, TensorParts parts) {
  StoredTensor tensor = unread_tensor(file, std::move(name), std::move(shape), parts.type,
                                      "stored as " + parts.type + ", which is not decoded");
  for (const auto& [key, array] : parts.arrays)
    tensor.info.bytes = std::min(tensor.info.bytes + array.info.bytes, kMaxElements);
  tensor.parts = std::make_shared<const TensorParts>(std::move(parts));
  return tensor;
}

StoredTensor unread_tensor(const SharedFile& file, std::string name, Shape shape, std::string type,
                           std::string reason) {
  StoredTensor tensor{stored_info(*file, std::move(name), std::move(shape), {std::move(type)}), file};
  mark_undecoded(tensor.info, std::move(reason));
  return tensor;
}

RangeReader row_major_reader(const StoredTensor& tensor) {
  const TensorInfo& info = tensor.info;
  if (info.strides.empty()) return tensor.read;
  std::vector<StridedAxis> axes;
  for (std::size_t i = 0; i < info.shape.size(); ++i) {
    if (info.shape[i] > 1) axes.push_back({info.shape[i], info.strides[i]});
  }
  const Count size = info.has_values() ? size_of(info.dtype) : info.bytes / info.elements;
  return [axes = std::move(axes), size, read = tensor.read](Range values, void* out) {
    read_strided(axes, size, values, read, static_cast<std::byte*>(out));
  };
}

SharedFile open_data_file(const InputFile& owner, const std::string& relative) {
  const std::filesystem::path name(relative);
  if (name.is_absolute() || std::find(name.begin(), name.end(), "..") != name.end() ||
      relative.find('\0') != std::string::npos)
    owner.fail(fmt::format("its data file '{}' lies outside its folder", relative));
  const std::filesystem::path path = owner.path().parent_path() / name;
  if (std::error_code ignored; !std::filesystem::exists(path, ignored))
    owner.fail(fmt::format("its data file '{}' is missing; copy the whole folder", relative));
  return std::make_shared<const InputFile>(path);
}

}  // namespace quantscope
