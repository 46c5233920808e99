// The table and the findings of `adam state`.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/analyses/adam/adam_state.h"
#include "engine/analyses/columns.h"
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

}  // namespace

Table state_table(const StateResult& result) {
  using Place = std::pair<const PairResult*, std::size_t>;
  const auto owner = std::make_shared<const StateResult>(result);
  std::vector<Place> rows;
  for (const PairResult& pair : owner->pairs) {
    for (std::size_t i = 0; i < result.optimizers.size(); ++i) rows.emplace_back(&pair, i);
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
       metric("v_rms", &CodecSums::v_rms, false)});
}

std::vector<std::string> state_findings(const StateResult& result) {
  std::vector<std::string> sentences;
  for (std::size_t i = 0; i < result.optimizers.size(); ++i) {
    CodecSums total;
    for (const PairResult& pair : result.pairs) total.merge(pair.sums[i]);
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
    sentences.push_back(text + ".");
  }
  return sentences;
}

}  // namespace quantscope
