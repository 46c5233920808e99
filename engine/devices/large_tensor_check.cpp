// Streaming never hands a kernel more than a chunk, so 64-bit indices need a check of their own.
#include <fmt/core.h>

#include <algorithm>

#include "engine/backends/reference/reference_backend.h"
#include "engine/devices/kernel_check.h"
#include "engine/devices/probe_values.h"
#include "engine/devices/self_check.h"
#include "engine/formats/registry.h"

namespace quantscope {
namespace {

constexpr Count kColumns = 4096;
constexpr Count kTailBegin = Count{1} << 31U;
constexpr Count kTailValues = 3 * kColumns + 77;

// The results for the last kTailValues values.
struct Tail {
  std::vector<std::uint8_t> codes;
  std::vector<std::uint16_t> restored;
  std::vector<math::ErrorSums> rows;
};

// Runs the kernels on `head` ones followed by the tail. The absmax lies in the tail, so the tail's results do
// not depend on `head` unless an index overflows.
Tail run_after(Count head, const Format& format, const Backend& backend) {
  const Count count = head + kTailValues;
  const StoredSize size = stored_size(format, count, kColumns);
  const Buffer values = backend.allocate(count * sizeof(math::BFloat16));
  const Buffer codes = backend.allocate(size.codes);
  const Buffer scales = backend.allocate(size.scales);
  const Buffer rows = backend.allocate(math::divide_up(count, kColumns) * sizeof(math::ErrorSums));
  const std::vector<math::BFloat16> ones(Count{1} << 24U, math::from_float<math::BFloat16>(1));
  std::vector<math::BFloat16> last(kTailValues);
  RepeatingSource(awkward_values(kTailValues, false), DType::bf16, {kTailValues})
      .read(0, {0, kTailValues}, last.data());
  Tail tail{std::vector<std::uint8_t>(math::slot_bytes(format.coding(), kTailValues)),
            std::vector<std::uint16_t>(kTailValues),
            std::vector<math::ErrorSums>(math::divide_up(kTailValues, kColumns))};

  const std::unique_ptr<Queue> queue = backend.make_queue();
  auto* typed = static_cast<math::BFloat16*>(values.data());
  auto* bytes = static_cast<std::uint8_t*>(codes.data());
  auto* sums = static_cast<math::ErrorSums*>(rows.data());
  for (Count at = 0; at < head; at += ones.size())
    queue->upload(ones.data(), typed + at, ones.size() * sizeof ones[0]);
  queue->upload(last.data(), typed + head, last.size() * sizeof last[0]);
  math::CodingArgs coding{format.coding()};
  coding.block = format.block_length(count, kColumns);
  queue->measure({typed, DType::bf16, count}, coding, {kColumns}, sums);
  queue->quantize({typed, DType::bf16, count}, coding, bytes, scales.data());
  queue->restore(bytes, scales.data(), coding, count, DType::bf16, typed);
  queue->download(bytes + math::slot_bytes(coding, head), tail.codes.data(), tail.codes.size());
  queue->download(typed + head, tail.restored.data(), kTailValues * sizeof last[0]);
  queue->download(sums + head / kColumns, tail.rows.data(), tail.rows.size() * sizeof(math::ErrorSums));
  queue->finish();
  return tail;
}

std::string compare_tails(Execution& execution) {
  for (const Format& format : parse_formats({"int8", "nf4", "fp8-e4m3"})) {
    execution.check_stop();
    const Tail expected = run_after(0, format, reference_backend());
    const Tail actual = run_after(kTailBegin, format, execution.backend());
    if (actual.codes != expected.codes) return format.spec + ": the codes differ";
    if (actual.restored != expected.restored) return format.spec + ": the restored values differ";
    if (!std::ranges::equal(expected.rows, actual.rows, sums_agree))
      return format.spec + ": the rows' errors differ";
  }
  return {};
}

}  // namespace

Check large_tensor_check() {
  return {"over 2^31 values", compare_tails, 7'000'000'000};
}

}  // namespace quantscope
