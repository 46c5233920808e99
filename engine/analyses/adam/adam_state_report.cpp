// The table and the findings of `adam state`.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/analyses/adam/adam_state.h"
#include "engine/analyses/adam/tensor_groups.h"
#include "engine/analyses/columns.h"
#include "engine/checkpoints/layouts/optimizer/state_names.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

std::string pair_status(const Catalog& catalog, const PairResult& result) {
  const TensorInfo& v = catalog.tensors[result.pair.v];
  if (!has_moments(catalog, result.pair))
    return obstacle(v.has_values() ? catalog.tensors[*result.pair.m] : v);
  const Count invalid = v.elements - result.sums[0].counted;
  return invalid == 0 ? "ok" : "non-finite values or negative v: " + std::to_string(invalid);
}

constexpr double kMostSafeError = 0.1;
// A verdict of safe must rest on at least this share of the state.
constexpr double kLeastTellingShare = 0.9;

// A pair is unsafe at the limits beyond which a run no longer tracks 32 bits. It is empty if nothing was
// counted.
std::string pair_verdict(const PairResult& pair, std::size_t optimizer) {
  const std::optional<double> risk = pair.risk(optimizer);
  if (!risk) return {};
  if (*risk > kMostTrackingDrift || pair.sums[optimizer].max_update_ratio() > kMostTrackingWeightRatio)
    return "unsafe";
  return *risk > kMostSafeError ? "doubtful" : "safe";
}

Column state_verdict_column() {
  Column verdict = column("verdict");
  verdict.help = "safe, doubtful or unsafe, by the error of the updates after one encoding";
  return verdict;
}

// Shares of all the values of optimizer state in the source.
struct StateCoverage {
  double covered = 0;
  double coded = 0;  // covered, but stored in 8 bits or fewer already, so that their loss cannot be seen

  explicit StateCoverage(const StateResult& result) {
    const Catalog& catalog = result.source->catalog();
    double all = 0;
    for (const PairResult& pair : result.pairs) {
      const TensorInfo& v = catalog.tensors[pair.pair.v];
      const auto values = static_cast<double>(pair.sums[0].counted * (pair.pair.m ? 2 : 1));
      covered += values;
      coded += !dtype_named(v.stored_type) && v.stored_type != kFactoredType ? values : 0;
    }
    for (const TensorInfo& tensor : catalog.tensors) {
      // A single value is a count of steps.
      if (tensor.kind() == TensorKind::optimizer && tensor.elements > 1)
        all += static_cast<double>(tensor.elements);
    }
    all = std::max({all, covered, 1.0});
    covered /= all;
    coded /= all;
  }
};

// What one optimizer does to the whole state.
struct StateVerdict {
  std::string optimizer;
  CodecSums total;
  Words endangered;  // the pairs that are not safe, from the most at risk
  std::string riskiest;
  std::string word = "safe";
  std::string suggested_spec;
  bool codes_any = false;

  StateVerdict(const StateResult& result, std::size_t which) : optimizer(result.optimizers[which].spec) {
    for (const PairResult& pair : result.pairs) {
      total.merge(pair.sums[which]);
      const Count elements = result.source->catalog().tensors[pair.pair.v].elements;
      codes_any =
          codes_any || !result.optimizers[which].for_tensor(pair.pair.name).codecs_for(elements).is_float32();
    }
    const std::vector<const PairResult*> ranked = result.by_risk(which);
    riskiest = ranked.front()->pair.name;
    for (const PairResult* pair : ranked) {
      const std::string own = pair_verdict(*pair, which);
      if (own.empty() || own == "safe") continue;
      endangered.push_back(pair->pair.name);
      if (word != "unsafe") word = own;
    }
    const StateCoverage coverage(result);
    if (!endangered.empty()) riskiest = endangered.front();
    if (word == "safe" && (coverage.covered - coverage.coded < kLeastTellingShare || total.v.signal == 0))
      word = "unknown";
    if (!codes_any) word = "not coded";
    suggest(result, result.optimizers[which]);
  }

 private:
  // A rule is of no use if it keeps most of the state at 32 bits.
  void suggest(const StateResult& result, const Optimizer& own) {
    Words globs;
    for (const std::string& name : endangered) {
      if (std::ranges::count(globs, role_glob(name)) == 0) globs.push_back(role_glob(name));
    }
    if (globs.empty() || own.is_baseline()) return;
    const Optimizer keeping = parse_optimizer(own.spec_keeping(globs));
    Count kept = 0;
    for (const PairResult& pair : result.pairs)
      kept += keeping.for_tensor(pair.pair.name).is_baseline() ? pair.sums[0].counted : 0;
    if (2 * kept <= total.counted) suggested_spec = keeping.canonical;
  }
};

std::string verdict_statement(const StateVerdict& verdict, Count pairs) {
  if (!verdict.codes_any)
    return " It codes none of these tensors, which are kept, too small, or not whole blocks.";
  if (verdict.word == "safe") return " It looks safe.";
  if (verdict.total.v.signal == 0) return " Every v is zero, so there is nothing to judge.";
  if (verdict.word == "unknown")
    return " Too little of the state was measured at full precision to call it safe.";
  return fmt::format(" It is {}: {} of {} {} at risk, most of all {}.{}", verdict.word,
                     verdict.endangered.size(), counted(pairs, "tensor"),
                     verdict.endangered.size() == 1 ? "is" : "are", printable(verdict.riskiest),
                     verdict.suggested_spec.empty() ? "" : " Try " + printable(verdict.suggested_spec) + ".");
}

}  // namespace

