#include "engine/analyses/quality/evaluation_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/analyses/columns.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

using SharedEvaluation = std::shared_ptr<const Evaluation>;

Table quality_table(const SharedEvaluation& evaluation, const EvaluateOptions& options) {
  using Row = const Evaluated*;
  std::vector<Row> rows;
  for (const Evaluated& row : evaluation->rows) rows.push_back(&row);
  std::vector<Field<Row>> fields = {
      {column("candidate"), [evaluation](Row row) { return row->label; }},
      {main_column("bytes"), [](Row row) { return count_cell(row->bytes); }},
      {column("bits_per_weight"), [](Row row) { return row->bits(); }},
      {column("tokens"), [](Row row) { return count_cell(row->summary.tokens); }}};
  for (const auto& [name, member] : {std::pair("perplexity", &ScoreSummary::perplexity),
                                     {"perplexity_error", &ScoreSummary::perplexity_error},
                                     {"kl", &ScoreSummary::kl},
                                     {"kl_error", &ScoreSummary::kl_error},
                                     {"kl_median", &ScoreSummary::kl_median},
                                     {"kl_p99", &ScoreSummary::kl_p99},
                                     {"kl_max", &ScoreSummary::kl_max},
                                     {"same_top_share", &ScoreSummary::same_top_share}})
    fields.push_back(
        {column(name), [figure = member](Row row) { return defined_cell(row->summary.*figure); }});
  fields.push_back({column("backend"), [evaluation](Row) { return evaluation->backend; }});
  fields.push_back({column("covered_share"), [](Row row) { return row->covered_share(); }});
  fields.back().column.is_idle = fields.back().column.detail =
      std::ranges::none_of(rows, &Evaluated::is_partial);
  for (const auto& [name, format] : {std::pair("activations", options.activations), {"kv", options.kv}}) {
    fields.push_back({column(name), [spec = format ? Cell(format->spec) : Cell(), original = rows.front()](
                                        Row row) { return row == original ? Cell() : spec; }});
    fields.back().column.is_idle = !format;
  }
  fields.push_back(
      {column("method"), [](Row row) { return row->method ? Cell(name_of(*row->method)) : Cell(); }});
  fields.back().column.is_idle = !options.calibration.text;
  return make_table(std::move(rows), std::move(fields));
}

Table blame_table(const SharedEvaluation& evaluation) {
  using Row = std::pair<const Evaluated*, std::size_t>;
  std::vector<Row> rows;
  for (const Evaluated& candidate : evaluation->candidates()) {
    for (std::size_t i = 0; i < candidate.groups.size(); ++i) rows.emplace_back(&candidate, i);
  }
  const auto summary = [](Row row) { return row.first->group_summaries[row.second]; };
  return make_table<Row>(
      std::move(rows),
      {{column("candidate"), [evaluation](Row row) { return row.first->label; }},
       {column("group"), [](Row row) { return row.first->groups[row.second].name; }},
       {column("kl"), [summary](Row row) { return defined_cell(summary(row).kl); }},
       {column("kl_share"),
        [summary](Row row) { return defined_cell(summary(row).kl / row.first->kl_of_groups()); }},
       {column("kl_error"), [summary](Row row) { return defined_cell(summary(row).kl_error); }}});
}

// The original's KL is always zero, so it has rows only if there is no candidate.
Table token_table(const SharedEvaluation& evaluation) {
  const std::size_t first = evaluation->rows.size() > 1 ? 1 : 0;
  const std::size_t scored = evaluation->rows.front().scores.whole.size();
  Table table{.rows = (evaluation->rows.size() - first) * scored};
  for (const char* name : {"candidate", "window", "position", "token", "text", "kl", "nll"})
    table.columns.push_back(column(name));
  table.cell = [=](std::size_t row, std::size_t place) {
    const Evaluated& candidate = evaluation->rows[first + row / scored];
    const TokenScore& score = candidate.scores.whole[row % scored];
    const Count token = evaluation->predicted_token(row % scored);
    const Count context = evaluation->windows.context;
    return std::array{Cell(candidate.label),           count_cell(token / context),
                      count_cell(token % context - 1), count_cell(evaluation->windows.tokens[token]),
                      Cell(evaluation->texts[token]),  defined_cell(score.kl),
                      defined_cell(score.nll)}[place];
  };
  return table;
}

