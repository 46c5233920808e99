#include "engine/analyses/tensor/tensor_views.h"

#include <fmt/core.h>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"

namespace quantscope {

const std::vector<std::string>& view_names() {
  static const std::vector<std::string> names = {"histogram", "errors",  "rows",   "columns",
                                                 "codes",     "largest", "blocks", "clipping"};
  return names;
}

bool has_view(const Format& format, const std::string& view) {
  if (format.counterpart) return view != "codes" && view != "blocks" && view != "clipping";
  if (view == "blocks") return FormatSpec::parse(format.canonical).values.contains("block");
  return view != "codes" || format.bits() <= 8;
}

// The other views do their counting on the processor, so a GPU cannot speed them up.
Work view_work(const InspectedTensor& tensor, const std::string& view) {
  constexpr std::size_t kTypicalSweep = 16;
  const bool is_sweep = view == "blocks" || view == "clipping";
  return {is_sweep ? tensor.view().size() : 0,
          std::vector<Format>(is_sweep ? kTypicalSweep : 1, tensor.format())};
}

ViewResult inspect(const InspectedTensor& tensor, const std::string& view, std::optional<Interval> range,
                   Execution& execution) {
  if (const Format& format = tensor.format(); !has_view(format, view)) {
    throw Error(format.counterpart ? fmt::format("view '{}' needs a format, which a comparison has not", view)
                : view == "codes"  ? fmt::format("{} has too many codes to list", format.spec)
                                   : fmt::format("{} has no block length to vary", format.spec));
  }
  const auto with_table = [](const auto& data, const auto& make_table) {
    return ViewResult{data, make_table(data)};
  };
  if (view == "histogram") return with_table(value_histogram(tensor, range, execution), histogram_table);
  if (view == "errors") return with_table(error_histogram(tensor, range, execution), histogram_table);
  if (range) throw Error(fmt::format("view '{}' takes no range; histogram and errors do", view));
  if (view == "rows") return with_table(error_profile(tensor, Direction::rows, execution), profile_table);
  if (view == "columns")
    return with_table(error_profile(tensor, Direction::columns, execution), profile_table);
  if (view == "codes") return with_table(code_use(tensor, execution), code_table);
  if (view == "largest") return with_table(largest_values(tensor, execution), largest_table);
  if (view == "blocks") return with_table(block_sweep(tensor, execution), block_table);
  if (view == "clipping") return with_table(clipping_sweep(tensor, execution), clipping_table);
  throw Error(fmt::format("unknown view '{}'; the views are {}", view, join_as_prose(view_names())));
}

}  // namespace quantscope
