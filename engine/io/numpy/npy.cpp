#include "engine/io/numpy/npy.h"

#include <fmt/format.h>

#include <cstring>

#include "engine/core/text.h"
#include "engine/io/limits.h"

namespace quantscope {
namespace {

constexpr const char* kObjectArrayRemedy =
    "an object array is a pickle, and holds no plain numbers; save each array with numpy.savez or "
    "safetensors";

// The header of one array. `entry` is its name in an archive, or empty if the array is the whole file.
class NpyArray {
 public:
  NpyArray(SharedFile file, RangeReader bytes, Count size, std::string entry)
      : file_(std::move(file)), bytes_(std::move(bytes)), size_(size), entry_(std::move(entry)) {
    constexpr Count kLongestPrefix = 12;
    constexpr Count kUsualHeader = 128;
    const std::string prefix = text({0, std::clamp(size_, kLongestPrefix, kUsualHeader)});
    if (!prefix.starts_with(kNpyMagic)) fail("not a NumPy array");
    const int version = static_cast<std::uint8_t>(prefix[6]);
    if (version < 1 || version > 3)
      fail(fmt::format("NumPy format version {} is not known; versions 1 to 3 are", version));
    std::uint32_t length = 0;
    std::memcpy(&length, &prefix[8], version == 1 ? 2 : 4);
    if (length > limits::kNpyHeaderBytes)
      fail(fmt::format("the header claims {} bytes, and the limit is {}", length, limits::kNpyHeaderBytes));
    const Count begin = version == 1 ? 10 : 12;
    data_offset_ = begin + length;
    header_ = data_offset_ <= prefix.size() ? prefix.substr(begin, length) : text({begin, data_offset_});
    type_code_ = find_type_code();
  }

  [[nodiscard]] bool holds_objects() const { return type_code_.starts_with("|O"); }

  [[nodiscard]] StoredTensor tensor(std::string name) const {
    const StoredType type = numpy_type(type_code_);
    TensorInfo info = stored_info(*file_, std::move(name), shape(), type);
    if (type.size == 0) info.bytes = size_ - data_offset_;
    require(data_offset_ + info.bytes);
    if (field("fortran_order").starts_with("True") && info.elements > 0) {
      Shape strides;
      for (Count axis = 0, stride = 1; axis < info.shape.size(); stride *= info.shape[axis++])
        strides.push_back(stride);
      set_strides(info, std::move(strides));
    }
    return {std::move(info), file_,
            values_in_bytes(bytes_, data_offset_, type.size, type_code_.starts_with('>'))};
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    file_->fail(entry_.empty() ? cause : entry_ + ": " + cause);
  }

  void require(Count bytes) const {
    if (bytes <= size_) return;
    if (entry_.empty()) fail_as_truncated(*file_, bytes);
    fail(fmt::format("truncated: expected at least {} bytes, found {}; save it again", bytes, size_));
  }

  [[nodiscard]] std::string text(Range range) const {
    require(range.end);
    std::string found(range.size(), '\0');
    bytes_(range, found.data());
    return found;
  }

  // Returns the header's text from the key's value onwards. The header is a Python dictionary with `descr`
  // first. A record type in `descr` may have a field named like a key, so the other keys are sought from the
  // end.
  [[nodiscard]] std::string_view field(const std::string& key) const {
    std::size_t at = std::string::npos;
    for (const char quote : {'\'', '"'}) {
      const std::size_t found =
          key == "descr" ? header_.find(quote + key + quote) : header_.rfind(quote + key + quote);
      if (at = found; at != std::string::npos) break;
    }
    const std::size_t colon = header_.find(':', at);
    if (colon == std::string::npos) fail("the NumPy header has no " + key);
    return trim(std::string_view(header_).substr(colon + 1));
  }

  // Returns a code such as <f4, or nothing for a record type.
  [[nodiscard]] std::string_view find_type_code() const {
    const std::string_view described = field("descr");
    if (!described.starts_with('\'') && !described.starts_with('"')) return {};
    return described.substr(1, described.find(described[0], 1) - 1);
  }

  [[nodiscard]] Shape shape() const {
    const std::string_view tuple = field("shape");
    const std::size_t end = tuple.find(')');
    if (!tuple.starts_with('(') || end > 32 * limits::kRank)
      fail(fmt::format("the shape is not a tuple of at most {} numbers", limits::kRank));
    Shape extents;
    for (const std::string& part : split(tuple.substr(1, end - 1), ',')) {
      std::string_view digits = trim(part);
      if (digits.ends_with('L')) digits.remove_suffix(1);  // Python 2 wrote long integers so
      if (digits.empty()) continue;
      const std::optional<Count> extent = parse_count(digits);
      if (!extent) fail(fmt::format("the shape has the extent '{}'", digits));
      extents.push_back(*extent);
    }
    return extents;
  }

  SharedFile file_;
  RangeReader bytes_;
  Count size_;
  std::string entry_;
  std::string header_;
  std::string type_code_;
  Count data_offset_ = 0;
};

}  // namespace

StoredType numpy_type(std::string_view code) {
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code.empty()) return {"record"};
  const Count size = std::min<Count>(parse_count(code.substr(1)).value_or(0), 64);
  if (code == "V2") return *stored_type_named("bf16");
  if (code == "b1") return *stored_type_named("bool");
  const std::string name = code[0] + std::to_string(8 * size);
  if (const std::optional<StoredType> type = stored_type_named(name)) return *type;
  if (code[0] == 'f' || code == "V1")
    return {code[0] == 'f' ? name : "void8", size, TensorInfo::Content::undecoded};
  return {code[0] == 'U' || code[0] == 'S' ? "text" : std::string(code.substr(0, 16))};
}

Shard read_npy(const SharedFile& file) {
  const NpyArray array(file, bytes_of_file(file), file->size(), "");
  if (array.holds_objects()) file->fail(kObjectArrayRemedy);
  return {file, {array.tensor(file->path().stem().string())}};
}

Shard read_npz(const SharedFile& file, const ZipArchive& archive) {
  constexpr std::string_view kSuffix = ".npy";
  Shard shard{file};
  std::vector<std::string> objects;
  for (const ZipArchive::Entry& entry : archive.entries()) {
    if (!entry.name.ends_with(kSuffix) || entry.name.starts_with("__MACOSX/")) continue;
    const NpyArray array(file, archive.bytes_of(entry), entry.size, entry.name);
    std::string name = entry.name.substr(0, entry.name.size() - kSuffix.size());
    if (array.holds_objects()) {
      objects.push_back(std::move(name));
    } else {
      shard.tensors.push_back(array.tensor(std::move(name)));
    }
  }
  if (objects.empty()) return shard;
  if (shard.tensors.empty()) file->fail(kObjectArrayRemedy);
  shard.notes.emplace_back("Skipped object arrays: " + some_of(objects) + ".");
  return shard;
}

bool is_saved_npy(const InputFile& file) {
  const std::string head = file.read_text({0, std::min<Count>(file.size(), 64)});
  return head.starts_with(kNpyMagic) &&
         head.find("{'descr': '<f4', 'fortran_order': False") != std::string::npos;
}

void save_npy(std::span<const float> values, const Shape& shape, const std::filesystem::path& target,
              const Paths& inputs) {
  constexpr std::size_t kAlignment = 64;
  std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  header.append(kAlignment - 1 - (10 + header.size()) % kAlignment, ' ').push_back('\n');
  OutputFile file(target, inputs, is_saved_npy);
  file.write(std::string(kNpyMagic) +
             std::string{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8U)} +
             header);
  file.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  file.commit();
}

}  // namespace quantscope
