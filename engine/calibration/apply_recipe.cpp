#include "engine/calibration/apply_recipe.h"

#include "engine/calibration/calibrated_source.h"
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
  if (const auto* copy = std::get_if<CopySink>(&sink)) {
    (*copy)(execution);
    return {};
  }
  const TensorInfo& info = source.catalog().tensors[tensor];
  const auto* calibrated = dynamic_cast<const CalibratedSource*>(&source);
  const bool is_done = calibrated != nullptr && calibrated->is_packed(tensor);
  const Format* format = is_done ? nullptr : treatment.format.get();
  const auto* values = std::get_if<ValueSink>(&sink);
  if (values != nullptr && format == nullptr && values->first_axis == 0 &&
      (!info.has_values() || values->dtype == info.dtype)) {
    stream_unchanged(source, tensor, values->bytes, execution);
    return {};
  }
  const TensorView view(source, tensor, treatment.format ? treatment.axis : values->first_axis);
  Execution& suited = format != nullptr ? execution_for(*format, execution) : execution;
  suited.limit_tasks(tasks_within_memory(view, suited.backend()));
  if (values != nullptr) return stream_restored(view, format, *values, suited);
  const auto& packed = std::get<PackedSink>(sink);
  WrittenOddities odd;
  if (is_done) {
    calibrated->send_packed(tensor, packed);
  } else {
    odd.underflows = stream_packed(view, *format, packed, suited);
  }
  if (packed.finish) packed.finish();
  return odd;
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
    execution.check_stop();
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
