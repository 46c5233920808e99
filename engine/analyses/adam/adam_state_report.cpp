// The table and the findings of `adam state`.
#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/adam/adam_state.h"
#include "engine/analyses/columns.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

std::string pair_status(const Catalog& catalog, const PairResult& result) {
  if (!has_moments(catalog, result.pair))
    return obstacle(
        catalog.tensors[catalog.tensors[result.pair.m].has_values() ? result.pair.v : result.pair.m]);
  const Count invalid = catalog.tensors[result.pair.m].elements - result.sums[0].counted;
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
  const auto metric = [](const char* name, auto member) {
    return Field<Place>{column(name), [member](const Place& row) {
                          return optional_cell((row.first->sums[row.second].*member)());
                        }};
  };
  const Catalog* catalog = &result.source->catalog();
  return make_table<Place>(
      std::move(rows),
      {{column("tensor"), [](const Place& row) { return row.first->pair.name; }},
       {column("optimizer"), [owner](const Place& row) { return owner->optimizers[row.second].spec; }},
       {column("elements"),
        [catalog](const Place& row) { return count_cell(catalog->tensors[row.first->pair.m].elements); }},
       metric("m_sqnr_db", &CodecSums::m_sqnr_db),
       metric("v_sqnr_db", &CodecSums::v_sqnr_db),
       metric("v_zero_share", &CodecSums::v_zero_share),
       metric("update_error", &CodecSums::update_error),
       metric("max_update_ratio", &CodecSums::max_update_ratio),
       {column("status"), [catalog](const Place& row) { return pair_status(*catalog, *row.first); }},
       {column("backend"), [owner](const Place&) { return owner->backend; }}});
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
    std::string text = fmt::format("{} changes the updates by {}", result.optimizers[i].spec,
                                   error < 1 ? percent(error) : three_digits(error) + "× their size");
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
