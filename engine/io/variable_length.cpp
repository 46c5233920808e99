#include "engine/io/variable_length.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

namespace quantscope {
namespace {

struct VariableLengthArray {
  static constexpr Count kRun = 2048;  // the values from one remembered place to the next

  // Decodes the first `wanted.end` values of the run at `start`, and copies those in `wanted` to `out`.
  // Returns the place after the last.
  Count decode_run(Count start, Range wanted, char* out) const {
    std::string encoded(std::min(size - start, wanted.end * code.longest), '\0');
    bytes({start, start + encoded.size()}, encoded.data());
    const char* next = encoded.data();
    for (Count i = 0; i < wanted.end; ++i) {
      const std::optional<std::uint64_t> value = code.decode(&next, encoded.data() + encoded.size());
      if (!value) file->fail("damaged: tensor '" + tensor + "' has fewer values than its shape needs");
      if (i >= wanted.begin) std::memcpy(out + (i - wanted.begin) * value_size, &*value, value_size);
    }
    return start + static_cast<Count>(next - encoded.data());
  }

  Count start_of(Count run) {
    const std::scoped_lock lock(mutex);
    while (starts.size() <= run) starts.push_back(decode_run(starts.back(), {kRun, kRun}, nullptr));
    return starts[run];
  }

  SharedFile file;
  std::string tensor;
  RangeReader bytes;
  Count size = 0;
  VariableLengthCode code{};
  Count value_size = 0;
  std::mutex mutex;
  std::vector<Count> starts{0};
};

}  // namespace

RangeReader variable_length_values(SharedFile file, std::string tensor, RangeReader bytes, Count size,
                                   VariableLengthCode code, Count value_size) {
  const auto array = std::make_shared<VariableLengthArray>();
  array->file = std::move(file);
  array->tensor = std::move(tensor);
  array->bytes = std::move(bytes);
  array->size = size;
  array->code = code;
  array->value_size = value_size;
  return [array](Range values, void* out) {
    constexpr Count kRun = VariableLengthArray::kRun;
    if (values.empty()) return;
    auto* next = static_cast<char*>(out);
    for (Count start = array->start_of(values.begin / kRun); !values.empty();) {
      const Range wanted{values.begin % kRun, std::min(kRun, values.begin % kRun + values.size())};
      start = array->decode_run(start, wanted, next);
      next += wanted.size() * array->value_size;
      values.begin += wanted.size();
    }
  };
}

}  // namespace quantscope
