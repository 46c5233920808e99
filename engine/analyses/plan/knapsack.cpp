// Greedy steps first solve the linear relaxation, which gives a price per byte and a lower bound on the cost.
// A search over the offers that lose least at that price then closes the gap, as far as a fixed amount of
// work allows.
#include "engine/analyses/plan/knapsack.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace quantscope {
namespace {

using OfferGroups = std::vector<std::vector<Offer>>;
using Picks = std::vector<std::size_t>;

Offer total_of(const OfferGroups& groups, const Picks& picks) {
  Offer total;
  for (std::size_t i = 0; i < groups.size(); ++i) total += groups[i][picks[i]];
  return total;
}

// A change from a group's relaxed pick to another offer. Its loss is its extra cost plus the price of its
// extra bytes. Any allocation costs the lower bound, plus the losses of its swaps, plus the price of its
// unused bytes.
struct Swap {
  std::size_t group;
  std::size_t offer;
  std::int64_t bytes;
  double cost;
  double loss;
};

class SwapSearch {
 public:
  // Costs and sizes are relative to the relaxed picks, which leave `room` bytes unused.
  SwapSearch(std::int64_t room, double price, double cost_to_beat)
      : room_(room), bound_(-price * static_cast<double>(room)), best_cost_(cost_to_beat) {}

  // Each group's swaps must be sorted by rising loss. Returns true if the search was exhaustive.
  bool run(std::vector<std::vector<Swap>> groups) {
    constexpr Count kMostWork = 600'000;
    std::ranges::stable_sort(groups, {}, [](const std::vector<Swap>& swaps) { return swaps.front().loss; });
    for (const std::vector<Swap>& swaps : groups) {
      if (swaps.front().loss >= gap()) break;
      if (work_ > kMostWork) return false;
      extend(swaps);
    }
    return is_exhaustive_;
  }

  [[nodiscard]] double gap() const { return best_cost_ - bound_; }

  // Applies the best swaps to the relaxed picks. Returns false if none beat the cost that was given.
  bool apply_best(Picks& picks) const {
    for (std::size_t at = best_; at != kNone; at = trail_[at].previous)
      picks[trail_[at].group] = trail_[at].offer;
    return best_ != kNone;
  }

 private:
  static constexpr std::size_t kNone = SIZE_MAX;
  struct Link {
    std::size_t previous;
    std::size_t group;
    std::size_t offer;
  };
  struct State {
    std::int64_t bytes = 0;
    double cost = 0;
    double loss = 0;
    std::size_t link = kNone;
    const Swap* unlinked = nullptr;  // its last swap, which joins the trail only if the state survives
  };

  void extend(const std::vector<Swap>& swaps) {
    std::vector<State> all = states_;
    for (const Swap& swap : swaps) {
      if (swap.loss >= gap()) break;
      const auto middle = std::ssize(all);
      for (const State& state : states_) {
        if (state.loss + swap.loss < gap())
          all.push_back(
              {state.bytes + swap.bytes, state.cost + swap.cost, state.loss + swap.loss, state.link, &swap});
      }
      std::ranges::inplace_merge(all, all.begin() + middle, {},
                                 [](const State& state) { return std::pair(state.bytes, state.cost); });
      work_ += all.size();
    }
    states_.clear();
    for (State& state : all) {
      if (state.loss >= gap() || (!states_.empty() && state.cost >= states_.back().cost)) continue;
      if (const Swap* swap = std::exchange(state.unlinked, nullptr)) {
        trail_.push_back({state.link, swap->group, swap->offer});
        state.link = trail_.size() - 1;
      }
      states_.push_back(state);
      if (state.bytes > room_ || state.cost >= best_cost_) continue;
      best_cost_ = state.cost;
      best_ = state.link;
    }
    thin_out();
  }

  void thin_out() {
    constexpr std::size_t kMostStates = 20'000;
    if (states_.size() <= kMostStates) return;
    is_exhaustive_ = false;
    std::ranges::nth_element(states_, states_.begin() + kMostStates, {}, &State::loss);
    states_.resize(kMostStates);
    std::ranges::sort(states_, {}, &State::bytes);
  }

