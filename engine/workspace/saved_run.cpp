#include "engine/workspace/saved_run.h"

#include <algorithm>
#include <nlohmann/json.hpp>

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
Json points_json(const std::vector<Point>& points, const PointValues<Point>& values) {
  return json_each(points, [&](const Point& point) {
    Json members = {{"step", point.step}};
    for (const auto& [key, member] : values) {
      if (point.*member) members[key] = json_number(point.*member);
    }
    return members;
  });
}

template <class Point>
std::vector<Point> read_points(const JsonFields& run, const PointValues<Point>& values) {
  std::vector<Point> points;
  for (const JsonFields& stored : run.nonempty_objects("points")) {
    Point& point = points.emplace_back(Point{stored.get<Count>("step")});
    for (const auto& [key, member] : values) point.*member = stored.optional<double>(key);
  }
  return points;
}

template <class Number>
Json numbers_json(const std::vector<Number>& numbers) {
  return json_each(numbers, json_number);
}

Json optimizers_json(const std::vector<Optimizer>& optimizers) {
  return json_each(optimizers, [](const Optimizer& optimizer) { return json_bytes(optimizer.spec); });
}

std::vector<Optimizer> read_optimizers(const JsonFields& fields) {
  std::vector<Optimizer> optimizers;
  for (const std::string& spec : fields.get<std::vector<std::string>>("optimizers"))
    fields.check([&] { optimizers.push_back(parse_optimizer(spec)); });
  return optimizers;
}

Json data_json(const TrainingResult& result) {
  const auto each_run = [](const TrainingRun& run) {
    return Json{{"name", run.name},
                {"bits", run.bits},
                {"seed", run.seed},
                {"diverged_at", json_count(run.diverged_at)},
                {"step_collapsed", run.step_collapsed},
                {"points", points_json(run.points, kTrainingValues)}};
  };
  return {{"bits", result.bits},
          {"steps", result.steps},
          {"backend", result.backend},
          {"runs", json_each(result.runs, each_run)}};
}

TrainingResult read_training(const JsonFields& fields) {
  TrainingResult result{.bits = static_cast<int>(fields.get<Count>("bits")),
                        .steps = fields.get<Count>("steps"),
                        .steps_done = fields.get<Count>("steps"),
                        .backend = fields.get<std::string>("backend")};
  for (const JsonFields& stored : fields.nonempty_objects("runs")) {
    TrainingRun run{.name = stored.get<std::string>("name"),
                    .bits = static_cast<int>(stored.get<Count>("bits")),
                    .seed = stored.get<Count>("seed"),
                    .points = read_points(stored, kTrainingValues),
                    .diverged_at = stored.optional<Count>("diverged_at"),
                    .step_collapsed = stored.get<bool>("step_collapsed")};
    if (run.name != kFloatBaseline && run.name != kRoundedBaseline)
      stored.check([&] { run.estimator = parse_estimators({run.name}).front(); });
    if (!run.diverged_at && !run.points.back().test_accuracy) stored.reject("it ends with no test_accuracy");
    result.runs.push_back(std::move(run));
  }
  return result;
}

Json picture_json(const MomentPicture& picture) {
  const auto each_moment = [](const MomentPicture::OfMoment& moment) {
    const auto each_bin = [](const MomentPicture::Bin& bin) {
      return Json{{"magnitude", json_number(bin.magnitude)}, {"count", bin.count}};
    };
    Json::array_t codecs;
    codecs.reserve(moment.levels.size());
    for (std::size_t i = 0; i < moment.levels.size(); ++i)
      codecs.push_back(Json{{"finest_step", json_number(moment.finest_steps[i])},
                            {"levels", numbers_json(moment.levels[i])}});
    return Json{{"zeros", moment.zeros}, {"bins", json_each(moment.bins, each_bin)}, {"codecs", codecs}};
  };
  return {{"optimizers", optimizers_json(picture.optimizers)},
          {"m", each_moment(picture.moments[0])},
          {"v", each_moment(picture.moments[1])}};
}

MomentPicture read_picture(const JsonFields& fields) {
  MomentPicture picture{read_optimizers(fields)};
  const auto read_moment = [&](const JsonFields& stored) {
    MomentPicture::OfMoment moment{.zeros = stored.get<Count>("zeros")};
    for (const JsonFields& bin : stored.objects("bins"))
      moment.bins.push_back({bin.get<double>("magnitude"), bin.get<Count>("count")});
    for (const JsonFields& codec : stored.objects("codecs")) {
      const std::vector<double> levels = codec.get<std::vector<double>>("levels");
      moment.levels.emplace_back(levels.begin(), levels.end());
      moment.finest_steps.push_back(static_cast<float>(codec.get<double>("finest_step")));
    }
    if (moment.levels.size() != picture.optimizers.size())
      stored.reject("it needs a codec for each optimizer");
    return moment;
  };
  picture.moments = {read_moment(fields.object("m")), read_moment(fields.object("v"))};
  return picture;
}

