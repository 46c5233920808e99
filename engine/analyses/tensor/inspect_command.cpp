#include "engine/analyses/tensor/inspect_command.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/model/findings.h"
#include "engine/analyses/tensor/tensor_figures.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"

namespace quantscope {
namespace {

// Only the sweeps are worth a GPU, since the other views do their counting on the processor.
Work view_work(const InspectedTensor& tensor, const std::string& view) {
  constexpr std::size_t kTypicalSweep = 16;
  const bool is_sweep = view == "blocks" || view == "clipping";
  Work work = work_of(std::vector(is_sweep ? kTypicalSweep : 1, tensor.candidate()));
  if (is_sweep) work.add_tensor(tensor.view().size(), tensor.view().columns());
  return work;
}

void require_view(const Candidate& candidate, const InspectOptions& options) {
  const std::string& view = options.view;
  if (!has_view(candidate, view)) {
    throw Error(candidate.other() != nullptr
                    ? fmt::format("view '{}' needs a format, which a comparison has not", view)
                : view == "codes" ? fmt::format("{} has too many codes to list", candidate.label())
                                  : fmt::format("{} has no block length to vary", candidate.label()));
  }
  if (options.from && view != "histogram" && view != "errors")
    throw Error(fmt::format("view '{}' takes no range; histogram and errors do", view));
}

}  // namespace

const Words& view_names() {
  static const Words names = {"histogram", "errors",  "rows",   "columns",
                              "codes",     "largest", "blocks", "clipping"};
  return names;
}

bool has_view(const Candidate& candidate, const std::string& view) {
  if (candidate.other() != nullptr) return view != "codes" && view != "blocks" && view != "clipping";
  if (view == "blocks") return FormatSpec::parse(candidate.key()).values.contains("block");
  return view != "codes" || candidate.format()->bits() <= 8;
}

OptionFields InspectOptions::fields() {
  return source_fields(source, seed) +
         OptionFields{
             option(tensor, "tensor", "NAME", "Needed unless the source has only one"),
             option(view, "view", "VIEW",
                    "histogram (the default), " + join({view_names().begin() + 1, view_names().end()}, ", "))
                 .one_of(view_names()),
             option(format, "format", "SPEC", "Default: " + default_format_specs().front()),
             option(compare, "compare", "OTHER", "Another checkpoint, in the place of a format")
                 .without({"format"})
                 .links(kComparedLink),
             option(overlay, "overlay", "SPEC", "A second format, which the charts show too")
                 .shown_as("Overlay"),
             option(from, "from", "X", "With --to: the range of the histogram of values or of errors"),
             option(to, "to", "X", "See --from")} +
         layout_fields(rules) + engine.fields();
}

std::shared_ptr<const InspectedTensor> open_tensor(const InspectOptions& options, Context& context) {
  if (options.from.has_value() != options.to.has_value()) throw UsageError("--from and --to go together");
  const auto source = context.source(options.source, options.seed);
  const Format format = options.format.value_or(parse_format(default_format_specs().front()));
  context.protect(std::vector{format, options.overlay.value_or(format)});
  const Candidate candidate = options.compare ? context.other(*options.compare, options.seed) : format;
  return std::make_shared<const InspectedTensor>(source, chosen_tensor(source->catalog(), options.tensor),
                                                 options.rules, candidate);
}

namespace {

Result view_of_one(const InspectedTensor& tensor, const InspectOptions& options, std::size_t spare_colour,
                   Context& context) {
  const std::string& view = options.view;
  Execution& execution = context.start(options.engine, view_work(tensor, view));
  require_view(tensor.candidate(), options);
  const TensorFigures figures(tensor, colour_in(context.colours, tensor.candidate().key(), spare_colour));
  const std::optional<Interval> range =
      options.from ? std::optional(Interval{*options.from, *options.to}) : std::nullopt;
  Result result{.extent = values_extent(tensor.view().size())};
  const auto add = [&](Table table, std::optional<Figure> figure) {
    result.tables = {{view, invocation_of(options), std::move(table)}};
    if (figure) result.figures = {std::move(*figure)};
  };

  if (view == "histogram" || view == "errors") {
    const Histogram histogram = view == "errors" ? error_histogram(tensor, range, execution)
                                                 : value_histogram(tensor, range, execution);
    add(histogram_table(histogram), view == "errors" ? figures.errors(histogram) : figures.values(histogram));
  } else if (view == "rows" || view == "columns") {
    const Direction direction = view == "rows" ? Direction::rows : Direction::columns;
    const std::vector<ProfileLine> lines = error_profile(tensor, direction, execution);
    add(profile_table(lines), figures.profile(lines, direction));
  } else if (view == "codes") {
    const std::vector<CodeUse> codes = code_use(tensor, execution);
    add(code_table(codes), figures.codes(codes));
  } else if (view == "blocks") {
    const std::vector<BlockPoint> points = block_sweep(tensor, execution);
    add(block_table(points), figures.blocks(points));
  } else if (view == "clipping") {
    const std::vector<ClipPoint> points = clipping_sweep(tensor, execution);
    add(clipping_table(points), figures.clipping(points));
  } else {
    const std::vector<LargeValue> largest = largest_values(tensor, execution);
    add(largest_table(largest), std::nullopt);
    if (!context.wants_figures) return result;  // The finding takes another pass over the values.
    const Finding finding = tensor_finding(tensor.candidate(), tensor.metrics(execution), largest);
    result.finding = finding.statement;
    if (!finding.warning.empty()) result.warnings = {finding.warning};
  }
  return result;
}

}  // namespace

Result inspect_view(const InspectedTensor& tensor, const InspectOptions& options, Context& context) {
  Result result = view_of_one(tensor, options, 0, context);
  // The codes of two formats have no axis in common.
  if (!options.overlay || result.figures.empty() || options.view == "codes" ||
      !has_view(*options.overlay, options.view))
    return result;
  if (const std::string obstacle = options.overlay->obstacle(tensor.view().columns()); !obstacle.empty()) {
    result.warnings.emplace_back(fmt::format("{} is not drawn, because it cannot hold this tensor: {}.",
                                             options.overlay->spec, obstacle));
    return result;
  }
  const InspectedTensor other(tensor, options.rules, *options.overlay);
  Figure second = view_of_one(other, options, 1, context).figures.front();
  if (options.view == "errors" && !options.from) {
    // Counts can be compared only in the same bins.
    const Span ours = std::get<XyPlot>(result.figures.front().plot).x_range.value_or(Span());
    const Span theirs = std::get<XyPlot>(second.plot).x_range.value_or(Span());
    InspectOptions both = options;
    both.from = std::min(ours.low, theirs.low);
    both.to = std::max(ours.high, theirs.high);
    result.figures = view_of_one(tensor, both, 0, context).figures;
    second = view_of_one(other, both, 1, context).figures.front();
  }
  overlay(result.figures.front(), tensor.candidate().label(), second, options.overlay->spec);
  return result;
}

Result run_inspect(const InspectOptions& options, Context& context) {
  const std::shared_ptr<const InspectedTensor> tensor = open_tensor(options, context);
  const Result asked = context.completed(inspect_view(*tensor, options, context));
  Result result{.finding = fmt::format("{} under {}, with output axis {}, on the {} backend.",
                                       printable(tensor->view().info().name), tensor->candidate().label(),
                                       tensor->view().axis(), asked.backend),
                .warnings = options.overlay && options.view != "largest" ? asked.warnings : Notices(),
                .notes = tensor->catalog().notes,
                .tables = asked.tables};
  if (!context.wants_figures) return result;

  result.figures = asked.figures;
  std::string statement;
  InspectOptions each = options;
  each.from = each.to = std::nullopt;
  for (const std::string& view : view_names()) {
    if (!has_view(tensor->candidate(), view)) continue;
    each.view = view;
    const Result shown = view == options.view ? asked : inspect_view(*tensor, each, context);
    result.complete_with(shown);
    statement += join({shown.finding, join(texts_of(shown.warnings), " ")}, " ");
  }
  Figure& values = *std::ranges::find(result.figures, view_names().front(), &Figure::name);
  values.finding = trim(statement);
  mark_largest(values, result.table("largest").table);

  constexpr Count kMapHeight = 100;
  constexpr Count kMapWidth = 180;
  const TensorMap map = heat_map(*tensor, {{0, tensor->view().rows()}, {0, tensor->view().columns()}},
                                 tensor->is_transposed() ? kMapWidth : kMapHeight,
                                 tensor->is_transposed() ? kMapHeight : kMapWidth,
                                 context.start(options.engine, view_work(*tensor, options.view)));
  for (const bool of_errors : {false, true})
    result.figures.push_back(tensor_map_figure(tensor, map, of_errors));
  return result;
}

}  // namespace quantscope