Table state_table(const StateResult& result) {
  using Place = std::pair<const PairResult*, std::size_t>;
  const auto owner = std::make_shared<const StateResult>(result);
  std::vector<Place> rows;
  for (const PairResult& pair : owner->pairs) {
    for (std::size_t i = 0; i < result.optimizers.size(); ++i) rows.emplace_back(&pair, i);
  }
  const auto ranks = std::make_shared<std::map<Place, Count>>();
  for (std::size_t i = 0; i < result.optimizers.size(); ++i) {
    Count rank = 0;
    for (const PairResult* pair : owner->by_risk(i)) (*ranks)[{pair, i}] = ++rank;
  }
  const auto metric = [](const char* name, auto member, bool needs_m = true) {
    return Field<Place>{
        column(name), [member, needs_m](const Place& row) {
          const bool is_defined = row.first->pair.m || !needs_m;
          return optional_cell(is_defined ? (row.first->sums[row.second].*member)() : std::nullopt);
        }};
  };
  const Catalog* catalog = &result.source->catalog();
  return make_table<Place>(
      std::move(rows),
      {{column("tensor"), [](const Place& row) { return row.first->pair.name; }},
       {column("optimizer"), [owner](const Place& row) { return owner->optimizers[row.second].spec; }},
       {column("elements"),
        [catalog](const Place& row) { return count_cell(catalog->tensors[row.first->pair.v].elements); }},
       metric("m_sqnr_db", &CodecSums::m_sqnr_db),
       metric("v_sqnr_db", &CodecSums::v_sqnr_db, false),
       metric("v_zero_share", &CodecSums::v_zero_share, false),
       metric("update_error", &CodecSums::update_error),
       metric("max_update_ratio", &CodecSums::max_update_ratio),
       {column("status"), [catalog](const Place& row) { return pair_status(*catalog, *row.first); }},
       {column("backend"), [owner](const Place&) { return owner->backend; }},
       metric("m_rms", &CodecSums::m_rms),
       metric("v_rms", &CodecSums::v_rms, false),
       {column("risk_rank"),
        [ranks](const Place& row) {
          return row.first->risk(row.second) ? count_cell(ranks->at(row)) : Cell();
        }},
       {state_verdict_column(), [](const Place& row) { return pair_verdict(*row.first, row.second); }}});
}

Table state_summary_table(const StateResult& result) {
  using Row = const StateVerdict&;
  std::vector<StateVerdict> rows;
  rows.reserve(result.optimizers.size());
  for (std::size_t i = 0; i < result.optimizers.size(); ++i) rows.emplace_back(result, i);
  const bool has_m =
      std::ranges::any_of(result.pairs, [](const PairResult& pair) { return pair.pair.m.has_value(); });
  Column covered = column("covered_share");
  covered.help = "The share of the optimizer's state that the verdict rests on";
  return make_table<StateVerdict>(
      std::move(rows),
      {{column("optimizer"), [](Row row) { return row.optimizer; }},
       {state_verdict_column(), [](Row row) { return row.word; }},
       {column("update_error"),
        [has_m](Row row) { return has_m ? optional_cell(row.total.update_error()) : Cell(); }},
       {column("v_zero_share"), [](Row row) { return optional_cell(row.total.v_zero_share()); }},
       {covered, [share = StateCoverage(result).covered](Row) { return share; }},
       {column("tensors_at_risk"), [](Row row) { return count_cell(row.endangered.size()); }},
       {column("riskiest_tensor"), [](Row row) { return row.riskiest; }},
       {column("suggested_spec"), [](Row row) { return row.suggested_spec; }}});
}

Notices state_warnings(const StateResult& result) {
  Words names;
  names.reserve(result.pairs.size());
  for (const PairResult& pair : result.pairs) names.push_back(pair.pair.name);
  Notices warnings = unmatched_keep_warnings(result.optimizers, names);
  const StateCoverage coverage(result);
  if (coverage.covered < kLeastTellingShare)
    warnings.emplace_back(
        fmt::format("Only {} of the optimizer's state was measured. The rest is excluded, unread, not finite "
                    "or not a moment of Adam.",
                    percent(coverage.covered)));
  return warnings;
}

std::vector<std::string> state_findings(const StateResult& result) {
  std::vector<std::string> sentences;
  for (std::size_t i = 0; i < result.optimizers.size(); ++i) {
    const StateVerdict verdict(result, i);
    const CodecSums& total = verdict.total;
    if (total.counted == 0) return {"There are no finite moments."};
    const auto ratio_in = [i](const PairResult& pair) {
      return pair.sums[i].largest_update > 0 ? pair.sums[i].max_update_ratio() : std::nullopt;
    };
    const PairResult& worst = *std::ranges::max_element(result.pairs, {}, ratio_in);
    const double error = *total.update_error();
    std::string text = result.optimizers[i].spec;
    if (std::ranges::any_of(result.pairs, [](const PairResult& pair) { return pair.pair.m.has_value(); })) {
      text +=
          " changes the updates by " + (error < 1 ? percent(error) : three_digits(error) + "× their size");
    } else {
      text += " changes v by " + percent(total.v.noise == 0 ? 0 : std::sqrt(total.v.noise / total.v.signal));
    }
    if (total.lost_v > 0)
      text += fmt::format(", and loses {} of all v to zero", percent(*total.v_zero_share()));
    if (ratio_in(worst) > 1.5)
      text += fmt::format("; the largest update of {} grows {}×", printable(worst.pair.name),
                          three_digits(*ratio_in(worst)));
    sentences.push_back(text + "." + verdict_statement(verdict, result.pairs.size()));
  }
  sentences.push_back(
      fmt::format("This rests on {} of the optimizer's state.", percent(StateCoverage(result).covered)));
  return sentences;
}

}  // namespace quantscope
