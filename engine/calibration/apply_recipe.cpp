#include "engine/calibration/apply_recipe.h"

#include "engine/core/text.h"
#include "engine/quantize/packed_stream.h"
#include "engine/quantize/restored_stream.h"

namespace quantscope {
namespace {

// Returns how many chunks may be in flight if they are to fit a fixed amount of memory, whatever the number
// of threads.
Count tasks_within_memory(const TensorView& view, const Backend& backend) {
  constexpr Count kMemory = 100'000'000;
  constexpr Count kBytesPerValue = 24;  // as read, as float32, as a code, restored, and as written
  return std::max<Count>(kMemory / kBytesPerValue / Chunking(view, backend).length(), 2);
}

WrittenOddities apply_treatment(const TensorSource& source, std::size_t tensor, const Treatment& treatment,
                                const TensorSink& sink, Execution& execution) {
  const TensorInfo& info = source.catalog().tensors[tensor];
  const Format* format = treatment.format.get();
  const auto* values = std::get_if<ValueSink>(&sink);
  if (values != nullptr && format == nullptr && (!info.has_values() || values->dtype == info.dtype)) {
    stream_unchanged(source, tensor, values->bytes, execution);
    return {};
  }
  const TensorView view(source, tensor, format != nullptr ? treatment.axis : 0);
  execution.limit_tasks(tasks_within_memory(view, execution.backend()));
  if (values != nullptr) return stream_restored(view, format, *values, execution);
  return {.underflows = stream_packed(view, *treatment.format, std::get<PackedSink>(sink), execution)};
}

}  // namespace

Notices apply_recipe(const TensorSource& source, const Recipe& recipe, const Writer& writer,
                     Execution& execution) {
  const std::vector<TensorInfo>& tensors = source.catalog().tensors;
  std::vector<std::size_t> written;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].elements == 0 || std::holds_alternative<std::monostate>(writer.sink(i))) continue;
    written.push_back(i);
    const Treatment& treatment = recipe.weights[i];
    const Count passes = treatment.format ? passes_needed({source, i, treatment.axis}, {{*treatment.format}},
                                                          execution.backend())
                                          : 1;
    execution.expect(tensors[i].elements * passes);
  }
  std::vector<std::string> nonfinite;
  std::vector<std::string> saturated;
  std::vector<std::string> underflowing;
  for (const std::size_t i : written) {
    const WrittenOddities odd = apply_treatment(source, i, recipe.weights[i], writer.sink(i), execution);
    if (odd.nonfinite > 0) nonfinite.push_back(tensors[i].name);
    if (odd.underflows > 0) underflowing.push_back(tensors[i].name);
    if (odd.saturated > 0) saturated.push_back(tensors[i].name);
  }
  Notices notes;
  if (!nonfinite.empty())
    notes.emplace_back("Non-finite values are written as they were in " + some_of(nonfinite) + ".");
  if (!saturated.empty())
    notes.emplace_back("Values too large for f16 became its largest in " + some_of(saturated) + ".");
  if (!underflowing.empty())
    notes.emplace_back("Scales underflow in " + some_of(underflowing) +
                       ", so blocks of small weights became zero.");
  return notes;
}

}  // namespace quantscope
