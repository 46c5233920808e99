#include "engine/workspace/saved_run.h"

#include <algorithm>

#include "engine/io/json/json_file.h"
#include "engine/io/json/json_text.h"

namespace quantscope {
namespace {

template <class Point>
using PointValues = std::vector<std::pair<const char*, std::optional<double> Point::*>>;

const PointValues<TrainingPoint> kTrainingValues = {{"loss", &TrainingPoint::loss},
                                                    {"test_accuracy", &TrainingPoint::test_accuracy},
                                                    {"dead_share", &TrainingPoint::dead_share},
                                                    {"flip_rate", &TrainingPoint::flip_rate}};
const PointValues<AdamPoint> kAdamValues = {{"loss", &AdamPoint::loss},
                                            {"test_accuracy", &AdamPoint::test_accuracy},
                                            {"drift", &AdamPoint::drift},
                                            {"max_abs_weight", &AdamPoint::max_abs_weight},
                                            {"v_zero_share", &AdamPoint::v_zero_share}};

template <class Point>
std::string points_json(const std::vector<Point>& points, const PointValues<Point>& values) {
  return json_lines(json_each(points, [&](const Point& point) {
    JsonMembers members = {{"step", json_count(point.step)}};
    for (const auto& [key, member] : values) {
      if (point.*member) members.emplace_back(key, json_number(point.*member));
    }
    return json_object(members);
  }));
}

template <class Point>
std::vector<Point> read_points(const JsonFields& run, const PointValues<Point>& values) {
  std::vector<Point> points;
  for (const JsonFields& stored : run.some_objects("points")) {
    Point& point = points.emplace_back(Point{stored.count("step")});
    for (const auto& [key, member] : values) point.*member = stored.optional_number(key);
  }
  return points;
}

template <class Number>
std::string numbers_json(const std::vector<Number>& numbers) {
  return json_row(json_each(numbers, json_number));
}

std::string optimizers_json(const std::vector<Optimizer>& optimizers) {
  return json_row(
      json_each(optimizers, [](const Optimizer& optimizer) { return json_bytes(optimizer.spec); }));
}

std::vector<Optimizer> read_optimizers(const JsonFields& fields) {
  std::vector<Optimizer> optimizers;
  for (const std::string& spec : fields.texts("optimizers"))
    fields.check([&] { optimizers.push_back(parse_optimizer(spec)); });
  return optimizers;
}

std::string data_json(const TrainingResult& result) {
  const auto each_run = [](const TrainingRun& run) {
    return json_object({{"name", json_text(run.name)},
                        {"bits", json_count(run.bits)},
                        {"seed", json_count(run.seed)},
                        {"diverged_at", json_count(run.diverged_at)},
                        {"step_collapsed", json_truth(run.step_collapsed)},
                        {"points", points_json(run.points, kTrainingValues)}});
  };
  return json_object({{"bits", json_count(result.bits)},
                      {"steps", json_count(result.steps)},
                      {"backend", json_text(result.backend)},
                      {"runs", json_lines(json_each(result.runs, each_run))}});
}

TrainingResult read_training(const JsonFields& fields) {
  TrainingResult result{.bits = static_cast<int>(fields.count("bits")),
                        .steps = fields.count("steps"),
                        .steps_done = fields.count("steps"),
                        .backend = fields.text("backend")};
  for (const JsonFields& stored : fields.some_objects("runs")) {
    TrainingRun run{.name = stored.text("name"),
                    .bits = static_cast<int>(stored.count("bits")),
                    .seed = stored.count("seed"),
                    .points = read_points(stored, kTrainingValues),
                    .diverged_at = stored.optional_count("diverged_at"),
                    .step_collapsed = stored.truth("step_collapsed")};
    if (run.name != kFloatBaseline && run.name != kRoundedBaseline)
      stored.check([&] { run.estimator = parse_estimators({run.name}).front(); });
    if (!run.diverged_at && !run.points.back().test_accuracy) stored.reject("it ends with no test_accuracy");
    result.runs.push_back(std::move(run));
  }
  return result;
}

std::string picture_json(const MomentPicture& picture) {
  const auto each_moment = [](const MomentPicture::OfMoment& moment) {
    const auto each_bin = [](const MomentPicture::Bin& bin) {
      return json_object({{"magnitude", json_number(bin.magnitude)}, {"count", json_count(bin.count)}});
    };
    std::vector<std::string> codecs;
    codecs.reserve(moment.levels.size());
    for (std::size_t i = 0; i < moment.levels.size(); ++i)
      codecs.push_back(json_object({{"finest_step", json_number(moment.finest_steps[i])},
                                    {"levels", numbers_json(moment.levels[i])}}));
    return json_object({{"zeros", json_count(moment.zeros)},
                        {"bins", json_lines(json_each(moment.bins, each_bin))},
                        {"codecs", json_lines(codecs)}});
  };
  return json_object({{"optimizers", optimizers_json(picture.optimizers)},
                      {"m", each_moment(picture.moments[0])},
                      {"v", each_moment(picture.moments[1])}});
}

MomentPicture read_picture(const JsonFields& fields) {
  MomentPicture picture{read_optimizers(fields)};
  const auto read_moment = [&](const JsonFields& stored) {
    MomentPicture::OfMoment moment{.zeros = stored.count("zeros")};
    for (const JsonFields& bin : stored.objects("bins"))
      moment.bins.push_back({bin.number("magnitude"), bin.count("count")});
    for (const JsonFields& codec : stored.objects("codecs")) {
      const std::vector<double> levels = codec.numbers("levels");
      moment.levels.emplace_back(levels.begin(), levels.end());
      moment.finest_steps.push_back(static_cast<float>(codec.number("finest_step")));
    }
    if (moment.levels.size() != picture.optimizers.size())
      stored.reject("it needs a codec for each optimizer");
    return moment;
  };
  picture.moments = {read_moment(fields.object("m")), read_moment(fields.object("v"))};
  return picture;
}

std::string size_json(const SizeComparison& size) {
  const auto each_state = [](const StateSize& state) {
    return json_object({{"m_bytes", json_count(state.m_bytes)},
                        {"v_bytes", json_count(state.v_bytes)},
                        {"overhead_bytes", json_count(state.overhead_bytes)}});
  };
  const auto each_run = [](const OptimizerRun& run) {
    return json_object({{"optimizer", json_count(run.optimizer)},
                        {"seed", json_count(run.seed)},
                        {"diverged_at", json_count(run.diverged_at)},
                        {"first_nonfinite_step", json_count(run.first_nonfinite_step)},
                        {"points", points_json(run.points, kAdamValues)}});
  };
  return json_object({{"parameters", json_count(size.parameters)},
                      {"states", json_lines(json_each(size.states, each_state))},
                      {"step_seconds", numbers_json(size.step_seconds)},
                      {"runs", json_lines(json_each(size.runs, each_run))},
                      {"moments", size.picture ? picture_json(*size.picture) : "null"}});
}

SizeComparison read_size(const JsonFields& fields, std::size_t optimizers) {
  SizeComparison size{.parameters = fields.count("parameters"),
                      .step_seconds = fields.numbers("step_seconds")};
  for (const JsonFields& state : fields.objects("states"))
    size.states.push_back({state.count("m_bytes"), state.count("v_bytes"), state.count("overhead_bytes")});
  if (size.states.size() != optimizers ||
      (!size.step_seconds.empty() && size.step_seconds.size() != optimizers))
    fields.reject("it needs a state and a time for each optimizer");
  for (const JsonFields& run : fields.some_objects("runs")) {
    size.runs.push_back({run.place("optimizer", optimizers), run.count("seed"), read_points(run, kAdamValues),
                         run.optional_count("diverged_at"), run.optional_count("first_nonfinite_step")});
  }
  for (std::size_t i = 0; i < optimizers; ++i) {
    if (size.runs_of(i).empty()) fields.reject("it needs a run of each optimizer");
  }
  if (fields.has("moments")) size.picture = read_picture(fields.object("moments"));
  return size;
}

std::string data_json(const AdamResult& result) {
  return json_object({{"problem", json_text(result.problem->name)},
                      {"optimizers", optimizers_json(result.optimizers)},
                      {"shown_optimizers", json_count(result.shown_optimizers)},
                      {"baseline", json_count(result.baseline)},
                      {"steps", json_count(result.steps)},
                      {"backend", json_text(result.backend)},
                      {"sizes", json_lines(json_each(result.sizes, size_json))}});
}

AdamResult read_adam(const JsonFields& fields) {
  AdamResult result{.optimizers = read_optimizers(fields),
                    .steps = fields.count("steps"),
                    .is_complete = true,
                    .backend = fields.text("backend")};
  const std::string problem = fields.text("problem");
  fields.check([&] { result.problem = &problem_named(problem); });
  result.shown_optimizers = fields.place("shown_optimizers", result.optimizers.size() + 1);
  result.baseline = fields.place("baseline", result.optimizers.size());
  for (const JsonFields& size : fields.some_objects("sizes"))
    result.sizes.push_back(read_size(size, result.optimizers.size()));
  return result;
}

std::string data_json(const BenchmarkRows& rows) {
  const auto each_row = [](const BenchmarkRow& row) {
    return json_object({{"kernel", json_text(row.work.kernel)},
                        {"variant", json_bytes(row.work.variant)},
                        {"backend", json_text(row.work.backend)},
                        {"threads", json_count(row.work.threads)},
                        {"elements", json_count(row.work.elements)},
                        {"device", json_bytes(row.device)},
                        {"processor", json_bytes(row.processor)},
                        {"vector_width", json_text(row.vector_width)},
                        {"card", json_bytes(row.gpu)},
                        {"version", json_text(row.version)},
                        {"repeats", json_count(row.repeats)},
                        {"median_seconds", json_number(row.seconds.median)},
                        {"min_seconds", json_number(row.seconds.least)},
                        {"max_seconds", json_number(row.seconds.most)},
                        {"with_transfer_seconds", json_number(row.with_transfer_seconds)},
                        {"gb_per_second", json_number(row.gb_per_second)},
                        {"limit_gb_per_second", json_number(row.limit_gb_per_second)}});
  };
  return json_object({{"timings", json_lines(json_each(rows, each_row))}});
}

BenchmarkRows read_timings(const JsonFields& fields) {
  BenchmarkRows rows;
  for (const JsonFields& row : fields.some_objects("timings")) {
    rows.push_back(
        {.work = {row.text("kernel"), row.text("variant"), row.text("backend"), row.count("threads"),
                  row.count("elements")},
         .device = row.text("device"),
         .processor = row.text("processor"),
         .vector_width = row.text("vector_width"),
         .gpu = row.text("card"),
         .version = row.text("version"),
         .repeats = row.count("repeats"),
         .seconds = {row.number("median_seconds"), row.number("min_seconds"), row.number("max_seconds")},
         .with_transfer_seconds = row.optional_number("with_transfer_seconds"),
         .gb_per_second = row.number("gb_per_second"),
         .limit_gb_per_second = row.number("limit_gb_per_second")});
  }
  return rows;
}

}  // namespace

std::string run_json(const SavedRun& run) {
  return std::visit([](const auto& data) { return data_json(data); }, run.data);
}

SavedRun read_run(const std::string& page, const JsonFields& fields) {
  if (page == "ste train") return {read_training(fields)};
  if (page == "adam") return {read_adam(fields)};
  if (page != "bench") fields.reject("the page '" + page + "' has no runs");
  return {read_timings(fields)};
}

}  // namespace quantscope
