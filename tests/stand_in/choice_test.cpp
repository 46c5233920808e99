// Which backend is chosen, with a stopwatch that says what each test needs it to.
#include "engine/backends/cuda/cuda_backend.h"
#include "engine/devices/backend_choice.h"
#include "engine/formats/registry.h"
#include "tests/stand_in/gpu/gpu.h"
#include "tests/support/checks.h"

using namespace quantscope;
using namespace quantscope::test;
using stand_in::gpu;

class ChoiceTest : public QObject {
  Q_OBJECT

  Work large_{10'000'000'000, parse_formats({"nf4"})};

  static Backends machine(double cpu_nanoseconds = 1, double gpu_nanoseconds = 0.1) {
    return {open_cuda_backend, [=](const Backend& backend, const Work&, int) {
              return 1e-9 * (backend.name() == "cpu" ? cpu_nanoseconds : gpu_nanoseconds);
            }};
  }

  static QString chosen(Backends&& backends, const char* name, const Work& work) {
    const BackendChoice choice = backends.choose(name, work);
    return QString::fromStdString(choice.backend->name() + ' ' + choice.note).trimmed();
  }

 private Q_SLOTS:
  void init() { gpu() = {}; }

  void auto_takes_the_faster() {
    QCOMPARE(chosen(machine(1, 0.1), "auto", large_), "cuda");
    QCOMPARE(chosen(machine(1, 2), "auto", large_), "cpu");
  }

  void a_race_is_run_once_for_one_source() {
    int timings = 0;
    Backends backends(open_cuda_backend, [&](const Backend&, const Work&, int) { return 1e-9 / ++timings; });
    for (int job = 0; job < 3; ++job) QCOMPARE(backends.choose("auto", large_).backend->name(), "cuda");
    QCOMPARE(timings, 2);
  }

  void short_work_never_starts_the_gpu() {
    QCOMPARE(chosen(machine(), "auto", {1'000'000, large_.formats}), "cpu");
    QCOMPARE(chosen(machine(0.05, 0.01), "auto", large_), "cpu");
    QCOMPARE(gpu().streams, 0);
    QCOMPARE(chosen(machine(), "cuda", {1, large_.formats}), "cuda");
  }

  void without_a_usable_gpu_the_reason_is_plain() {
    const std::vector<std::pair<stand_in::Gpu, QString>> cases = {
        {{.driver_version = 0}, "no NVIDIA driver is installed"},
        {{.driver_version = 11040}, "the NVIDIA driver is for CUDA 11.4, and this program needs 13.0"},
        {{.count = 0}, "the NVIDIA driver finds no GPU"},
        {{.flips_a_bit = true}, "Stand-in failed its check against the reference"},
        {{.memory_bytes = 10}, "CUDA failed while allocating"}};
    for (const auto& [state, reason] : cases) {
      gpu() = state;
      QS_CONTAINS(chosen(machine(), "auto", large_), "cpu Running on the CPU: " + reason);
      QS_CONTAINS(error_of([] { machine().choose("cuda"); }), "backend 'cuda' is unavailable: " + reason);
    }
  }

  void the_first_check_runs_once_and_a_later_fault_rules_the_gpu_out() {
    Backends backends = machine();
    QVERIFY(backends.gpu() != nullptr);
    const int kernels = gpu().kernels;
    QVERIFY(kernels > 0 && backends.gpu() != nullptr);
    QCOMPARE(gpu().kernels, kernels);
    gpu().has_faulted = true;
    QCOMPARE(backends.choose("auto", large_).backend->name(), "cpu");
  }

  void a_format_with_no_kernel_runs_on_the_processor_and_says_so() {
    Work work = large_;
    work.formats.push_back(parse_format("q4_k"));
    QCOMPARE(chosen(machine(), "cuda", work), "cpu Running on the CPU: q4_k has no CUDA kernel.");
    QCOMPARE(chosen(machine(), "auto", work), "cpu");
  }

  void a_job_that_can_be_split_races_only_what_has_kernels_on_its_own_rows() {
    Work work{.formats = parse_formats({"q4_k", "nf4"}), .splits_by_format = true};
    work.add_tensor(4'096'000'000, 4096);
    for (int layer = 0; layer < 2; ++layer) work.add_tensor(2'880'000'000, 576);
    Backends backends(open_cuda_backend, [](const Backend& backend, const Work& raced, int) {
      const bool is_as_expected = raced.columns == 576 && raced.formats.size() == 1;
      return backend.name() == "cuda" && is_as_expected ? 1e-10 : 1e-9;
    });
    QCOMPARE(chosen(std::move(backends), "auto", work), "cuda The CPU runs what has no CUDA kernel: q4_k.");
    work.formats.pop_back();
    QCOMPARE(chosen(machine(), "cuda", work), "cpu Running on the CPU: q4_k has no CUDA kernel.");
  }

  void a_chunk_fills_the_gpu_that_it_finds() {
    // An H100 holds 132 * 2048 threads, each of which takes 64 values.
    gpu() = {.multiprocessors = 132, .memory_bytes = 80'000'000'000};
    QCOMPARE(open_cuda_backend()->chunk_values(), Count{1} << 24U);
    gpu().multiprocessors = 28;
    QCOMPARE(open_cuda_backend()->chunk_values(), Count{1} << 22U);
    gpu().memory_bytes = 2'000'000'000;
    QCOMPARE(open_cuda_backend()->chunk_values(), Count{1} << 21U);
  }

  void the_real_stopwatch_times_a_backend() {
    const double seconds = seconds_per_value(*machine().choose("cpu").backend, large_, 2);
    QVERIFY(std::isfinite(seconds) && seconds > 0);
  }
};

QTEST_GUILESS_MAIN(ChoiceTest)
#include "choice_test.moc"