std::string with_error(double value, double error) {
  if (!std::isnormal(error) || error < 1e-8 || error > 1e6) return three_digits(value);
  // Both are given to the second digit of the error.
  const int decimals = std::max(1 - static_cast<int>(std::floor(std::log10(error))), 0);
  return fmt::format("{:.{}f} ± {:.{}f}", value, decimals, error, decimals);
}

std::string kl_statement(const Evaluated& candidate, const Evaluated& original) {
  const std::string kl = "a KL of " + with_error(candidate.summary.kl, candidate.summary.kl_error);
  return candidate.bytes == original.bytes ? kl : fmt::format("{} at {:.2f} bits", kl, candidate.bits());
}

std::string coverage_statement(const Evaluation& evaluation) {
  std::string statement;
  for (const Evaluated& candidate : evaluation.candidates()) {
    if (candidate.is_partial())
      statement += fmt::format("{} can hold only {} of the weights, and leaves the rest unquantized. ",
                               printable(candidate.name), percent(candidate.covered_share()));
  }
  return statement;
}

// A format that quantizes only a part of the model is not ranked among others.
std::string ranking_statement(const Evaluation& evaluation) {
  const Evaluated& original = evaluation.rows.front();
  std::vector<const Evaluated*> ranked;
  for (const Evaluated& candidate : evaluation.candidates()) {
    if (candidate.summary.is_finite() && (!candidate.is_partial() || evaluation.candidates().size() == 1))
      ranked.push_back(&candidate);
  }
  if (ranked.empty())
    return "The original's perplexity is " +
           with_error(original.summary.perplexity, original.summary.perplexity_error) + ".";
  std::ranges::stable_sort(ranked, {}, [](const Evaluated* candidate) { return candidate->summary.kl; });
  const Evaluated& best = *ranked.front();
  const auto perplexity_of = [](const Evaluated& row) {
    return row.summary.perplexity < 1000 ? number_text(row.summary.perplexity)
                                         : three_digits(row.summary.perplexity);
  };
  const auto effect_of = [&](const Evaluated& candidate) {
    return fmt::format("{} has {}, takes perplexity from {} to {}, and keeps {} of the top tokens.",
                       printable(candidate.name), kl_statement(candidate, original), perplexity_of(original),
                       perplexity_of(candidate), percent(candidate.summary.same_top_share));
  };
  if (ranked.size() == 1) return effect_of(best);
  Words tied;
  double highest = 0;
  for (const Evaluated* candidate : ranked) {
    if (kl_differs(best.scores.whole, candidate->scores.whole)) continue;
    tied.push_back(printable(candidate->name));
    highest = candidate->summary.kl;
  }
  std::string statement =
      tied.size() == 1
          ? fmt::format("{} stays closest to the original, with {}.", tied.front(),
                        kl_statement(best, original))
          : fmt::format("{} tie for closest to the original, within the noise: their KL is {} to {}.",
                        join_as_prose(tied), three_digits(best.summary.kl), three_digits(highest));
  if (ranked.back()->method && kl_differs(best.scores.whole, ranked.back()->scores.whole))
    statement += ' ' + effect_of(*ranked.back());
  // Whoever names another checkpoint wants to hear of it, wherever it ranks.
  std::string of_checkpoints;
  for (const Evaluated* candidate : ranked) {
    if (!candidate->method) of_checkpoints += effect_of(*candidate) + ' ';
  }
  return of_checkpoints + statement;
}

