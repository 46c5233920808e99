#include "engine/calibration/methods/calibrated_encoder.h"

#include <algorithm>

#include "engine/backends/cpu/matrix_product.h"
#include "engine/calibration/methods/line_search.h"
#include "engine/calibration/methods/method.h"
#include "engine/quantize/packing.h"

namespace quantscope {
namespace {

// Trials of a longer block take too long with their errors passed on, and gain little from it.
constexpr Count kLongestFedBlock = 128;

// Encodes one panel of rows. A place is an index into the rounding order.
class PanelEncoder {
 public:
  PanelEncoder(std::span<const float> rows, const RoundingOrder& order, const LineRule& rule,
               PanelStore& store)
      : order_(order),
        rule_(rule),
        store_(store),
        size_(order.columns.size()),
        values_(size_),
        errors_(size_),
        ranks_(size_),
        lines_(order.blocks.size()) {
    for (Count row = 0; row < rows.size() / size_; ++row) {
      for (Count place = 0; place < size_; ++place)
        values_[place][row] = math::finite_or_zero(rows[row * size_ + order.columns[place]]);
    }
  }

  void run() {
    if (rule_.has_units) {
      for (const Range places : order_.blocks)
        lines_[block_at(places)] = search_lines(alone(places), rule_, [](StoredLines&) {}, nullptr);
      store_.choose_units(lines_);
    }
    for (const Range places : order_.blocks) encode_block(places);
    std::vector<cpu::PerRow<std::uint8_t>> by_column(size_);
    for (Count place = 0; place < size_; ++place) by_column[order_.columns[place]] = ranks_[place];
    store_.write(lines_, by_column);
  }

 private:
  [[nodiscard]] Count block_at(Range places) const { return order_.columns[places.begin] / rule_.block; }

  [[nodiscard]] cpu::PanelColumns alone(Range places) const {
    return {places.size(), &values_[places.begin], &values_[places.begin], &order_.weights[places.begin],
            nullptr};
  }

  // Returns the columns with the errors of all earlier places in their targets. It is valid until the next
  // call.
  cpu::PanelColumns fed(Range places) {
    if (order_.feedback.empty()) return alone(places);
    const Count count = places.size();
    const float* shares = &order_.feedback[places.begin];
    targets_.assign(&values_[places.begin], &values_[places.begin] + count);
    if (places.begin > 0)
      cpu::compute({count, cpu::kPanelRows, places.begin, shares, size_, errors_[0].data(), cpu::kPanelRows,
                    false, targets_[0].data(), cpu::kPanelRows, 1, true, true});
    within_.resize(count * count);
    for (Count i = 0; i < count; ++i) {
      for (Count j = i + 1; j < count; ++j) within_[j * count + i] = shares[(places.begin + i) * size_ + j];
    }
    return {count, &values_[places.begin], targets_.data(), &order_.weights[places.begin], within_.data()};
  }

  void encode_block(Range places) {
    const Count block = block_at(places);
    const bool is_long = places.size() > kLongestFedBlock;
    const cpu::PanelColumns whole = is_long ? alone(places) : fed(places);
    const auto snap = [&](StoredLines& lines) { store_.snap(block, lines); };
    if (rule_.is_fixed) {
      snap(lines_[block]);
    } else {
      lines_[block] = search_lines(whole, rule_, snap, &errors_[places.begin]);
    }
    for (Count first = places.begin; first < places.end; first += kLongestFedBlock) {
      cpu::PanelFloats costs;
      cpu::widest_panel_kernel()(
          is_long ? fed({first, std::min(first + kLongestFedBlock, places.end)}) : whole, rule_.levels,
          lines_[block], costs, &errors_[first], &ranks_[first]);
    }
  }

  const RoundingOrder& order_;
  const LineRule& rule_;
  PanelStore& store_;
  Count size_;
  // These three have an item for each place.
  std::vector<cpu::PanelFloats> values_;
  std::vector<cpu::PanelFloats> errors_;
  std::vector<cpu::PerRow<std::uint8_t>> ranks_;
  std::vector<StoredLines> lines_;  // by block, in the row's own order
  std::vector<cpu::PanelFloats> targets_;
  std::vector<float> within_;
};

}  // namespace

const RoundingOrder& CalibratedEncoder::order_for(Count block, Execution& execution) {
  const std::scoped_lock lock(mutex_);
  if (!orders_.contains(block)) orders_[block] = hessian_.rounding_order(block, execution);
  return orders_.at(block);
}

PackedTensor CalibratedEncoder::encode(const TensorView& view, const Format& format, Execution& execution) {
  if (!can_be_calibrated(format)) return quantize(view, format, execution);
  const std::unique_ptr<BlockStore> store =
      format.is_gguf() ? gguf_block_store(view, format) : scaled_block_store(view, format, execution);
  const LineRule& rule = store->rule;
  const RoundingOrder& order = order_for(rule.block, execution);
  execution.run_in_order(math::divide_up(view.rows(), cpu::kPanelRows), [&](Count panel) {
    const Range rows{panel * cpu::kPanelRows, std::min((panel + 1) * cpu::kPanelRows, view.rows())};
    const std::vector<float> values =
        read_floats(view, {rows.begin * view.columns(), rows.end * view.columns()});
    PanelEncoder(values, order, rule, *store->panel(rows)).run();
    return Execution::Merge();
  });
  return std::move(store->packed);
}

std::vector<float> restored_floats(const PackedTensor& packed, Execution& execution) {
  std::vector<float> values(packed.elements());
  restore(packed, DType::f32, values.data(), values.size() * sizeof(float), execution);
  return values;
}

}  // namespace quantscope
