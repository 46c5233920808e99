#include "engine/workspace/version_1.h"

#include <nlohmann/json.hpp>

#include "engine/analyses/adam/adam_command.h"
#include "engine/analyses/benchmark/bench_command.h"
#include "engine/analyses/gradients/train_command.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/result_json.h"

namespace quantscope {
namespace {

Invocation invocation_in(const JsonFields& table) {
  const Words words = table.get<Words>("command");
  if (words.empty()) table.reject("its command is empty");
  const bool has_two_words = words.size() > 1 && find_command(words[0] + ' ' + words[1]) != nullptr;
  Invocation invocation{has_two_words ? words[0] + ' ' + words[1] : words[0]};
  require_command(table, invocation);
  const DescribedOptions described = find_command(invocation.command)->describe();
  // The positional fields come first in every table.
  auto next_positional = described.fields.begin();
  for (std::size_t i = has_two_words ? 2 : 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with("--")) {
      if (next_positional == described.fields.end() || next_positional->kind != OptionField::Kind::positional)
        table.reject("its command has a word too many: " + word);
      invocation.arguments[next_positional++->name] = {word};
      continue;
    }
    const std::size_t equals = word.find('=');
    const bool is_followed_by_value = i + 1 < words.size() && !words[i + 1].starts_with("--");
    invocation.arguments[word.substr(2, equals - 2)].push_back(equals != std::string::npos
                                                                   ? word.substr(equals + 1)
                                                               : is_followed_by_value ? words[++i]
                                                                                      : "on");
  }
  require_command(table, invocation);
  return invocation;
}

std::vector<Optimizer> read_optimizers(const JsonFields& fields) {
  std::vector<Optimizer> optimizers;
  for (const std::string& spec : fields.get<Words>("optimizers"))
    fields.check([&] { optimizers.push_back(parse_optimizer(spec)); });
  return optimizers;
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
                    .diverged_at = stored.optional<Count>("diverged_at"),
                    .step_collapsed = stored.get<bool>("step_collapsed")};
    for (const JsonFields& point : stored.nonempty_objects("points"))
      run.points.push_back({point.get<Count>("step"), point.optional<double>("loss"),
                            point.optional<double>("test_accuracy"), point.optional<double>("dead_share"),
                            point.optional<double>("flip_rate")});
    if (run.name != kFloatBaseline && run.name != kRoundedBaseline)
      stored.check([&] { run.colour = parse_estimators({run.name}).front().colour; });
    if (!run.diverged_at && !run.points.back().test_accuracy) stored.reject("it ends with no test_accuracy");
    result.runs.push_back(std::move(run));
  }
  return result;
}

MomentPicture read_picture(const JsonFields& fields) {
  MomentPicture picture{read_optimizers(fields)};
  const auto read_moment = [&](const JsonFields& stored) {
    MomentPicture::OfMoment moment{.zeros = stored.get<Count>("zeros")};
    for (const JsonFields& bin : stored.objects("bins"))
      moment.bins.push_back({bin.get<double>("magnitude"), bin.get<Count>("count")});
    for (const JsonFields& codec : stored.objects("codecs")) {
      const auto levels = codec.get<std::vector<double>>("levels");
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

SizeComparison read_size(const JsonFields& fields, std::size_t optimizers) {
  SizeComparison size{.parameters = fields.get<Count>("parameters"),
                      .step_seconds = fields.get<std::vector<double>>("step_seconds")};
  for (const JsonFields& state : fields.objects("states"))
    size.states.push_back(
        {state.get<Count>("m_bytes"), state.get<Count>("v_bytes"), state.get<Count>("overhead_bytes")});
  if (size.states.size() != optimizers ||
      (!size.step_seconds.empty() && size.step_seconds.size() != optimizers))
    fields.reject("it needs a state and a time for each optimizer");
  for (const JsonFields& stored : fields.nonempty_objects("runs")) {
    OptimizerRun& run = size.runs.emplace_back(OptimizerRun{stored.index("optimizer", optimizers),
                                                            stored.get<Count>("seed"),
                                                            {},
                                                            stored.optional<Count>("diverged_at"),
                                                            stored.optional<Count>("first_nonfinite_step")});
    for (const JsonFields& point : stored.nonempty_objects("points"))
      run.points.push_back({point.get<Count>("step"), point.optional<double>("loss"),
                            point.optional<double>("test_accuracy"), point.optional<double>("drift"),
                            point.optional<double>("max_abs_weight"),
                            point.optional<double>("v_zero_share")});
  }
  for (std::size_t i = 0; i < optimizers; ++i) {
    if (size.runs_of(i).empty()) fields.reject("it needs a run of each optimizer");
  }
  if (fields.has("moments")) size.pictures = {read_picture(fields.object("moments"))};
  return size;
}

AdamResult read_adam(const JsonFields& fields) {
  AdamResult result{.optimizers = read_optimizers(fields),
                    .steps = fields.get<Count>("steps"),
                    .is_complete = true,
                    .backend = fields.get<std::string>("backend")};
  const auto problem = fields.get<std::string>("problem");
  fields.check([&] { result.problem = &problem_named(problem); });
  result.shown_optimizers = fields.index("shown_optimizers", result.optimizers.size() + 1);
  result.baseline = fields.index("baseline", result.optimizers.size());
  for (const JsonFields& size : fields.nonempty_objects("sizes"))
    result.sizes.push_back(read_size(size, result.optimizers.size()));
  return result;
}

}  // namespace

PageSettings migrated_settings(const PageSettings& settings) {
  PageSettings renamed;
  for (const auto& [key, values] : settings)
    renamed[key == "SOURCE" ? "source" : key.starts_with("--") ? key.substr(2) : key] = values;
  return renamed;
}

void read_version_1_result(const JsonFields& fields, const ResultBulk& bulk, SavedResult& saved) {
  Result result{.finding = fields.get<std::string>("finding")};
  if (const auto notes = fields.get<std::string>("notes"); !notes.empty()) result.notes = {notes};
  for (const JsonFields& table : fields.nonempty_objects("tables"))
    result.tables.push_back({table.get<std::string>("name"), invocation_in(table), bulk.table(table)});
  saved.is_abridged = !fields.has("run");

  const Invocation command = result.tables.front().command;
  if (fields.has("run") && command.command == TrainingOptions::kCommand) {
    result = training_result(read_training(fields.object("run")), command);
    result.finding = fields.get<std::string>("finding");
  } else if (fields.has("run") && command.command == AdamOptions::kCommand) {
    result = adam_result(read_adam(fields.object("run")), command);
  } else if (fields.has("run")) {
    // A benchmark's table has every timing of its run.
    const BenchmarkRows rows = benchmark_rows(result.tables.front().table);
    if (command.command != BenchmarkOptions::kCommand || rows.empty())
      fields.reject("it has a run, but no table of one");
    result.figures = benchmark_result(rows, command, {}, {}, false).figures;
  }
  saved.result = std::make_shared<const Result>(std::move(result));
}

}  // namespace quantscope
