#include "engine/io/safetensors/safetensors_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "engine/core/text.h"
#include "engine/io/json/json_file.h"

namespace quantscope {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors data is little-endian");

constexpr Count kLengthBytes = 8;

struct HeaderEntry {
  std::string name;
  std::optional<std::string> dtype;
  std::optional<Shape> shape;
  std::optional<Shape> offsets;
};

// Handles the parser's events instead of building a tree, so that repeated names are seen and a large header
// takes little memory.
class HeaderParser final : public nlohmann::json_sax<Json> {
 public:
  explicit HeaderParser(const InputFile& file) : file_(file) {}

  std::vector<HeaderEntry> entries;
  Metadata metadata;

  bool key(std::string& text) override {
    if (depth_ == 1) {
      in_metadata_ = text == "__metadata__";
      if (!in_metadata_) entries.push_back({.name = text});
      check_tensor_count(file_, entries.size());
      field_.clear();
    }
    if (depth_ == 2) field_ = text;
    return true;
  }
  bool start_object(std::size_t /*size*/) override {
    if (depth_ != 1) other_value();
    return descend();
  }
  bool start_array(std::size_t /*size*/) override {
    if (depth_ == 2 && list() != nullptr) {
      list()->emplace();
    } else {
      other_value();
    }
    return descend();
  }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }
  bool number_unsigned(std::uint64_t value) override {
    std::optional<Shape>* numbers = list();
    if (depth_ != 3 || numbers == nullptr || !numbers->has_value()) return other_value();
    if ((*numbers)->size() == limits::kRank)
      reject(fmt::format("its {} has over {} entries", field_, limits::kRank));
    (*numbers)->push_back(value);
    return true;
  }
  bool string(std::string& text) override {
    constexpr std::size_t kMostOwnKeys = 16;
    if (depth_ == 2 && in_metadata_ && field_.starts_with("quantscope_") && metadata.size() < kMostOwnKeys)
      metadata[field_] = text;
    if (depth_ == 2 && in_metadata_ && text.find(kTorchaoArraysKey) != std::string::npos &&
        metadata.size() < limits::kTensors)
      metadata[field_] = text;
    if (depth_ != 2 || in_metadata_ || field_ != "dtype") return other_value();
    entries.back().dtype = text;
    return true;
  }
  bool null() override { return other_value(); }
  bool boolean(bool /*value*/) override { return other_value(); }
  bool number_integer(std::int64_t /*value*/) override { return other_value(); }
  bool number_float(double value, const std::string& text) override {
    if (list() != nullptr && value >= 0x1p64) reject(fmt::format("{} in its {} overflows", text, field_));
    return other_value();
  }
  bool binary(binary_t& /*value*/) override { return other_value(); }
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*failure*/) override {
    file_.fail(fmt::format("the header is not valid JSON, at byte {}", position + kLengthBytes));
  }

 private:
  bool descend() {
    if (++depth_ > static_cast<int>(limits::kNesting))
      file_.fail(fmt::format("the header is nested deeper than the limit of {}", limits::kNesting));
    return true;
  }
  // Returns the current tensor's shape or offsets if one of them is being parsed, and otherwise null.
  std::optional<Shape>* list() {
    if (in_metadata_ || entries.empty()) return nullptr;
    if (field_ == "shape") return &entries.back().shape;
    return field_ == "data_offsets" ? &entries.back().offsets : nullptr;
  }
  // A value of any other type is an error in a shape or in offsets, and is ignored elsewhere.
  bool other_value() {
    if (list() != nullptr)
      reject(fmt::format("its {} must be a list of whole numbers, none negative", field_));
    return true;
  }
  [[noreturn]] void reject(const std::string& cause) const {
    file_.fail(fmt::format("tensor '{}': {}", entries.back().name, cause));
  }

  const InputFile& file_;
  int depth_ = 0;
  bool in_metadata_ = false;
  std::string field_;
};

