#include "engine/analyses/formats/survey.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/columns.h"
#include "engine/core/text.h"
#include "engine/quantize/quantizer.h"

namespace quantscope {
namespace {

bool is_held_by_all(const ErrorGrid& grid, std::size_t tensor) {
  for (std::size_t format = 0; format < grid.formats.size(); ++format) {
    if (grid.at(tensor, format).state == GridCell::State::unheld) return false;
  }
  return grid.tensors[tensor].kept || grid.info(tensor).has_values() || grid.info(tensor).elements == 0;
}

// Returns nothing while any of the tensors has no figure for this format yet.
std::optional<SurveyPoint> point_of(const ErrorGrid& grid, std::size_t format,
                                    const std::vector<std::size_t>& tensors) {
  SurveyPoint point{grid.formats[format]};
  Count covered = 0;
  GridCell total;
  for (const std::size_t tensor : tensors) {
    const TensorInfo& info = grid.info(tensor);
    const GridCell& cell = grid.at(tensor, format);
    if (!grid.tensors[tensor].counts) continue;
    if (!grid.tensors[tensor].kept) point.coverage.add(info, grid.obstacle(tensor, format));
    if (!grid.obstacle(tensor).empty()) continue;  // An unread weight has no known size in any format.
    point.elements += info.elements;
    if (!grid.is_quantized(tensor) || cell.state == GridCell::State::unheld) {
      (grid.tensors[tensor].kept ? point.kept_bytes : point.unheld_bytes) += info.bytes;
      point.holds_all = point.holds_all && !grid.is_quantized(tensor);
      continue;
    }
    if (cell.state == GridCell::State::open) return std::nullopt;
    point.size += stored_size(point.format, info.elements, grid.view(tensor).columns());
    point.is_preview = point.is_preview || cell.state == GridCell::State::sampled;
    point.joins_axes = point.joins_axes || joins_axes(point.format, grid.view(tensor));
    covered += info.elements;
    total.signal += cell.signal;
    total.noise += cell.noise;
    add_if_any(point.weighted, cell.weighted);
    if (const double decibels = sqnr_db(cell.signal, cell.noise);
        point.worst == nullptr || decibels < point.worst_sqnr_db) {
      point.worst = &info;
      point.worst_sqnr_db = decibels;
    }
  }
  if (covered == 0) return point;
  point.sqnr_db = sqnr_db(total.signal, total.noise);
  return point;
}

void mark_best(std::vector<SurveyPoint>& points) {
  std::ranges::stable_sort(points, {}, [](const SurveyPoint& point) {
    return std::pair(point.bytes(), -point.sqnr_db.value_or(0));
  });
  std::optional<double> best;
  std::optional<double> best_weighted;
  for (SurveyPoint& point : points) {
    point.is_best = point.holds_all && point.sqnr_db > best;
    if (point.is_best) best = point.sqnr_db;
    if (!point.holds_all || !point.weighted || point.weighted->sqnr_db() <= best_weighted) continue;
    point.is_best_weighted = true;
    best_weighted = point.weighted->sqnr_db();
  }
}

std::string point_text(const SurveyPoint& point) {
  const std::string weighted =
      point.weighted ? fmt::format(", or {:.1f} weighted,", point.weighted->sqnr_db()) : "";
  return fmt::format("{} ({:.1f} dB{} at {:.2f} bits)", point.format.spec, point.sqnr_db.value_or(NAN),
                     weighted, point.bits());
}

// Returns the most exact format, or with importance the least costly, whose codes have this many bits, among
// those that a runtime loads, or null.
const SurveyPoint* best_with(const Survey& survey, unsigned bits) {
  const SurveyPoint* best = nullptr;
  for (const SurveyPoint& point : survey.points) {
    const bool counts = point.holds_all && point.sqnr_db && point.format.bits() == bits &&
                        !point.format.has_fitted_levels() && !point.format.canonical.starts_with("codebook");
    if (!counts) continue;
    const bool by_cost = best != nullptr && best->weighted && point.weighted;
    if (best == nullptr ||
        (by_cost ? point.weighted->cost < best->weighted->cost : point.sqnr_db > best->sqnr_db))
      best = &point;
  }
  return best;
}

std::string status_of(const SurveyPoint& point) {
  std::vector<std::string> remarks;
  if (point.is_preview) remarks.emplace_back("preview");
  if (!point.holds_all) remarks.emplace_back("cannot hold every tensor");
  if (point.holds_all && !point.sqnr_db) remarks.emplace_back("no tensor to quantize");
  if (point.joins_axes) remarks.push_back(std::string("in some tensors ") + kJoinsAxes);
  if (point.format.has_fitted_levels()) remarks.emplace_back("ours: no runtime loads it");
  return remarks.empty() ? "ok" : join(remarks, "; ");
}

}  // namespace

bool Survey::is_final() const {
  return awaited == 0 && std::ranges::none_of(points, &SurveyPoint::is_preview);
}

Survey survey_of(const ErrorGrid& grid, bool common_only) {
  Survey survey{.source = grid.source,
                .notes = grid.notes,
                .backend = grid.backend,
                .has_importance = grid.importance != nullptr};
  std::vector<std::size_t> tensors;
  for (std::size_t tensor = 0; tensor < grid.tensors.size(); ++tensor) {
    const bool is_surveyed = !common_only || is_held_by_all(grid, tensor);
    if (is_surveyed) tensors.push_back(tensor);
    if (!grid.tensors[tensor].kept)
      survey.coverage.add(grid.info(tensor),
                          is_surveyed ? grid.obstacle(tensor) : "not every format holds it");
  }
  if (const Count left_out = grid.tensors.size() - tensors.size(); left_out > 0)
    survey.notes.emplace_back(
        fmt::format("Left out {} that not every format holds.", counted(left_out, "tensor")));
  for (std::size_t format = 0; format < grid.formats.size(); ++format) {
    if (std::optional<SurveyPoint> point = point_of(grid, format, tensors))
      survey.points.push_back(std::move(*point));
  }
  survey.awaited = grid.formats.size() - survey.points.size();
  mark_best(survey.points);
  if (std::ranges::any_of(survey.points, &SurveyPoint::joins_axes))
    survey.notes.emplace_back(
        "Some formats hold a convolution only with its axes joined, which their own tools do not do.");
  return survey;
}

Table survey_table(const Survey& survey) {
  using Row = const SurveyPoint&;
  std::vector<Field<SurveyPoint>> fields = {
      {column("format"), [](Row row) { return row.format.spec; }},
      {column("family"), [](Row row) { return row.format.family; }},
      {column("bits_per_weight"),
       [](Row row) { return optional_cell(bits_per_weight(row.bytes(), row.elements)); }},
      {column("sqnr_db"), [](Row row) { return optional_cell(row.sqnr_db); }},
      {column("best_trade_off"), [](Row row) { return row.is_best ? "yes" : "no"; }},
      {column("covered_share"), [](Row row) { return row.coverage.share().value_or(0); }},
      {main_column("bytes"), [](Row row) { return count_cell(row.bytes()); }},
      {column("code_bytes"), [](Row row) { return count_cell(row.size.codes); }},
      {column("scale_bytes"), [](Row row) { return count_cell(row.size.scales); }},
      {column("table_bytes"), [](Row row) { return count_cell(row.size.tables); }},
      {column("padding_bytes"), [](Row row) { return count_cell(row.size.padding); }},
      {column("kept_bytes"), [](Row row) { return count_cell(row.kept_bytes); }},
      {column("unheld_bytes"), [](Row row) { return count_cell(row.unheld_bytes); }},
      {column("elements"), [](Row row) { return count_cell(row.elements); }},
      {column("worst_tensor"),
       [source = survey.source](Row row) { return row.worst != nullptr ? Cell(row.worst->name) : Cell(); }},
      {column("worst_sqnr_db"), [](Row row) { return optional_cell(row.worst_sqnr_db); }},
      {column("status"), status_of},
      {column("backend"), [backend = survey.backend](Row row) { return backend_for(row.format, backend); }}};
  if (survey.has_importance) add_weighted_fields(fields, [](Row row) { return row.weighted; });
  return make_table(survey.points, std::move(fields));
}

std::string survey_finding(const Survey& survey) {
  if (std::ranges::none_of(survey.points, [](const SurveyPoint& point) { return point.sqnr_db.has_value(); }))
    return "No tensor here is quantized by these formats.";
  std::vector<std::string> leaders;
  for (const unsigned bits : {4, 8}) {
    if (const SurveyPoint* best = best_with(survey, bits))
      leaders.push_back(fmt::format("{} is the {} deployed {}-bit format", point_text(*best),
                                    best->weighted ? "least costly" : "most exact", bits));
  }
  const auto last_best = std::find_if(survey.points.rbegin(), survey.points.rend(),
                                      [](const SurveyPoint& point) { return point.is_best; });
  if (leaders.empty() && last_best != survey.points.rend())
    leaders.push_back(point_text(*last_best) + " is the most exact");
  std::vector<std::string> sentences;
  if (!leaders.empty()) sentences.push_back(join(leaders, ", and ") + ".");
  for (const SurveyPoint& point : survey.points) {
    if (point.format.has_fitted_levels() && point.is_best)
      sentences.push_back(
          fmt::format("Our {} is among the best trade-offs, but no runtime loads it.", point_text(point)));
  }
  if (const auto short_of_all =
          static_cast<Count>(std::ranges::count(survey.points, false, &SurveyPoint::holds_all));
      short_of_all > 0)
    sentences.push_back(fmt::format("{} cannot hold every tensor, and {} not ranked.",
                                    counted(short_of_all, "format"), short_of_all == 1 ? "is" : "are"));
  return join(sentences, " ");
}

std::string remedy_statement(const Survey& survey, const Format& format) {
  constexpr double kAboutSameSize = 1.02;
  constexpr double kHalfTheErrorDb = 6;
  const auto own = std::ranges::find(survey.points, format.canonical,
                                     [](const SurveyPoint& point) { return point.format.canonical; });
  if (own == survey.points.end() || !own->holds_all) return {};
  const auto rank = [&](const SurveyPoint& point) {
    const bool is_candidate = point.holds_all && !point.format.has_fitted_levels() &&
                              point.bits() <= own->bits() * kAboutSameSize &&
                              point.format.bits() == format.bits();
    return is_candidate ? point.sqnr_db : std::nullopt;
  };
  const SurveyPoint& best = *std::ranges::max_element(survey.points, {}, rank);
  if (rank(best) <= own->sqnr_db.value_or(HUGE_VAL) + kHalfTheErrorDb) return {};
  return fmt::format("In the place of {}, take {}.", point_text(*own), point_text(best));
}

}  // namespace quantscope
