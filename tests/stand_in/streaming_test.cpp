// The CUDA backend as analyses drive it: chunks, pinned buffers, streams and errors.
#include "engine/analyses/adam/adam_comparison.h"
#include "engine/analyses/benchmark/benchmark.h"
#include "engine/analyses/gradients/ste_probe.h"
#include "engine/analyses/gradients/ste_training.h"
#include "engine/analyses/model/model_analysis.h"
#include "engine/analyses/tensor/heat_map.h"
#include "engine/backends/cuda/cuda_backend.h"
#include "engine/backends/reference/reference_backend.h"
#include "engine/devices/probe_values.h"
#include "engine/devices/self_check.h"
#include "engine/formats/registry.h"
#include "engine/training/optimizer_state.h"
#include "tests/stand_in/gpu/gpu.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;
using stand_in::gpu;

namespace {

// So that a small tensor takes many chunks.
class SmallChunks final : public Backend {
 public:
  [[nodiscard]] std::string name() const override { return gpu_->name(); }
  [[nodiscard]] std::string description() const override { return gpu_->description(); }
  [[nodiscard]] std::string device() const override { return gpu_->device(); }
  [[nodiscard]] bool shares_host_memory() const override { return false; }
  [[nodiscard]] Count chunk_values() const override { return 8192; }
  [[nodiscard]] int threads_for(int wanted) const override { return gpu_->threads_for(wanted); }
  [[nodiscard]] Count free_memory() const override { return gpu_->free_memory(); }
  [[nodiscard]] Buffer allocate(Count bytes) const override { return gpu_->allocate(bytes); }
  [[nodiscard]] Buffer allocate_staging(Count bytes) const override { return gpu_->allocate_staging(bytes); }
  [[nodiscard]] std::unique_ptr<Queue> make_queue() const override { return gpu_->make_queue(); }

 private:
  std::unique_ptr<Backend> gpu_ = open_cuda_backend();
};

}  // namespace

class StreamingTest : public QObject {
  Q_OBJECT

