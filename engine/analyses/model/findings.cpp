#include "engine/analyses/model/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/analyses/model/checkpoint_comparison.h"
#include "engine/analyses/model/summary.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// At this SQNR, a row's error is a quarter of its amplitude, which is worse than a 4-bit format usually
// gives.
constexpr double kRuinedRowDb = 12;
// If the tensor's SQNR exceeds its median row's by this much, a few large rows dominate it.
constexpr double kMisleadingGapDb = 10;
constexpr double kPoorRowDb = 18;
// The largest of a billion Gaussian values is about 6 times their RMS.
constexpr double kGaussianRatio = 6;
constexpr double kOutlierRatio = 10;

std::string decibel_text(std::optional<double> value) {
  return fmt::format("{:.1f} dB", value.value_or(NAN));
}

std::string row_damage(const ErrorMetrics& metrics) {
  std::vector<std::string> facts = {
      fmt::format("{} of its values become zero", percent(metrics.zeroed_share().value_or(0))),
      fmt::format("its median row is at {}", decibel_text(metrics.median_row_sqnr_db))};
  if (metrics.dead_rows > 0) facts.push_back("it loses " + counted(metrics.dead_rows, "whole row"));
  return join_as_prose(facts);
}

Finding statement_on(const ModelResult& result) {
  std::vector<Total> totals = summarize(result, Grouping::none);
  std::erase_if(totals, [](const Total& total) { return total.worst == nullptr; });
  if (totals.empty() && result.is_comparison()) return {"No weights could be compared."};
  if (totals.empty())
    return {
        "Nothing here is quantized: every tensor is kept, empty, not a float or not held by these formats."};
  // Only the formats that cover the most values are ranked, so that none wins by leaving tensors out.
  const Count most_covered = std::ranges::max(totals, {}, &Total::covered).covered;
  const bool some_cover_less =
      std::erase_if(totals, [&](const Total& total) { return total.covered < most_covered; }) > 0;
  const auto spec = [&](const Total& total) { return result.candidates[total.format].label(); };
  const auto figures = [](const Total& total) {
    return fmt::format("{} at {:.2f} bits per weight", decibel_text(total.sqnr_db()),
                       total.bits().value_or(0));
  };
  const auto lowest = [&](auto key) {
    return *std::min_element(totals.begin(), totals.end(), [&](auto& a, auto& b) { return key(a) < key(b); });
  };
  const Total best = lowest([](const Total& total) { return -total.sqnr_db().value_or(0); });
  const Total smallest = lowest([](const Total& total) { return total.bytes; });
  const Total hardest = lowest([](const Total& total) { return total.worst_sqnr_db; });

  if (result.is_comparison() && best.noise == 0)
    return {
        fmt::format("As float32, the finite weights of {} that could be compared are the same.", spec(best)),
        "",
        {{best.worst->selected.index, 0}}};
  std::string text = fmt::format("{} {} {}", spec(best), totals.size() > 1 ? "has the least error:" : "gives",
                                 figures(best));
  if (smallest.bytes < best.bytes)
    text += fmt::format("; {} is the smallest: {}", spec(smallest), figures(smallest));
  if (best.covered < best.to_quantize && !result.is_comparison())
    text += ", on " + percent(static_cast<double>(best.covered) / static_cast<double>(best.to_quantize)) +
            " of the values";
  text += some_cover_less ? ". Formats that hold fewer values are not ranked." : ".";
  if (hardest.covered > hardest.worst->info->elements) {
    text += fmt::format("\nHit hardest is {}, at {} under {}.", printable(hardest.worst->info->name),
                        decibel_text(hardest.worst_sqnr_db), spec(hardest));
  }
  return {.statement = text, .subject = {{hardest.worst->selected.index, hardest.format}}};
}

void add_warning(Finding& finding, const ModelResult& result) {
  struct Damage {
    const TensorResult* tensor;
    std::size_t format;
    const ErrorMetrics* metrics;
  };
  std::vector<Damage> damaged;
  for (const auto& tensor : result.tensors) {
    for (std::size_t format = 0; format < result.candidates.size() && !tensor->selected.kept; ++format) {
      const std::optional<ErrorMetrics>& metrics = tensor->formats[format].metrics;
      if (metrics && has_hidden_damage(*metrics)) damaged.push_back({tensor.get(), format, &*metrics});
    }
  }
  if (damaged.empty()) return;
  std::stable_sort(damaged.begin(), damaged.end(), [](const Damage& a, const Damage& b) {
    return a.metrics->median_row_sqnr_db < b.metrics->median_row_sqnr_db;
  });
  const Damage& worst = damaged.front();
  std::string text =
      fmt::format("The totals hide damage to {} under {}: {}.", printable(worst.tensor->info->name),
                  result.candidates[worst.format].label(), row_damage(*worst.metrics));
  constexpr std::size_t kMostNamed = 2;
  std::vector<std::string> others;
  for (std::size_t i = 1; i < std::min(damaged.size(), kMostNamed + 1); ++i) {
    others.push_back(fmt::format("{} ({})", printable(damaged[i].tensor->info->name),
                                 result.candidates[damaged[i].format].label()));
  }
  if (damaged.size() > kMostNamed + 1)
    others.push_back(fmt::format("{} more", damaged.size() - kMostNamed - 1));
  finding.warning = others.empty() ? text : fmt::format("{}\nAlso damaged: {}.", text, join_as_prose(others));
  finding.subject = {worst.tensor->selected.index, worst.format};
}

