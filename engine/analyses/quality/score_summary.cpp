#include "engine/analyses/quality/score_summary.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace quantscope {
namespace {

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// It is NaN for one value.
double standard_error_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size() - 1) / static_cast<double>(values.size()));
}

double quantile_of(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  return std::lerp(sorted[static_cast<std::size_t>(place)],
                   sorted[static_cast<std::size_t>(std::ceil(place))], place - std::floor(place));
}

}  // namespace

ScoreSummary summarize_scores(const TokenScores& scores) {
  std::vector<double> nll;
  std::vector<double> kl;
  for (const TokenScore& score : scores) {
    nll.push_back(score.nll);
    kl.push_back(score.kl);
  }
  const double mean_kl = mean_of(kl);
  if (!std::isfinite(mean_kl)) return {scores.size(), NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  const double perplexity = std::exp(mean_of(nll));
  std::ranges::sort(kl);
  const auto same = std::ranges::count(scores, true, &TokenScore::has_same_top);
  return {scores.size(),
          perplexity,
          perplexity * standard_error_of(nll),
          mean_kl,
          standard_error_of(kl),
          quantile_of(kl, 0.5),
          quantile_of(kl, 0.99),
          kl.back(),
          static_cast<double>(same) / static_cast<double>(scores.size())};
}

bool kl_differs(const TokenScores& a, const TokenScores& b) {
  constexpr std::size_t kStretch = 32;
  std::vector<double> differences(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) differences[i] = a[i].kl - b[i].kl;
  std::vector<double> stretches;
  for (std::size_t first = 0; first + kStretch <= a.size(); first += kStretch)
    stretches.push_back(mean_of(std::span(differences).subspan(first, kStretch)));
  const double error =
      std::max(standard_error_of(differences), stretches.size() > 1 ? standard_error_of(stretches) : 0);
  return std::abs(mean_of(differences)) > 2 * error;
}

}  // namespace quantscope
