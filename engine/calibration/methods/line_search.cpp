#include "engine/calibration/methods/line_search.h"

#include <algorithm>
#include <cmath>

namespace quantscope {
namespace {

using cpu::kPanelRows;

class LineSearch {
 public:
  LineSearch(const cpu::PanelColumns& columns, const LineRule& rule,
             const std::function<void(StoredLines&)>& snap, cpu::PanelFloats* errors)
      : columns_(columns), rule_(rule), snap_(snap), errors_(errors), low_(columns.targets[0]), high_(low_) {
    for (Count i = 1; i < columns.count; ++i) {
      for (Count row = 0; row < kPanelRows; ++row) {
        low_[row] = math::smaller(low_[row], columns.targets[i][row]);
        high_[row] = math::larger(high_[row], columns.targets[i][row]);
      }
    }
    for (Count row = 0; rule.must_span_zero && rule.has_offset && row < kPanelRows; ++row) {
      low_[row] = math::smaller(low_[row], 0.0F);
      high_[row] = math::larger(high_[row], 0.0F);
    }
  }

  StoredLines run() {
    rule_.has_offset ? try_ranges() : try_steps();
    return best_;
  }

 private:
  // `line_of` gives a row's step and offset.
  template <class LineOf>
  void attempt(const LineOf& line_of) {
    StoredLines lines{};
    for (Count row = 0; row < kPanelRows; ++row) std::tie(lines.step[row], lines.offset[row]) = line_of(row);
    snap_(lines);
    cpu::PanelFloats costs;
    cpu::widest_panel_kernel()(columns_, rule_.levels, lines, costs, errors_, nullptr);
    if (std::exchange(is_first_, false)) {
      best_ = lines;
      least_ = costs;
    }
    for (Count row = 0; row < kPanelRows; ++row) {
      const bool wins = costs[row] < least_[row];
      least_[row] = wins ? costs[row] : least_[row];
      best_.step[row] = wins ? lines.step[row] : best_.step[row];
      best_.offset[row] = wins ? lines.offset[row] : best_.offset[row];
      best_.step_code[row] = wins ? lines.step_code[row] : best_.step_code[row];
      best_.offset_code[row] = wins ? lines.offset_code[row] : best_.offset_code[row];
    }
  }

  // Maps the value of largest magnitude to `level` times `reach`. A reach above 1 clips it.
  void try_reach(float level, float reach) {
    const float factor = 1 / (level * reach);
    const bool is_signed = rule_.step_may_be_negative;
    attempt([&](Count row) {
      const float step = (high_[row] >= -low_[row] ? high_[row] : low_[row]) * factor;
      return std::pair(is_signed ? step : std::abs(step), 0.0F);
    });
  }

  void try_steps() {
    constexpr int kTrials = 32;
    const auto [lowest, highest, codebook] = rule_.levels;
    const float widest = -lowest >= highest ? lowest : highest;
    try_reach(widest, 1);
    for (int trial = 0; trial < kTrials; ++trial) {
      const float reach = 0.8F * std::pow(1.6F, static_cast<float>(trial) / kTrials);
      try_reach(widest, reach);
      // Under the other sign, even levels give nearly the same codes, so fewer trials do.
      if (rule_.step_may_be_negative && (codebook != nullptr || trial % 4 == 0)) try_reach(highest, reach);
    }
    for (const float reach : {1.35F, 1.5F, 1.7F, 2.0F, 2.4F, 3.0F}) try_reach(widest, reach);
    for (const float change : {0.06F, 0.03F, 0.015F, 0.008F, 0.004F, 0.002F}) {
      for (const float factor : {1 + change, 1 - change})
        attempt([&](Count row) { return std::pair(best_.step[row] * factor, 0.0F); });
    }
  }

  // Cuts these shares off the two ends of the range. A negative share widens it.
  void try_range(float below, float above) {
    const float per_step = (1 - below - above) / rule_.levels.highest;
    attempt([&](Count row) {
      const float range = high_[row] - low_[row];
      return std::pair(range * per_step, low_[row] + range * below);
    });
  }

  void try_ranges() {
    const float steps = rule_.levels.highest;
    // The fewer the levels, the more of the range it pays to cut off.
    const float unit = 0.25F / std::sqrt(steps);
    constexpr int kTrials = 10;  // at each end
    const auto share_of = [&](int trial) {
      return unit * (1.7F * static_cast<float>(trial) / static_cast<float>(kTrials - 1) - 0.6F);
    };
    try_range(0, 0);
    for (int below = 0; below < kTrials; ++below) {
      for (int above = 0; above < kTrials; ++above) try_range(share_of(below), share_of(above));
    }
    for (const float share : {0.12F, 0.18F, 0.24F, 0.3F}) try_range(share, share);
    for (const float change : {0.4F, 0.2F, 0.1F, 0.05F, 0.025F}) {
      for (const float sign : {change, -change}) {
        attempt([&](Count row) {
          return std::pair(best_.step[row], best_.offset[row] + sign * best_.step[row]);
        });
        attempt([&](Count row) {
          return std::pair(best_.step[row] * (1 + 2 * sign / steps),
                           best_.offset[row] - sign * best_.step[row]);
        });
      }
    }
  }

  const cpu::PanelColumns& columns_;
  const LineRule& rule_;
  const std::function<void(StoredLines&)>& snap_;
  cpu::PanelFloats* errors_;
  cpu::PanelFloats low_;
  cpu::PanelFloats high_;
  StoredLines best_{};
  cpu::PanelFloats least_{};
  bool is_first_ = true;
};

}  // namespace

StoredLines search_lines(const cpu::PanelColumns& columns, const LineRule& rule,
                         const std::function<void(StoredLines&)>& snap, cpu::PanelFloats* errors) {
  return LineSearch(columns, rule, snap, errors).run();
}

}  // namespace quantscope
