#include "engine/compute/kernel_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "engine/compute/probe_values.h"
#include "engine/compute/reference/reference_backend.h"
#include "engine/formats/registry.h"

namespace quantscope {
namespace {

constexpr std::array kOutputNames = {"the absmax", "the codes", "the scales", "the restored values",
                                     "the rows' sums"};
// Each with what comes before it, which is a guard.
using Outputs = std::array<std::vector<std::uint8_t>, kOutputNames.size()>;

Outputs outputs_of(const KernelCall& call, const Backend& backend) {
  constexpr Count kPeriod = 4999;
  const Format format = parse_format(call.spec);
  math::Coding coding = format.coding;
  coding.block = format.block_length(call.count, call.cut.columns);
  coding.known_absmax = call.known_absmax;
  const Count blocks = math::divide_up(call.count, coding.block);
  std::vector<std::byte> stored(call.count * size_of(call.dtype));
  RepeatingSource(awkward_values(kPeriod, call.count < kPeriod), call.dtype, {call.count})
      .read(0, {0, call.count}, stored.data());

  Outputs outputs;
  std::vector<Buffer> buffers;
  const std::unique_ptr<Queue> queue = backend.make_queue();
  const auto allocate = [&](Count items, Count size) {
    const Buffer& buffer = buffers.emplace_back(backend.allocate((call.shift + items) * size));
    if (buffers.size() <= outputs.size()) {
      std::vector<std::uint8_t>& filler = outputs[buffers.size() - 1];
      filler.assign(buffer.bytes(), 0x5A);
      queue->upload(filler.data(), buffer.data(), buffer.bytes());
    }
    return static_cast<void*>(static_cast<std::byte*>(buffer.data()) + call.shift * size);
  };
  auto* absmax = static_cast<float*>(allocate(blocks, sizeof(float)));
  auto* codes = static_cast<std::uint8_t*>(allocate(math::code_bytes(coding.family, call.count), 1));
  void* scales = allocate(blocks, math::bytes_per_scale(coding.storage));
  void* restored = allocate(call.count, size_of(call.dtype));
  auto* rows =
      static_cast<math::ErrorSums*>(allocate(call.cut.rows_touched(call.count), sizeof(math::ErrorSums)));
  void* input = allocate(call.count, size_of(call.dtype));
  const Values values{input, call.dtype, call.count};

  queue->upload(stored.data(), input, stored.size());
  queue->block_absmax(values, coding.block, absmax);
  queue->quantize(values, coding, codes, scales);
  queue->restore(codes, scales, coding, call.count, call.dtype, restored);
  queue->measure(values, coding, call.cut, rows);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    queue->download(buffers[i].data(), outputs[i].data(), outputs[i].size());
  queue->finish();
  return outputs;
}

bool rows_agree(const std::vector<std::uint8_t>& expected, const std::vector<std::uint8_t>& actual) {
  for (std::size_t at = 0; at < expected.size(); at += sizeof(math::ErrorSums)) {
    math::ErrorSums a;
    math::ErrorSums b;
    std::memcpy(&a, &expected[at], sizeof a);
    std::memcpy(&b, &actual[at], sizeof b);
    if (!sums_agree(a, b)) return false;
  }
  return true;
}

}  // namespace

bool sums_agree(const math::ErrorSums& expected, const math::ErrorSums& actual) {
  using Sums = math::ErrorSums;
  for (const auto sum :
       {&Sums::signal, &Sums::noise, &Sums::cross, &Sums::restored, &Sums::abs_error, &Sums::max_abs_error}) {
    if (!(std::abs(expected.*sum - actual.*sum) <= 1e-5 * expected.*sum)) return false;
  }
  return expected.nonzero == actual.nonzero && expected.zeroed == actual.zeroed &&
         expected.nonfinite == actual.nonfinite;
}

std::string kernel_difference(const KernelCall& call, const Backend& backend) {
  const Outputs expected = outputs_of(call, reference_backend());
  const Outputs actual = outputs_of(call, backend);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (i + 1 < expected.size() ? expected[i] == actual[i] : rows_agree(expected[i], actual[i])) continue;
    return fmt::format("{} on {} {} values, shifted by {}: {} differ", call.spec, call.count,
                       name_of(call.dtype), call.shift, kOutputNames[i]);
  }
  return {};
}

}  // namespace quantscope
