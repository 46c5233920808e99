#include "engine/devices/kernel_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "engine/backends/reference/reference_backend.h"
#include "engine/devices/check_buffers.h"
#include "engine/devices/probe_values.h"
#include "engine/formats/registry.h"

namespace quantscope {
namespace {

constexpr std::array kOutputNames = {"the absmax", "the codes", "the scales", "the restored values",
                                     "the rows' sums"};

std::vector<CheckBuffers::Bytes> outputs_of(const KernelCall& call, const Backend& backend) {
  constexpr Count kPeriod = 4999;
  const Format format = parse_format(call.spec);
  math::CodingArgs coding{format.coding()};
  coding.block = format.block_length(call.count, call.cut.columns);
  coding.known = {call.known_absmax, call.known_absmax / 2};
  coding.tensor_scale = 0.03F;
  const Count blocks = math::divide_up(call.count, coding.block);
  std::vector<std::byte> stored(call.count * size_of(call.dtype));
  RepeatingSource(awkward_values(kPeriod, call.count < kPeriod), call.dtype, {call.count})
      .read(0, {0, call.count}, stored.data());

  CheckBuffers buffers(backend, call.shift);
  auto* absmax = buffers.add<float>(blocks);
  auto* codes = buffers.add<std::uint8_t>(math::slot_bytes(coding, call.count));
  void* scales = buffers.add(blocks, std::max<Count>(math::bytes_per_scale(coding), 1));
  void* restored = buffers.add(call.count, size_of(call.dtype));
  auto* rows = buffers.add<math::ErrorSums>(call.cut.rows_touched(call.count));
  const Values values{buffers.add(call.count, size_of(call.dtype), stored.data()), call.dtype, call.count};

  Queue& queue = buffers.queue();
  queue.block_absmax(values, coding.block, math::upper_side(coding), absmax);
  queue.quantize(values, coding, codes, scales);
  queue.restore(codes, scales, coding, call.count, call.dtype, restored);
  queue.measure(values, coding, call.cut, rows);
  return buffers.contents();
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
    if (!(std::abs(expected.*sum - actual.*sum) <= 1e-5 * std::abs(expected.*sum))) return false;
  }
  return expected.nonzero == actual.nonzero && expected.zeroed == actual.zeroed &&
         expected.nonfinite == actual.nonfinite;
}

std::string kernel_difference(const KernelCall& call, const Backend& backend) {
  const auto expected = outputs_of(call, reference_backend());
  const auto actual = outputs_of(call, backend);
  for (std::size_t i = 0; i < kOutputNames.size(); ++i) {
    if (i + 1 < kOutputNames.size() ? expected[i] == actual[i] : rows_agree(expected[i], actual[i])) continue;
    return fmt::format("{} on {} {} values, shifted by {}: {} differ", call.spec, call.count,
                       name_of(call.dtype), call.shift, kOutputNames[i]);
  }
  return {};
}

}  // namespace quantscope
