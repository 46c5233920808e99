#include "engine/calibration/imatrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/core/error.h"
#include "engine/core/tensor_view.h"
#include "engine/core/text.h"
#include "engine/io/byte_cursor.h"
#include "engine/io/limits.h"

namespace quantscope {
namespace {

constexpr Count kLongestImatrixName = 1024;

}  // namespace

bool is_legacy_imatrix(const InputFile& file) {
  std::array<std::uint32_t, 2> head{};  // the number of entries, and the length of the first name
  if (file.size() < sizeof head) return false;
  file.read({0, sizeof head}, head.data());
  if (head[0] == 0 || head[0] > limits::kTensors || head[1] == 0 || head[1] > kLongestImatrixName)
    return false;
  const std::string name = file.read_text({sizeof head, std::min<Count>(sizeof head + head[1], file.size())});
  return printable(name) == name;
}

MeanSquares read_legacy_imatrix(const SharedFile& file) {
  ByteCursor cursor(*file, bytes_of_file(file), file->size());
  MeanSquares found;
  for (auto left = cursor.next<std::uint32_t>(); left > 0; --left) {
    const auto length = cursor.next<std::uint32_t>();
    if (length > kLongestImatrixName) file->fail(fmt::format("damaged: a name of {} bytes", length));
    const std::string name = cursor.text(length);
    const auto calls = cursor.next<std::int32_t>();
    const auto count = cursor.next<std::uint32_t>();
    cursor.require(count, sizeof(float));
    std::vector<float>& values = found[name] = std::vector<float>(count);
    if (count > 0) cursor.read(values.data(), count * sizeof(float));
    for (float& value : values) value /= static_cast<float>(std::max(calls, 1));
  }
  return found;
}

MeanSquares read_gguf_imatrix(const TensorSource& source) {
  constexpr std::string_view kSums = ".in_sum2";
  const Catalog& catalog = source.catalog();
  std::map<std::string, std::size_t> places;
  for (const TensorInfo& info : catalog.tensors) places.emplace(info.name, places.size());
  MeanSquares found;
  for (const auto& [name, place] : places) {
    if (!name.ends_with(kSums)) continue;
    const std::string weight = name.substr(0, name.size() - kSums.size());
    const auto counted_at = places.find(weight + ".counts");
    std::vector<float> sums = read_all_floats({source, place});
    const std::vector<float> counts =
        counted_at != places.end() ? read_all_floats({source, counted_at->second}) : std::vector<float>();
    if (counts.empty() || sums.size() % counts.size() != 0)
      throw Error(fmt::format("{}: damaged: the counts of '{}' are missing, or do not fit its sums",
                              catalog.label, weight));
    for (Count i = 0, width = sums.size() / counts.size(); i < sums.size(); ++i)
      sums[i] = counts[i / width] > 0 ? sums[i] / counts[i / width] : 0;
    found[weight] = std::move(sums);
  }
  if (found.empty())
    throw Error(catalog.label + ": this GGUF file is not an importance matrix; llama-imatrix makes one");
  return found;
}

}  // namespace quantscope