  std::int64_t room_;
  double bound_;
  double best_cost_;
  std::size_t best_ = kNone;
  std::vector<State> states_ = {State()};  // by rising size and falling cost
  std::vector<Link> trail_;
  Count work_ = 0;
  bool is_exhaustive_ = true;
};

std::vector<Swap> swaps_of(std::size_t group, const std::vector<Offer>& offers, const Picks& useful,
                           std::size_t picked, double price) {
  std::vector<Swap> swaps;
  for (const std::size_t offer : useful) {
    const auto bytes = static_cast<std::int64_t>(offers[offer].bytes - offers[picked].bytes);
    const double cost = offers[offer].cost - offers[picked].cost;
    if (offer != picked)
      swaps.push_back({group, offer, bytes, cost, std::max(cost + price * static_cast<double>(bytes), 0.0)});
  }
  std::ranges::stable_sort(swaps, {}, &Swap::loss);
  return swaps;
}

}  // namespace

Knapsack::Knapsack(std::vector<std::vector<Offer>> groups) : groups_(std::move(groups)) {
  for (const std::vector<Offer>& offers : groups_) {
    Picks order(offers.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](std::size_t i) { return std::pair(offers[i].bytes, offers[i].cost); });
    Picks& useful = useful_.emplace_back();
    for (const std::size_t i : order) {
      if (useful.empty() || offers[i].cost < offers[useful.back()].cost) useful.push_back(i);
    }
    least_ += offers[useful.front()];
    add_steps(useful_.size() - 1);
  }
  std::ranges::stable_sort(steps_, std::greater(), &Step::gain_per_byte);
}

void Knapsack::add_steps(std::size_t group) {
  const std::vector<Offer>& offers = groups_[group];
  const auto step = [&](std::size_t from, std::size_t to) {
    const Count bytes = offers[to].bytes - offers[from].bytes;
    return Step{group, from, to, bytes, (offers[from].cost - offers[to].cost) / static_cast<double>(bytes)};
  };
  const std::size_t first = steps_.size();
  for (std::size_t i = 1; i < useful_[group].size(); ++i) {
    Step next = step(useful_[group][i - 1], useful_[group][i]);
    for (; steps_.size() > first && steps_.back().gain_per_byte < next.gain_per_byte; steps_.pop_back())
      next = step(steps_.back().from, next.to);
    steps_.push_back(next);
  }
}

Allocation Knapsack::solve(Count budget) const {
  Picks relaxed;
  relaxed.reserve(useful_.size());
  for (const Picks& useful : useful_) relaxed.push_back(useful.front());
  Count room = budget - least_.bytes;
  auto step = steps_.begin();
  for (; step != steps_.end() && step->bytes <= room; room -= step++->bytes) relaxed[step->group] = step->to;
  const Offer base = total_of(groups_, relaxed);
  if (step == steps_.end()) return {relaxed, base, base.cost};

  const double price = step->gain_per_byte;
  Picks greedy = relaxed;
  for (Count left = room; step != steps_.end(); ++step) {
    if (greedy[step->group] != step->from || step->bytes > left) continue;
    greedy[step->group] = step->to;
    left -= step->bytes;
  }
  std::vector<std::vector<Swap>> swaps;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (useful_[group].size() > 1)
      swaps.push_back(swaps_of(group, groups_[group], useful_[group], relaxed[group], price));
  }
  SwapSearch search(static_cast<std::int64_t>(room), price, total_of(groups_, greedy).cost - base.cost);
  const bool is_proved = search.run(std::move(swaps));
  Allocation found{search.apply_best(relaxed) ? relaxed : greedy};
  found.total = total_of(groups_, found.picks);
  found.least_possible_cost = found.total.cost - (is_proved ? 0 : std::max(search.gap(), 0.0));
  return found;
}

std::vector<Offer> Knapsack::frontier() const {
  Picks last;
  last.reserve(useful_.size());
  for (const Picks& useful : useful_) last.push_back(useful.back());
  // Start from the largest size. Its costs are so small that subtracting from larger ones would lose them.
  std::vector<Offer> corners = {total_of(groups_, last)};
  std::for_each(steps_.rbegin(), steps_.rend(), [&](const Step& step) {
    corners.push_back({corners.back().bytes - step.bytes,
                       corners.back().cost + step.gain_per_byte * static_cast<double>(step.bytes)});
  });
  std::ranges::reverse(corners);
  return corners;
}

}  // namespace quantscope
