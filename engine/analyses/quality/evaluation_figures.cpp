#include "engine/analyses/quality/evaluation_figures.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/analyses/quality/evaluation_report.h"
#include "engine/analyses/quality/group_map.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

constexpr const char* kKlUnit = "KL (nats)";

TradeOffPlot kl_against_size(const Evaluation& evaluation, const std::vector<std::size_t>& colours) {
  TradeOffPlot plot{.x = {"Bits per weight, all counted"},
                    .y = {"KL ± standard error", PlotAxis::Scale::log10},
                    .placeholder = "No candidate differs from the original."};
  for (std::size_t i = 0; i < evaluation.candidates().size(); ++i) {
    const Evaluated& candidate = evaluation.candidates()[i];
    const ScoreSummary& summary = candidate.summary;
    if (!(summary.kl > 0)) continue;
    const double error = summary.kl_error > 0 ? summary.kl_error : 0;
    plot.points.push_back(
        {.at = {candidate.bits(), summary.kl},
         .label = printable(candidate.name) +
                  (candidate.is_partial() ? " · " + percent(candidate.covered_share()) : ""),
         .group = plot.groups.size(),
         .is_hollow = candidate.is_partial(),
         .y_error = Span{summary.kl - error, summary.kl + error},
         .details = {{"KL", number_text(summary.kl) + " ± " + number_text(error)},
                     {"Perplexity", number_text(summary.perplexity)},
                     {"Same top token", percent(summary.same_top_share)},
                     {"Size", short_bytes(candidate.bytes)}},
         .key = i});
    plot.groups.push_back({printable(candidate.name), Series::Kind::dots, colours[i]});
  }
  std::ranges::stable_sort(plot.points, {}, [](const TradeOff& point) { return point.at.x; });
  return plot;
}

ShadedText text_by_kl(const Evaluation& evaluation, const Evaluated& candidate) {
  constexpr std::size_t kMostTokens = 4096;
  ShadedText text{.unit = "the KL of each token's prediction",
                  .darkest = candidate.summary.kl_p99 > 0 ? candidate.summary.kl_p99 : 1};
  const Count scored = scored_positions(evaluation.windows.context).size();
  const TokenScores& scores = candidate.scores.whole;
  for (std::size_t i = 0; i < std::min(scores.size(), kMostTokens); ++i) {
    if (i % scored == 0) {
      text.pieces.push_back(fmt::format("{}[window {}] …", i == 0 ? "" : "\n\n", i / scored));
      text.values.push_back(NAN);
    }
    text.pieces.push_back(evaluation.texts[evaluation.predicted_token(i)]);
    text.values.push_back(static_cast<float>(scores[i].kl));
  }
  if (scores.size() > kMostTokens) {
    text.pieces.push_back(fmt::format("\n\n[and {} more]", counted(scores.size() - kMostTokens, "token")));
    text.values.push_back(NAN);
  }
  return text;
}

HeatMap kl_by_layer_and_role(const Evaluated& candidate) {
  std::vector<double> values;
  values.reserve(candidate.group_summaries.size());
  for (const ScoreSummary& group : candidate.group_summaries) values.push_back(group.kl);
  return layer_role_map(candidate.groups, values, kKlUnit);
}

XyPlot kl_by_layer(const Evaluated& candidate, std::size_t colour) {
  XyPlot plot{.x = {"Layer", PlotAxis::Scale::whole},
              .y = {"KL of this alone"},
              .series = {{.name = "KL", .kind = Series::Kind::bars, .colour = colour, .bar_width = 0.8}},
              .y_from_zero = true};
  for (std::size_t i = 0; i < candidate.groups.size(); ++i) {
    plot.x.names.push_back(printable(split(candidate.groups[i].name, '.').back()));
    plot.series[0].points.push_back({static_cast<double>(i), candidate.group_summaries[i].kl});
  }
  return plot;
}

StackedBars kl_by_role(const Evaluated& candidate, std::size_t colour) {
  StackedBars plot{
      .parts = {{"KL", Series::Kind::bars, colour}}, .title = "KL of this role alone", .unit = "nats"};
  for (std::size_t i = 0; i < candidate.groups.size(); ++i) {
    if (!candidate.group_summaries[i].is_finite()) continue;
    plot.bars.push_back(printable(candidate.groups[i].name));
    plot.parts[0].points.push_back({0, candidate.group_summaries[i].kl});
  }
  return plot;
}

// Each bar has only the part of its own method, which gives it that method's colour.
StackedBars kl_by_method(const Evaluation& evaluation, const std::vector<Method>& methods) {
  StackedBars plot{.title = "KL divergence", .unit = "nats"};
  for (const Method method : methods)
    plot.parts.push_back({name_of(method), Series::Kind::bars, kind_colour(plot.parts.size())});
  for (const Evaluated& candidate : evaluation.candidates()) {
    const auto own = std::ranges::find(methods, candidate.method) - methods.begin();
    if (own == std::ssize(methods) || !candidate.summary.is_finite()) continue;
    plot.bars.push_back(printable(candidate.name));
    for (Series& part : plot.parts) part.points.push_back({0, 0});
    plot.parts[own].points.back().y = candidate.summary.kl;
  }
  return plot;
}

}  // namespace

std::vector<Figure> evaluation_figures(const Evaluation& evaluation, const EvaluateOptions& options,
                                       const FormatColours& colours) {
  std::vector<std::size_t> places;
  std::size_t spare = colours.size();
  for (const Evaluated& candidate : evaluation.candidates())
    places.push_back(colours.contains(candidate.key) ? colours.at(candidate.key) : spare++);
  std::string caption = title_of(evaluation.model->catalog()) + " · " + evaluation.windows.description();
  if (options.activations) caption += " · activations in " + options.activations->spec;
  if (options.kv) caption += " · KV cache in " + options.kv->spec;
  std::vector<Figure> figures = {
      {"quality", "KL against size", caption, kl_against_size(evaluation, places)}};
  if (const std::vector<Method> methods = options.chosen_methods(); methods.size() > 1)
    figures.push_back({"methods", "KL by method", caption, kl_by_method(evaluation, methods)});
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Evaluated& candidate = evaluation.candidates()[i];
    const std::string own_caption = printable(candidate.name) + " · " + caption;
    if (!candidate.groups.empty()) {
      Figure& figure =
          figures.emplace_back(Figure{"blame",
                                      "KL by " + (options.by == "tensor" ? "layer and role" : *options.by),
                                      own_caption,
                                      {},
                                      candidate.label,
                                      blame_statement(candidate)});
      if (options.group_by() == GroupBy::tensor) {
        figure.plot = kl_by_layer_and_role(candidate);
      } else if (options.group_by() == GroupBy::role) {
        figure.plot = kl_by_role(candidate, places[i]);
      } else {
        figure.plot = kl_by_layer(candidate, places[i]);
      }
    }
    figures.push_back(
        {"text", "The text, shaded by KL", own_caption, text_by_kl(evaluation, candidate), candidate.label});
  }
  return figures;
}

}  // namespace quantscope
