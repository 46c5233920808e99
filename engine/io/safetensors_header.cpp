#include "engine/io/safetensors_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>

#include "engine/core/text.h"

namespace quantscope {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors data is little-endian");

constexpr Count kLengthBytes = 8;
constexpr Count kLargestHeader = 100'000'000;  // the limit of the format's own reader
constexpr std::size_t kLargestRank = 64;

struct StoredType {
  std::string_view name;
  Count bits;
  TensorInfo::Content content;
  DType dtype = DType::f32;
};

using enum TensorInfo::Content;
constexpr auto kStoredTypes = std::to_array<StoredType>({
    {"F64", 64, floats, DType::f64},
    {"F32", 32, floats, DType::f32},
    {"F16", 16, floats, DType::f16},
    {"BF16", 16, floats, DType::bf16},
    {"I64", 64, not_floats},
    {"U64", 64, not_floats},
    {"I32", 32, not_floats},
    {"U32", 32, not_floats},
    {"I16", 16, not_floats},
    {"U16", 16, not_floats},
    {"I8", 8, not_floats},
    {"U8", 8, not_floats},
    {"BOOL", 8, not_floats},
    {"C64", 64, not_floats},
    {"F8_E4M3", 8, undecoded},
    {"F8_E5M2", 8, undecoded},
    {"F8_E8M0", 8, undecoded},
});

struct Entry {
  std::string name;
  std::optional<std::string> dtype;
  std::optional<Shape> shape;
  std::optional<Shape> offsets;
};

// Parses events instead of a tree: that sees repeated names, and a large header costs little memory.
class HeaderParser final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit HeaderParser(const InputFile& file) : file_(file) {}

  std::vector<Entry> entries;

  bool key(std::string& text) override {
    if (depth_ == 1) {
      in_metadata_ = text == "__metadata__";
      if (!in_metadata_) entries.push_back({.name = text});
      field_.clear();
    }
    if (depth_ == 2) field_ = text;
    return true;
  }
  bool start_object(std::size_t /*size*/) override {
    if (depth_ != 1) other_value();
    ++depth_;
    return true;
  }
  bool start_array(std::size_t /*size*/) override {
    if (depth_ == 2 && list() != nullptr) {
      list()->emplace();
    } else {
      other_value();
    }
    ++depth_;
    return true;
  }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }
  bool number_unsigned(std::uint64_t value) override {
    std::optional<Shape>* numbers = list();
    if (depth_ != 3 || numbers == nullptr || !numbers->has_value()) return other_value();
    if ((*numbers)->size() == kLargestRank)
      reject(fmt::format("its {} has over {} entries", field_, kLargestRank));
    (*numbers)->push_back(value);
    return true;
  }
  bool string(std::string& text) override {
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
                   const nlohmann::json::exception& /*failure*/) override {
    file_.fail(fmt::format("the header is not valid JSON, at byte {}", position + kLengthBytes));
  }

 private:
  std::optional<Shape>* list() {
    if (in_metadata_ || entries.empty()) return nullptr;
    if (field_ == "shape") return &entries.back().shape;
    return field_ == "data_offsets" ? &entries.back().offsets : nullptr;
  }
  // Harmless in metadata and in fields that we do not use.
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

StoredTensor checked_tensor(Entry entry, const InputFile& file, Count data_start) {
  const std::string subject = fmt::format("tensor '{}': ", entry.name);
  if (!entry.dtype || !entry.shape || !entry.offsets || entry.offsets->size() != 2) {
    file.fail(subject + "the header must give its dtype, its shape and two data_offsets");
  }
  const Range bytes{entry.offsets->front(), entry.offsets->back()};
  const std::optional<Count> elements = element_count(*entry.shape);
  if (!elements) file.fail(subject + fmt::format("shape {} overflows", shape_text(*entry.shape)));
  if (bytes.end < bytes.begin || bytes.end > kMaxElements) {
    file.fail(subject + fmt::format("offsets [{}, {}] are out of range", bytes.begin, bytes.end));
  }
  TensorInfo info{.name = std::move(entry.name),
                  .shape = *entry.shape,
                  .content = undecoded,
                  .stored_type = lower_case(*entry.dtype),
                  .elements = *elements,
                  .bytes = bytes.size()};
  for (const StoredType& type : kStoredTypes) {
    if (type.name != *entry.dtype) continue;
    info.content = type.content;
    info.dtype = type.dtype;
    if (const Count needed = info.elements * type.bits / 8; needed != bytes.size()) {
      file.fail(subject + fmt::format("offsets [{}, {}] span {} bytes, but shape {} of {} needs {}",
                                      bytes.begin, bytes.end, bytes.size(), shape_text(info.shape),
                                      info.stored_type, needed));
    }
  }
  return {std::move(info), data_start + bytes.begin};
}

void check_placement(std::vector<StoredTensor>& tensors, const InputFile& file) {
  const auto end_of = [](const StoredTensor& tensor) { return tensor.file_offset + tensor.info.bytes; };
  std::sort(tensors.begin(), tensors.end(),
            [](const auto& a, const auto& b) { return a.file_offset < b.file_offset; });
  const StoredTensor* previous = nullptr;
  for (const StoredTensor& tensor : tensors) {
    if (tensor.info.bytes == 0) continue;
    if (previous != nullptr && tensor.file_offset < end_of(*previous)) {
      file.fail(
          fmt::format("the offsets of tensors '{}' and '{}' overlap", previous->info.name, tensor.info.name));
    }
    previous = &tensor;
  }
  if (previous != nullptr && end_of(*previous) > file.size()) {
    file.fail(
        fmt::format("truncated, or the offsets of tensor '{}' are out of range: expected {} bytes, found {}",
                    previous->info.name, end_of(*previous), file.size()));
  }
}

}  // namespace

std::vector<StoredTensor> read_safetensors_header(const InputFile& file) {
  Count length = 0;
  file.read({0, kLengthBytes}, &length);
  if (length > kLargestHeader) {
    file.fail(fmt::format("the header is too large: it claims {} bytes, and the limit is {}", length,
                          kLargestHeader));
  }
  const Count data_start = kLengthBytes + length;
  if (data_start > file.size()) {
    file.fail(fmt::format("truncated in the header: expected at least {} bytes, found {}", data_start,
                          file.size()));
  }
  HeaderParser parser(file);
  nlohmann::json::sax_parse(file.read_text({kLengthBytes, data_start}), &parser);

  std::vector<StoredTensor> tensors;
  tensors.reserve(parser.entries.size());
  for (Entry& entry : parser.entries) tensors.push_back(checked_tensor(std::move(entry), file, data_start));
  check_placement(tensors, file);
  return tensors;
}

}  // namespace quantscope
