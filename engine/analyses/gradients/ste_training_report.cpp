#include "engine/analyses/gradients/ste_training_report.h"

#include "engine/analyses/columns.h"

namespace quantscope {
namespace {

Table table_of_points(const TrainingResult& result, bool last_only) {
  struct Point {
    const TrainingRun* run;
    const TrainingPoint* point;
  };
  using Row = const Point&;
  const auto owner = std::make_shared<const TrainingResult>(result);
  std::vector<Point> rows;
  for (const TrainingRun& run : owner->runs) {
    for (const TrainingPoint& point : run.points) {
      if (!last_only || &point == &run.points.back()) rows.push_back({&run, &point});
    }
  }
  if (last_only) std::ranges::stable_sort(rows, {}, [](Row row) { return row.run->seed; });
  const auto status = [](Row row) {
    return run_status(row.point == &row.run->points.back() ? row.run->diverged_at : std::nullopt);
  };
  const auto metric = [](const char* name, std::optional<double> TrainingPoint::* member,
                         bool is_idle = false) {
    Field<Point> field{column(name), [member](Row row) { return optional_cell(row.point->*member); }};
    field.column.is_idle = field.column.detail = is_idle;
    return field;
  };
  const bool is_text = result.text != nullptr;
  std::vector<Field<Point>> fields = {
      {column("estimator"), [](Row row) { return row.run->name; }},
      {main_column("bits"), [](Row row) { return std::int64_t{row.run->bits}; }},
      {column("seed"), [](Row row) { return seed_cell(row.run->seed); }},
      {column("step"), [](Row row) { return count_cell(row.point->step); }},
      metric("loss", &TrainingPoint::loss),
      metric("test_accuracy", &TrainingPoint::test_accuracy, is_text),
      metric("dead_share", &TrainingPoint::dead_share),
      metric("flip_rate", &TrainingPoint::flip_rate),
      {column("status"), status},
      {column("diverged_step"), [](Row row) { return step_cell(row.run->diverged_at); }},
      {column("backend"), [owner](Row) { return owner->backend; }}};
  if (!result.is_from_version_1()) {
    fields.push_back(metric("eval_loss", &TrainingPoint::eval_loss, !is_text));
    fields.push_back(metric("oscillating_share", &TrainingPoint::oscillating_share));
  }
  // On a text the held-out loss matters most. On the digits the columns keep their places, for scripts.
  if (is_text) std::swap(fields[5], fields[fields.size() - 2]);
  return make_table(std::move(rows), std::move(fields));
}

// One of the layers or the bins of a run.
struct RunPart {
  std::string estimator;
  std::uint64_t seed;
  Count step;
  std::size_t index;
  LayerPoint found;
};

Table table_of_parts(std::vector<RunPart> rows, std::vector<Field<RunPart>> fields) {
  using Row = const RunPart&;
  fields.insert(fields.begin(), {{column("estimator"), [](Row row) { return row.estimator; }},
                                 {column("seed"), [](Row row) { return seed_cell(row.seed); }},
                                 {column("step"), [](Row row) { return count_cell(row.step); }}});
  return make_table(std::move(rows), std::move(fields));
}

Cell share_cell(const WeightCensus& census, Count part) {
  return census.weights > 0 ? Cell(census.share(part)) : Cell();
}

}  // namespace

Table training_table(const TrainingResult& result) {
  return table_of_points(result, false);
}

Table training_summary_table(const TrainingResult& result) {
  return table_of_points(result, true);
}

Table training_layer_table(const TrainingResult& result) {
  using Row = const RunPart&;
  std::vector<RunPart> rows;
  for (const TrainingRun& run : result.runs) {
    for (std::size_t layer = 0; layer < run.layers.size(); ++layer)
      rows.push_back({run.name, run.seed, run.points.back().step, layer, run.layers[layer]});
  }
  return table_of_parts(
      std::move(rows),
      {{column("layer"), [](Row row) { return count_cell(row.index); }},
       {column("dead_share"), [](Row row) { return share_cell(row.found.census, row.found.census.dead); }},
       {column("grad_norm"), [](Row row) { return optional_cell(row.found.gradient_norm); }},
       {column("oscillating_share"),
        [](Row row) { return share_cell(row.found.census, row.found.census.oscillating); }}});
}

Table training_place_table(const TrainingResult& result) {
  using Row = const RunPart&;
  std::vector<RunPart> rows;
  for (const TrainingRun& run : result.runs) {
    for (std::size_t bin = 0; run.census.weights > 0 && bin < WeightCensus::kBins; ++bin)
      rows.push_back({run.name, run.seed, run.points.back().step, bin, {run.census}});
  }
  return table_of_parts(
      std::move(rows),
      {{column("place"), [](Row row) { return WeightCensus::middle_of(row.index); }},
       {column("weight_share"),
        [](Row row) { return share_cell(row.found.census, row.found.census.places[row.index]); }},
       {column("oscillating_share"), [](Row row) {
          return share_cell(row.found.census, row.found.census.oscillating_places[row.index]);
        }}});
}

}  // namespace quantscope