Notices candidate_warnings(const Evaluation& evaluation) {
  const double original = evaluation.rows.front().summary.perplexity;
  Notices warnings;
  Words broken;
  for (const Evaluated& candidate : evaluation.candidates()) {
    const std::string name = printable(candidate.name);
    if (!candidate.summary.is_finite())
      warnings.emplace_back("Under " + name + ", the model's output is not finite.");
    if (candidate.summary.perplexity > 2 * original)
      broken.push_back(fmt::format("{} times as high under {}",
                                   three_digits(candidate.summary.perplexity / original), name));
    if (candidate.groups_cancel())
      warnings.emplace_back(
          "The groups of " + name +
          (candidate.shares_errors ? " make up for each other" : " have far more KL apart than together") +
          ", so none can be blamed. Methods such as AWQ and GPTQ move scales or errors from one group to "
          "another.");
  }
  if (!broken.empty())
    warnings.emplace_back("The model breaks: its perplexity is " + join_as_prose(broken) + ".");
  return warnings;
}

}  // namespace

std::string blame_statement(const Evaluated& candidate) {
  const double sum = candidate.kl_of_groups();
  if (!(sum > 0) || candidate.groups_cancel()) return {};
  const std::size_t top = std::ranges::max_element(candidate.group_summaries, {}, &ScoreSummary::kl) -
                          candidate.group_summaries.begin();
  Words tied = {printable(candidate.groups[top].name)};
  double lowest = candidate.group_summaries[top].kl;
  for (std::size_t i = 0; i < candidate.groups.size(); ++i) {
    if (i == top || kl_differs(candidate.scores.groups[top], candidate.scores.groups[i])) continue;
    tied.push_back(printable(candidate.groups[i].name));
    lowest = std::min(lowest, candidate.group_summaries[i].kl);
  }
  const std::string share = percent(candidate.group_summaries[top].kl / sum);
  if (tied.size() == 1)
    return fmt::format("Under {}, {} causes the most KL: {} of the groups' sum.", printable(candidate.name),
                       tied.front(), share);
  return fmt::format("Under {}, {} tie for the most KL: {} to {} of the groups' sum.",
                     printable(candidate.name), some_of(tied), percent(lowest / sum), share);
}

Result evaluation_report(const SharedEvaluation& evaluation, const EvaluateOptions& options) {
  const Catalog& catalog = evaluation->model->catalog();
  const Count scored = evaluation->rows.front().summary.tokens;
  Result result{
      .finding = ranking_statement(*evaluation),
      .warnings = evaluation->warnings,
      .notes = with_origin(catalog, {{NoticeKind::caveat,
                                      fmt::format("This rests on {}, scored in {}.", counted(scored, "token"),
                                                  evaluation->windows.description())}}),
      .extent = counted(evaluation->windows.tokens.size(), "token")};
  Words also;
  if (options.activations) also.push_back("activations in " + options.activations->spec);
  if (options.kv) also.push_back("keys and values in " + options.kv->spec);
  if (!also.empty() &&
      options.formats.size() + options.plans.size() + options.mixtures.size() + options.others.size() > 0)
    result.finding.insert(0, "With " + join_as_prose(also) + ": ");
  result.finding.insert(0, coverage_statement(*evaluation));
  const auto worst =
      std::ranges::max_element(evaluation->rows, {}, [](const Evaluated& row) { return row.kl_of_groups(); });
  if (const std::string blame = blame_statement(*worst); !blame.empty()) result.finding += ' ' + blame;
  append(result.warnings, candidate_warnings(*evaluation));
  // Each format repeats the notes on the rules.
  for (const Notice& note : evaluation->notes) {
    if (std::ranges::count(result.notes, note) == 0) result.notes.push_back(note);
  }
  const Invocation command = invocation_of(options);
  if (options.by) result.tables.push_back({"blame", command, blame_table(evaluation)});
  if (options.per_token) result.tables.push_back({"tokens", command, token_table(evaluation)});
  result.tables.push_back({"quality", with_argument(with_argument(command, "by", ""), "per-token", ""),
                           quality_table(evaluation, options)});
  return result;
}

}  // namespace quantscope