void add_nonfinite_warning(Finding& finding, const ModelResult& result) {
  std::vector<const TensorResult*> found;
  for (const auto& tensor : result.tensors) {
    if (std::ranges::any_of(tensor->formats, [](const FormatResult& each) {
          return each.metrics && each.metrics->sums.nonfinite > 0;
        }))
      found.push_back(tensor.get());
  }
  if (found.empty()) return;
  if (finding.warning.empty()) finding.subject = {found[0]->selected.index, 0};
  finding.warning += fmt::format("{}NaN or infinite values in {}{} are left out of every figure.",
                                 finding.warning.empty() ? "" : " ", printable(found[0]->info->name),
                                 found.size() > 1 ? " and " + counted(found.size() - 1, "other tensor") : "");
}

}  // namespace

bool has_hidden_damage(const ErrorMetrics& metrics) {
  if (!metrics.median_row_sqnr_db) return false;
  const double median = *metrics.median_row_sqnr_db;
  const bool misleads = median < kPoorRowDb && metrics.sqnr_db().value_or(0) - median > kMisleadingGapDb;
  return misleads || median < kRuinedRowDb || metrics.dead_rows > 0;
}

Finding model_finding(const ModelResult& result) {
  Finding finding = statement_on(result);
  add_warning(finding, result);
  add_nonfinite_warning(finding, result);
  if (result.is_comparison() && result.is_complete())
    finding.warning = trim(mismatch_statement(result) + '\n' + finding.warning);
  return finding;
}

std::string weighted_statement(const ModelResult& result, const TensorInfo& tensor,
                               const Candidate& candidate) {
  const auto found = std::ranges::find(result.tensors, &tensor, &TensorResult::info);
  const auto place = std::ranges::find(result.candidates, candidate.key(), &Candidate::key);
  if (!result.importance || found == result.tensors.end() || place == result.candidates.end()) return {};
  if (const auto& weighted = (*found)->formats[place - result.candidates.begin()].weighted)
    return fmt::format("Weighted by importance, it is at {}.", decibel_text(weighted->sqnr_db()));
  return (*found)->unweighted.empty() ? ""
                                      : fmt::format("It has no weighted figure: {}.", (*found)->unweighted);
}

Finding tensor_finding(const Candidate& candidate, const ErrorMetrics& metrics,
                       const std::vector<LargeValue>& largest) {
  if (largest.empty()) return {"No value of this tensor is finite."};
  if (metrics.sums.signal == 0) return {"Every finite value of this tensor is zero."};
  Finding finding;
  finding.statement =
      metrics.sums.noise == 0
          ? fmt::format("{} holds this tensor exactly.", candidate.label())
          : fmt::format("Under {} this tensor is at {}, and its median row at {}.", candidate.label(),
                        decibel_text(metrics.sqnr_db()), decibel_text(metrics.median_row_sqnr_db));
  const LargeValue& top = largest.front();
  const double ratio = std::abs(static_cast<double>(top.value)) / metrics.rms().value_or(1);
  finding.statement += fmt::format(" The largest value, {:.4g} at {}, is {:.1f}× the RMS", top.value,
                                   index_text(top.index), ratio);
  if (ratio < kOutlierRatio) {
    finding.statement += ratio < kGaussianRatio ? ": nothing stands far out." : ".";
  } else if (candidate.other() != nullptr || candidate.format()->bits() > 8) {
    finding.statement += fmt::format(", and carries {} of the energy.", percent(top.energy_share));
  } else {
    const char* reach = candidate.format()->block_kind() == BlockRule::Kind::tensor ? "every other value"
                        : candidate.format()->block_kind() == BlockRule::Kind::row  ? "its row"
                                                                                    : "its block";
    finding.statement += fmt::format(", carries {} of the energy, and sets the step for {}.",
                                     percent(top.energy_share), reach);
  }
  if (has_hidden_damage(metrics))
    finding.warning = fmt::format("This tensor is damaged: {}. ", row_damage(metrics));
  if (metrics.sums.nonfinite > 0) {
    finding.warning += fmt::format("It has {}, coded as zero and left out.",
                                   counted(metrics.sums.nonfinite, "non-finite value"));
  }
  return finding;
}

}  // namespace quantscope