Json size_json(const SizeComparison& size) {
  const auto each_state = [](const StateSize& state) {
    return Json{
        {"m_bytes", state.m_bytes}, {"v_bytes", state.v_bytes}, {"overhead_bytes", state.overhead_bytes}};
  };
  const auto each_run = [](const OptimizerRun& run) {
    return Json{{"optimizer", run.optimizer},
                {"seed", run.seed},
                {"diverged_at", json_count(run.diverged_at)},
                {"first_nonfinite_step", json_count(run.first_nonfinite_step)},
                {"points", points_json(run.points, kAdamValues)}};
  };
  return {{"parameters", size.parameters},
          {"states", json_each(size.states, each_state)},
          {"step_seconds", numbers_json(size.step_seconds)},
          {"runs", json_each(size.runs, each_run)},
          {"moments", size.picture ? picture_json(*size.picture) : Json()}};
}

SizeComparison read_size(const JsonFields& fields, std::size_t optimizers) {
  SizeComparison size{.parameters = fields.get<Count>("parameters"),
                      .step_seconds = fields.get<std::vector<double>>("step_seconds")};
  for (const JsonFields& state : fields.objects("states"))
    size.states.push_back(
        {state.get<Count>("m_bytes"), state.get<Count>("v_bytes"), state.get<Count>("overhead_bytes")});
  if (size.states.size() != optimizers ||
      (!size.step_seconds.empty() && size.step_seconds.size() != optimizers))
    fields.reject("it needs a state and a time for each optimizer");
  for (const JsonFields& run : fields.nonempty_objects("runs")) {
    size.runs.push_back({run.index("optimizer", optimizers), run.get<Count>("seed"),
                         read_points(run, kAdamValues), run.optional<Count>("diverged_at"),
                         run.optional<Count>("first_nonfinite_step")});
  }
  for (std::size_t i = 0; i < optimizers; ++i) {
    if (size.runs_of(i).empty()) fields.reject("it needs a run of each optimizer");
  }
  if (fields.has("moments")) size.picture = read_picture(fields.object("moments"));
  return size;
}

Json data_json(const AdamResult& result) {
  return {{"problem", result.problem->name},
          {"optimizers", optimizers_json(result.optimizers)},
          {"shown_optimizers", result.shown_optimizers},
          {"baseline", result.baseline},
          {"steps", result.steps},
          {"backend", result.backend},
          {"sizes", json_each(result.sizes, size_json)}};
}

AdamResult read_adam(const JsonFields& fields) {
  AdamResult result{.optimizers = read_optimizers(fields),
                    .steps = fields.get<Count>("steps"),
                    .is_complete = true,
                    .backend = fields.get<std::string>("backend")};
  const std::string problem = fields.get<std::string>("problem");
  fields.check([&] { result.problem = &problem_named(problem); });
  result.shown_optimizers = fields.index("shown_optimizers", result.optimizers.size() + 1);
  result.baseline = fields.index("baseline", result.optimizers.size());
  for (const JsonFields& size : fields.nonempty_objects("sizes"))
    result.sizes.push_back(read_size(size, result.optimizers.size()));
  return result;
}

Json data_json(const BenchmarkRows& rows) {
  const auto each_row = [](const BenchmarkRow& row) {
    return Json{{"kernel", row.work.kernel},
                {"variant", json_bytes(row.work.variant)},
                {"backend", row.work.backend},
                {"threads", row.work.threads},
                {"elements", row.work.elements},
                {"device", json_bytes(row.device)},
                {"processor", json_bytes(row.processor)},
                {"vector_width", row.vector_width},
                {"card", json_bytes(row.gpu)},
                {"version", row.version},
                {"repeats", row.repeats},
                {"median_seconds", json_number(row.seconds.median)},
                {"min_seconds", json_number(row.seconds.least)},
                {"max_seconds", json_number(row.seconds.most)},
                {"with_transfer_seconds", json_number(row.with_transfer_seconds)},
                {"gb_per_second", json_number(row.gb_per_second)},
                {"limit_gb_per_second", json_number(row.limit_gb_per_second)}};
  };
  return {{"timings", json_each(rows, each_row)}};
}

BenchmarkRows read_timings(const JsonFields& fields) {
  BenchmarkRows rows;
  for (const JsonFields& row : fields.nonempty_objects("timings")) {
    rows.push_back(
        {.work = {row.get<std::string>("kernel"), row.get<std::string>("variant"),
                  row.get<std::string>("backend"), row.get<Count>("threads"), row.get<Count>("elements")},
         .device = row.get<std::string>("device"),
         .processor = row.get<std::string>("processor"),
         .vector_width = row.get<std::string>("vector_width"),
         .gpu = row.get<std::string>("card"),
         .version = row.get<std::string>("version"),
         .repeats = row.get<Count>("repeats"),
         .seconds = {row.get<double>("median_seconds"), row.get<double>("min_seconds"),
                     row.get<double>("max_seconds")},
         .with_transfer_seconds = row.optional<double>("with_transfer_seconds"),
         .gb_per_second = row.get<double>("gb_per_second"),
         .limit_gb_per_second = row.get<double>("limit_gb_per_second")});
  }
  return rows;
}

}  // namespace

Json run_json(const SavedRun& run) {
  return std::visit([](const auto& data) { return data_json(data); }, run.data);
}

SavedRun read_run(const std::string& page, const JsonFields& fields) {
  if (page == "ste train") return {read_training(fields)};
  if (page == "adam") return {read_adam(fields)};
  if (page != "bench") fields.reject("the page '" + page + "' has no runs");
  return {read_timings(fields)};
}

}  // namespace quantscope