struct PlacedTensor {
  TensorInfo info;
  Count file_offset = 0;
};

PlacedTensor checked_tensor(HeaderEntry entry, const InputFile& file, Count data_start) {
  const std::string subject = fmt::format("tensor '{}': ", entry.name);
  if (!entry.dtype || !entry.shape || !entry.offsets || entry.offsets->size() != 2) {
    file.fail(subject + "the header must give its dtype, its shape and two data_offsets");
  }
  const Range bytes{entry.offsets->front(), entry.offsets->back()};
  const std::string type_name = lower_case(*entry.dtype);
  const StoredType type =
      stored_type_named(type_name).value_or(StoredType{type_name, 0, TensorInfo::Content::undecoded});
  TensorInfo info = stored_info(file, std::move(entry.name), std::move(*entry.shape), type);
  if (bytes.end < bytes.begin || bytes.end > kMaxElements) {
    file.fail(subject + fmt::format("offsets [{}, {}] are out of range", bytes.begin, bytes.end));
  }
  if (type.size == 0) info.bytes = bytes.size();
  if (info.bytes != bytes.size()) {
    file.fail(subject + fmt::format("offsets [{}, {}] span {} bytes, but shape {} of {} needs {}",
                                    bytes.begin, bytes.end, bytes.size(), shape_text(info.shape),
                                    info.stored_type, info.bytes));
  }
  return {std::move(info), data_start + bytes.begin};
}

void check_placement(std::vector<PlacedTensor>& tensors, const InputFile& file) {
  const auto end_of = [](const PlacedTensor& tensor) { return tensor.file_offset + tensor.info.bytes; };
  std::sort(tensors.begin(), tensors.end(),
            [](const auto& a, const auto& b) { return a.file_offset < b.file_offset; });
  const PlacedTensor* previous = nullptr;
  for (const PlacedTensor& tensor : tensors) {
    if (tensor.info.bytes == 0) continue;
    if (previous != nullptr && tensor.file_offset < end_of(*previous)) {
      file.fail(
          fmt::format("the offsets of tensors '{}' and '{}' overlap", previous->info.name, tensor.info.name));
    }
    previous = &tensor;
  }
  if (previous != nullptr && end_of(*previous) > file.size()) {
    file.fail(
        fmt::format("truncated, or the offsets of tensor '{}' are out of range: expected {} bytes, found {}; "
                    "download or copy it again",
                    previous->info.name, end_of(*previous), file.size()));
  }
}

}  // namespace

Shard read_safetensors(const SharedFile& shared) {
  const InputFile& file = *shared;
  Count length = 0;
  file.read({0, kLengthBytes}, &length);
  if (length > limits::kHeaderBytes) {
    file.fail(fmt::format("the header is too large: it claims {} bytes, and the limit is {}", length,
                          limits::kHeaderBytes));
  }
  const Count data_start = kLengthBytes + length;
  if (data_start > file.size()) {
    file.fail(fmt::format(
        "truncated in the header: expected at least {} bytes, found {}; download or copy it again",
        data_start, file.size()));
  }
  HeaderParser parser(file);
  Json::sax_parse(file.read_text({kLengthBytes, data_start}), &parser);

  std::vector<PlacedTensor> tensors;
  tensors.reserve(parser.entries.size());
  for (HeaderEntry& entry : parser.entries)
    tensors.push_back(checked_tensor(std::move(entry), file, data_start));
  check_placement(tensors, file);
  Shard shard{.file = shared, .metadata = std::move(parser.metadata)};
  shard.tensors.reserve(tensors.size());
  for (auto& [info, offset] : tensors) {
    RangeReader read =
        values_in_bytes(bytes_of_file(shared), offset, info.bytes / std::max<Count>(info.elements, 1));
    shard.tensors.push_back({std::move(info), shared, std::move(read)});
  }
  return shard;
}

}  // namespace quantscope