  SmallChunks backend_;
  RepeatingSource source_{gaussian(10'007), DType::f32, {100, 2000}};
  TensorView view_{source_, 0};

 private Q_SLOTS:
  void init() { gpu() = {}; }
  void cleanup() { QCOMPARE(gpu().bytes_in_use, 0U); }

  void the_self_test_passes_data() {
    QTest::addColumn<std::size_t>("index");
    const std::vector<Check> checks = comparison_checks(*open_cuda_backend());
    for (std::size_t i = 0; i < checks.size(); ++i) {
      // The kernels' own test has the other block lengths.
      const QString name = checks[i].name.c_str();
      if (!name.contains("block=") || name.endsWith("=row") || name.endsWith("=100"))
        QTest::newRow(qPrintable(name)) << i;
    }
  }

  void the_self_test_passes() {
    QFETCH(const std::size_t, index);
    Execution execution(backend_, 2);
    QCOMPARE(comparison_checks(*open_cuda_backend())[index].run(execution).c_str(), "");
    QVERIFY(gpu().kernels > 0);
  }

  void the_self_test_notices_one_wrong_bit() {
    gpu().flips_a_bit = true;
    Execution execution(backend_, 2);
    QS_CONTAINS(comparison_checks(*open_cuda_backend()).front().run(execution).c_str(),
                "int8 on 1x1 f32: the scales differ");
  }

  void a_tensor_larger_than_the_gpu_streams_through_pinned_buffers() {
    gpu().memory_bytes = view_.info().bytes / 4;
    gpu().streams_until_first_result = 2;
    const ErrorMetrics metrics = Engine{backend_, 1}.measure(view_, "nf4");
    QS_NEAR(metrics.sqnr_db().value(), Engine{reference_backend()}.measure(view_, "nf4").sqnr_db().value(),
            1e-5);
    QCOMPARE(gpu().pinned_upload_bytes, view_.info().bytes);
    QCOMPARE(gpu().pageable_upload_bytes, 0U);
    QCOMPARE(gpu().streams, 2);  // even on one thread, so that one copies while the other computes
  }

  void metrics_are_identical_at_any_thread_count() {
    const auto sums = [&](int threads) {
      return bytes_of(std::vector{Engine{backend_, threads}.measure(view_, "nf4:scale=dq").sums});
    };
    QCOMPARE(sums(2), sums(5));
  }

  void groups_that_do_not_divide_the_row_take_a_few_launches_for_a_chunk() {
    const RepeatingSource source(gaussian(10'007), DType::f32, {80, 100});
    for (const char* spec : {"int4:group=32", "int4:group=7:zero=on", "int8:group=128"}) {
      gpu().kernels = 0;
      QS_NEAR(Engine{backend_}.measure({source, 0}, spec).sqnr_db().value(),
              Engine{reference_backend()}.measure({source, 0}, spec).sqnr_db().value(), 1e-4);
      QVERIFY2(gpu().kernels <= 5, spec);
    }
  }

  void a_scale_for_each_row_takes_one_kernel() {
    const RepeatingSource source(gaussian(10'007), DType::f32, {2, 4096});
    std::ignore = Engine{backend_}.measure({source, 0}, "int8:block=row");
    QCOMPARE(gpu().kernels, 1);
  }

  void formats_without_a_kernel_run_on_the_processor_beside_the_others() {
    const auto source = source_of(gaussian(16'384), {64, 256});
    const auto formats = parse_formats({"q4_k", "nf4", "q8_0"});
    const auto table_on = [&](const Backend& backend) {
      Execution execution(backend, 2);
      return model_table(analyze_model(source, {{formats.begin(), formats.end()}}, execution));
    };
    const Table split = table_on(backend_);
    const Table expected = table_on(reference_backend());
    QVERIFY(gpu().kernels > 0);
    for (std::size_t row = 0; row < 3; ++row) {
      QCOMPARE(split.text(row, "backend"), row == 1 ? "cuda" : "cpu");
      QS_NEAR(split.number(row, "sqnr_db"), expected.number(row, "sqnr_db"), 1e-4);
    }
  }

  void the_views_of_a_tensor_are_the_same() {
    const InspectedTensor tensor(source_of(gaussian(20'000), {100, 200}), 0, {},
                                 parse_format("nf4:scale=dq"));
    Execution on_gpu(backend_);
    Execution reference(reference_backend());
    QCOMPARE(heat_map(tensor, {{0, 100}, {0, 200}}, 100, 200, on_gpu).errors,
             heat_map(tensor, {{0, 100}, {0, 200}}, 100, 200, reference).errors);
  }

  void running_out_of_memory_is_reported_and_the_gpu_goes_on() {
    Execution execution(backend_);
    const InspectedTensor tensor(source_of(gaussian(50'000)), 0, {}, parse_format("int8:block=100"));
    // Each limit fails another allocation: the values', the rows', then the kernels' own.
    for (const std::size_t limit : {1000, 65'536, 65'700}) {
      gpu().memory_bytes = limit;
      QS_CONTAINS(error_of([&] { tensor.metrics(execution); }), "on the GPU: out of memory");
    }
    gpu().memory_bytes = SIZE_MAX;
    QCOMPARE(tensor.metrics(execution).sums.nonzero, 50'000U);
  }

  void a_fault_in_any_kernel_is_reported() {
    for (const int kernels : {0, 1, 30}) {
      gpu() = {.kernels_until_fault = kernels};
      QS_CONTAINS(error_of([&] { std::ignore = Engine{backend_}.measure(view_, "int8"); }), "launch failure");
    }
  }

  void training_equals_the_processors() {
    const auto on = [](const Backend& backend) {
      Execution execution(backend, 2);
      std::vector<double> figures;
      const AdamResult adam = compare_optimizers({.problem = &problem_named("sparse"),
                                                  .optimizers = parse_optimizers({}),
                                                  .sizes = {700},
                                                  .steps = 3},
                                                 execution);
      for (const OptimizerRun& run : adam.sizes[0].runs)
        figures.insert(figures.end(), {*run.points.back().loss, *run.points.back().v_zero_share});
      const TrainingResult digits = train_estimators(
          {.estimators = parse_estimators({"ewgs-tanh"}), .steps = 1, .seeds = 1}, execution);
      figures.push_back(*digits.runs.back().points.back().loss);
      figures.push_back(*probe_source(source_of(gaussian(3000)), {parse_estimators({"clipped"})}, execution)
                             .total(0)
                             .dead_share);
      return figures;
    };
    QVERIFY(on(backend_) == on(reference_backend()));
  }

  void moments_stay_on_the_gpu_in_eight_bits() {
    Execution execution(backend_);
    WorkerQueue worker(backend_);
    const std::size_t before = gpu().bytes_in_use;
    OptimizerState state(parse_optimizer("adam8"), 1024, execution, worker);
    QCOMPARE(gpu().bytes_in_use - before, 2080U);
    Floats parameters(1024);
    const Floats gradients(1024, 1);
    gpu().pageable_upload_bytes = gpu().pinned_upload_bytes = 0;
    state.step_on_host(AdamSettings().step(1), parameters, gradients.data());
    QCOMPARE(gpu().pageable_upload_bytes + gpu().pinned_upload_bytes, 2 * 4096U);
    QS_NEAR(state.moments({256, 512})[0].m, 0.1, 1e-7);
    gpu().memory_bytes = 100'000;
    QS_CONTAINS(
        error_of([&] { compare_optimizers({&problem_named("fixed"), parse_optimizers({})}, execution); }),
        "do not fit in the GPU's memory");
  }

  void benchmarks_time_each_kernel_with_and_without_the_transfer() {
    const BenchmarkRows rows = run_benchmark({.formats = {"int8", "nf4:scale=dq"},
                                              .elements = {8192},
                                              .backends = {"cuda"},
                                              .threads = {1, 2},
                                              .repeats = 1},
                                             {});
    QCOMPARE(rows.size(), 11U);
    for (const BenchmarkRow& row : rows) {
      QVERIFY(row.seconds.median > 0 && row.with_transfer_seconds.value() > 0);
      QCOMPARE(row.setting.gpu, "Stand-in");
    }
  }
};

QTEST_GUILESS_MAIN(StreamingTest)
#include "streaming_test.moc"
