#include <numeric>

#include "engine/analyses/model/findings.h"
#include "engine/analyses/tensor/error_profile.h"
#include "engine/analyses/tensor/heat_map.h"
#include "engine/analyses/tensor/histograms.h"
#include "engine/analyses/tensor/largest_values.h"
#include "engine/analyses/tensor/sweeps.h"
#include "engine/backends/cpu/cpu_backend.h"
#include "engine/checkpoints/synthetic/generated_source.h"
#include "engine/core/error.h"
#include "engine/formats/registry.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class ViewsTest : public QObject {
  Q_OBJECT

  Execution execution_{cpu_backend()};
  // Under int8 the step is 1, and it is restored as 127 0 2 / -74 0 3.
  std::shared_ptr<const TensorSource> small_ = source_of({127, 0.25F, 1.5F, -74, 0, 3.125F}, {2, 3});
  InspectedTensor tensor_{small_, 0, {}, parse_format("int8")};

  static qint64 peak_kilobytes() {
    const QByteArray status = read_file("/proc/self/status");
    return status.mid(status.indexOf("VmHWM:") + 6, 16).trimmed().split(' ').front().toLongLong();
  }

 private Q_SLOTS:
  void histograms_count_every_value() {
    const Histogram values = value_histogram(tensor_, std::nullopt, execution_);  // 201 bins, each 1 wide
    QVERIFY((values.range == Interval{-74, 127}));
    std::vector<Count> expected(201);
    for (const std::size_t bin : {0, 74, 74, 75, 77, 200}) ++expected[bin];
    QCOMPARE(values.counts, expected);
    QCOMPARE(values.levels.size(), 255U);
    QCOMPARE(values.levels[130], 3.0F);

    const Histogram part = value_histogram(tensor_, Interval{0, 2}, execution_);
    QCOMPARE(std::accumulate(part.counts.begin(), part.counts.end(), Count{0}), 3U);
    const Histogram errors = error_histogram(tensor_, std::nullopt, execution_);
    QCOMPARE(errors.counts[100], 3U);
    QCOMPARE(errors.counts[200], 1U);
    QCOMPARE(errors.counts[50], 1U);
  }

  void profiles_sum_rows_and_columns() {
    const auto rows = error_profile(tensor_, Direction::rows, execution_);
    QS_NEAR(rows.at(0).metrics.mse().value(), 0.3125 / 3, 1e-12);
    QS_NEAR(rows.at(1).metrics.mse().value(), 0.015625 / 3, 1e-12);
    const auto columns = error_profile(tensor_, Direction::columns, execution_);
    QS_NEAR(columns.at(0).metrics.mse().value(), 0, 0);
    QS_NEAR(columns.at(2).metrics.mse().value(), 0.265625 / 2, 1e-12);
  }

  void profiles_of_a_large_tensor_equal_plain_loops() {
    constexpr Count kRows = 5;
    constexpr Count kColumns = 70'001;  // neighbours share a line, and rows cross chunks
    const Floats values = gaussian(kRows * kColumns);
    const Floats restored = Engine{cpu_backend()}.round_trip(values, "nf4");
    const InspectedTensor tensor(source_of(values, {kRows, kColumns}), 0, {}, parse_format("nf4"));
    for (const Direction direction : {Direction::rows, Direction::columns}) {
      std::vector<double> noise(direction == Direction::rows ? kRows : (kColumns + 1) / 2);
      for (Count i = 0; i < values.size(); ++i) {
        noise[direction == Direction::rows ? i / kColumns : i % kColumns / 2] +=
            std::pow(static_cast<double>(restored[i]) - values[i], 2);
      }
      const auto lines = error_profile(tensor, direction, execution_);
      QCOMPARE(lines.size(), noise.size());
      for (std::size_t i = 0; i < lines.size(); ++i)
        QS_NEAR(lines[i].metrics.sums.noise, noise[i], 1e-9 * noise[i]);
    }
  }

  void codes_are_counted() {
    std::map<int, Count> used;
    for (const CodeUse& use : code_use(tensor_, execution_)) {
      if (use.count > 0) used[use.code.code] = use.count;
    }
    QCOMPARE(used, (std::map<int, Count>{{-74, 1}, {0, 2}, {2, 1}, {3, 1}, {127, 1}}));
  }

  void the_largest_values_keep_the_tensors_own_indices() {
    Floats values(24, 0);
    values[1 * 12 + 2 * 4 + 3] = -4;
    values[1] = 3;
    const InspectedTensor tensor(source_of(values, {2, 3, 4}), 0, {.axes = {{"*", 1}}}, parse_format("int8"));
    const auto largest = largest_values(tensor, execution_);
    QCOMPARE(largest[0].index, (Shape{1, 2, 3}));
    QCOMPARE(largest[0].row, 2U);
    QCOMPARE(largest[0].column, 7U);
    QS_NEAR(largest[0].energy_share, 16.0 / 25, 1e-7);
    QCOMPARE(largest[1].index, (Shape{0, 0, 1}));
    QS_NEAR(largest[1].cumulative_energy_share, 1, 1e-7);
  }

  void sweeps_vary_the_block_and_the_threshold() {
    Floats values(32, 0.25F);
    values[0] = 127;
    const InspectedTensor tensor(source_of(values), 0, {}, parse_format("int8"));
    const auto blocks = block_sweep(tensor, execution_);
    QCOMPARE(blocks.size(), 3U);
    for (const BlockPoint& point : blocks) {  // only the outlier's own block loses its other values
      QCOMPARE(point.bytes, 32 + 4 * (32 / point.block));
      QS_NEAR(point.metrics.sums.noise, 0.0625 * static_cast<double>(point.block - 1), 1e-6);
    }
    const auto clips = clipping_sweep(tensor, execution_);
    QCOMPARE(clips.back().threshold, 127.0F);
    for (const ClipPoint& point : clips)
      QS_NEAR(point.metrics.max_abs_error().value(), std::max(127 - point.threshold, 0.25F), 1e-4);
  }

  void the_heat_map_pools_by_magnitude_down_to_single_numbers() {
    QCOMPARE(heat_map(tensor_, {{0, 2}, {0, 3}}, 2, 1, execution_).values, (Floats{127, -74}));
    const TensorMap part = heat_map(tensor_, {{0, 2}, {1, 3}}, 100, 100, execution_);
    QCOMPARE(part.values, (Floats{0.25F, 1.5F, 0, 3.125F}));
    QCOMPARE(part.errors, (Floats{-0.25F, 0.5F, 0, -0.125F}));
  }

  void one_outlier_among_two_to_the_28_is_found_in_bounded_memory() {
    constexpr Count kSide = 16384;
    constexpr Count kPlanted = 12345 * kSide + 6789;
    const Floats background = gaussian(4096);
    const ValueGenerator generate = [&](Range range, float* out) {
      for (Count i = range.begin; i < range.end; i += 4096 - i % 4096) {
        std::copy_n(&background[i % 4096], std::min(4096 - i % 4096, range.end - i), out + (i - range.begin));
      }
      if (kPlanted >= range.begin && kPlanted < range.end) out[kPlanted - range.begin] = -9;
    };
    const InspectedTensor tensor(make_generated_source("large", {{"w", {kSide, kSide}, generate}}), 0, {},
                                 parse_format("nf4"));
    const qint64 before = peak_kilobytes();
    const TensorMap map = heat_map(tensor, {{0, kSide}, {0, kSide}}, 128, 128, execution_);
    QCOMPARE(map.values[12345 / 128 * 128 + 6789 / 128], -9.0F);
    QCOMPARE(std::count(map.values.begin(), map.values.end(), -9.0F), 1);
    QCOMPARE(largest_values(tensor, execution_).front().index, (Shape{12345, 6789}));
    QVERIFY(peak_kilobytes() - before < 200'000);  // the tensor is a gigabyte
  }

  void a_stop_request_ends_the_work() {
    static const std::stop_source stop;  // on the stack, g++ 12 takes it for uninitialised
    double reached = 0;
    Execution execution(cpu_backend(), 2, {stop.get_token(), [&](double share) {
                                             reached = share;
                                             stop.request_stop();
                                           }});
    const InspectedTensor tensor(source_of(Floats(Count{1} << 23U, 1)), 0, {}, parse_format("nf4"));
    QVERIFY_THROWS_EXCEPTION(Cancelled, tensor.metrics(execution));
    QVERIFY(reached > 0 && reached < 0.25);
  }

  void the_finding_names_an_outlier_and_its_damage() {
    Floats values = gaussian(4096);
    values[70] = 1000;
    const InspectedTensor tensor(source_of(values, {64, 64}), 0, {}, parse_format("int8"));
    const Finding finding =
        tensor_finding(tensor.candidate(), tensor.metrics(execution_), largest_values(tensor, execution_));
    QS_CONTAINS(finding.statement.c_str(), "1000 at [1, 6]");
    QS_CONTAINS(finding.warning.c_str(), "whole rows");
    QVERIFY(!has_hidden_damage(Engine{cpu_backend()}.measure(values, "nf4", {64, 64})));
  }
};

QTEST_GUILESS_MAIN(ViewsTest)
#include "views_test.moc"
