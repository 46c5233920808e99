#include "engine/io/npy.h"

#include <fmt/format.h>

#include <cstring>

#include "engine/core/text.h"

namespace quantscope {
namespace {

constexpr Count kMostNpyHeaderBytes = 1U << 20U;

// What follows a key of the header, which is a Python dictionary.
std::string_view npy_entry(const InputFile& file, std::string_view header, const std::string& key) {
  const std::size_t at = std::min(header.find('\'' + key + '\''), header.find('"' + key + '"'));
  const std::size_t colon = header.find(':', at);
  if (colon == std::string_view::npos) file.fail("the NumPy header has no " + key);
  return trim(header.substr(colon + 1));
}

Shape npy_shape(const InputFile& file, std::string_view tuple) {
  if (!tuple.starts_with('(') || tuple.find(')') == std::string_view::npos)
    file.fail("the NumPy header's shape is not a tuple");
  Shape shape;
  for (const std::string& part : split(tuple.substr(1, tuple.find(')') - 1), ',')) {
    if (trim(part).empty()) continue;
    const std::optional<Count> extent = parse_count(trim(part));
    if (!extent) file.fail(fmt::format("the NumPy header's shape has the extent '{}'", trim(part)));
    shape.push_back(*extent);
  }
  if (!element_count(shape)) file.fail(fmt::format("the shape {} is too large", shape_text(shape)));
  return shape;
}

}  // namespace

StoredTensor read_npy_header(const InputFile& file) {
  constexpr Count kLongestPrefix = 12;
  if (file.size() < kLongestPrefix) file.fail("truncated: the file ends within its NumPy header");
  const std::string prefix = file.read_text({0, kLongestPrefix});
  const int version = static_cast<std::uint8_t>(prefix[6]);
  if (version < 1 || version > 3) file.fail(fmt::format("NumPy format version {} is not known", version));
  std::uint32_t length = 0;
  std::memcpy(&length, &prefix[8], version == 1 ? 2 : 4);
  const Count begin = version == 1 ? 10 : 12;
  if (length > kMostNpyHeaderBytes || begin + length > file.size())
    file.fail("truncated: the file ends within its NumPy header");
  const std::string header = file.read_text({begin, begin + length});

  const std::string_view described = npy_entry(file, header, "descr");
  const std::string_view type = described.substr(1, described.find_first_of("'\",", 1) - 1);
  if (type != "<f2" && type != "<f4" && type != "<f8")
    file.fail(
        fmt::format("its NumPy type is '{}'; save it as little-endian float16, float32 or float64", type));
  const Shape shape = npy_shape(file, npy_entry(file, header, "shape"));
  if (npy_entry(file, header, "fortran_order").starts_with("True") && shape.size() > 1)
    file.fail("it is in Fortran order; save numpy.ascontiguousarray of it");
  const StoredTensor tensor{float_tensor_info(file.path().stem().string(), shape,
                                              type == "<f2"   ? DType::f16
                                              : type == "<f4" ? DType::f32
                                                              : DType::f64),
                            begin + length};
  if (const Count expected = tensor.file_offset + tensor.info.bytes; expected > file.size())
    file.fail(fmt::format("truncated: it should have {} bytes, and has {}", expected, file.size()));
  return tensor;
}

void save_npy(std::span<const float> values, const Shape& shape, const std::filesystem::path& target,
              const Paths& inputs) {
  constexpr std::size_t kAlignment = 64;
  std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  header.append(kAlignment - 1 - (10 + header.size()) % kAlignment, ' ').push_back('\n');
  OutputFile file(target, inputs);
  file.write(std::string(kNpyMagic) +
             std::string{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8U)} +
             header);
  file.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  file.commit();
}

}  // namespace quantscope
