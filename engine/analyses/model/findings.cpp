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

std::string nothing_measured(const ModelResult& result) {
  if (result.is_comparison()) return "No weights could be compared.";
  const std::vector<TensorInfo>& tensors = result.source->catalog().tensors;
  if (result.tensors.empty() && std::ranges::count(tensors, TensorKind::optimizer, &TensorInfo::kind) > 0)
    return "This holds optimizer state, and no weights.";
  return "Nothing here is quantized: every tensor is unread, kept, empty, not a float or not held by these "
         "formats.";
}

std::string hardest_hit(const Total& total, const std::string& label) {
  const std::string name = printable(total.hit_hardest()->info->name);
  if (total.costliest == nullptr)
    return fmt::format("{}, at {} under {}", name, decibel_text(total.worst_sqnr_db), label);
  return fmt::format("{}, with {} of the cost under {}", name,
                     percent(total.highest_cost / total.weighted->cost), label);
}

// Every total must have a worst tensor, and cover as much as the others.
Finding ranking_of(const std::vector<Total>& totals, const ModelResult& result) {
  const auto spec = [&](const Total& total) { return result.candidates[total.format].label(); };
  const auto figures = [](const Total& total) {
    const std::string weighted =
        total.weighted ? fmt::format(", or {:.1f} weighted,", total.weighted->sqnr_db()) : "";
    return fmt::format("{}{} at {:.2f} bits per weight", decibel_text(total.sqnr_db()), weighted,
                       (total.coverage.is_partial() ? total.measured_bits() : total.bits()).value_or(0));
  };
  const bool by_cost =
      std::ranges::all_of(totals, [](const Total& total) { return total.weighted.has_value(); });
  const Total& best = *std::ranges::min_element(totals, {}, [&](const Total& total) {
    return by_cost ? total.weighted->cost : -total.sqnr_db().value_or(0);
  });
  const Total& smallest = *std::ranges::min_element(totals, {}, &Total::bytes);
  const Total& hardest = *std::ranges::min_element(totals, {}, [&](const Total& total) {
    return by_cost ? -total.highest_cost : total.worst_sqnr_db.value_or(0);
  });

  if (result.is_comparison() && best.noise == 0)
    return {
        fmt::format("As float32, the finite weights of {} that could be compared are the same.", spec(best)),
        "",
        {{best.worst->selected.index, 0}}};
  const char* verdict = totals.size() == 1 ? "gives"
                        : by_cost          ? "has the least cost:"
                                           : "has the least error:";
  std::string text = fmt::format("{}{} {} {}", best.coverage.is_partial() ? "On the rest, " : "", spec(best),
                                 verdict, figures(best));
  if (smallest.bytes < best.bytes)
    text += fmt::format("; {} is the smallest: {}", spec(smallest), figures(smallest));
  text += ".";
  if (totals.size() < result.candidates.size()) text += " Formats that hold fewer values are not ranked.";
  if (hardest.measured > hardest.worst->info->elements) {
    text += "\nHit hardest is " + hardest_hit(hardest, spec(hardest));
    if (smallest.hit_hardest() != hardest.hit_hardest())
      text += ", and " + hardest_hit(smallest, spec(smallest));
    text += '.';
  }
  return {.statement = text, .subject = {{hardest.hit_hardest()->selected.index, hardest.format}}};
}

Finding statement_on(const ModelResult& result) {
  std::vector<Total> totals = summarize(result, Grouping::none);
  if (totals.empty()) return {nothing_measured(result)};
  // Only the formats that cover the most values are ranked, so that none wins by leaving tensors out.
  const Total widest = std::ranges::max(totals, {}, &Total::measured);
  std::erase_if(
      totals, [&](const Total& total) { return total.worst == nullptr || total.measured < widest.measured; });
  Finding finding = totals.empty() ? Finding{nothing_measured(result)} : ranking_of(totals, result);
  finding.statement.insert(0, coverage_preface(result.source->catalog(), widest.coverage));
  if (!widest.coverage.is_partial() && !result.is_comparison()) finding.warning = widest.coverage.statement();
  return finding;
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
  if (!others.empty()) text += fmt::format("\nAlso damaged: {}.", join_as_prose(others));
  finding.warning = trim(text + ' ' + finding.warning);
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
