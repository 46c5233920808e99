// The CUDA kernels' own source against the reference. break_kernels.sh shows that this can fail.
#include "engine/backends/cuda/cuda_backend.h"
#include "engine/devices/probe_values.h"
#include "engine/devices/self_check.h"
#include "tests/stand_in/gpu/gpu.h"
#include "tests/support/checks.h"

using namespace quantscope;

class KernelsTest : public QObject {
  Q_OBJECT

  std::unique_ptr<Backend> gpu_ = open_cuda_backend();

 private Q_SLOTS:
  void init() { stand_in::gpu() = {}; }

  void equal_the_reference_data() {
    QTest::addColumn<std::size_t>("index");
    const std::vector<Check> checks = kernel_checks();
    for (std::size_t i = 0; i < checks.size(); ++i) QTest::newRow(checks[i].name.c_str()) << i;
  }

  void equal_the_reference() {
    QFETCH(const std::size_t, index);
    Execution execution(*gpu_);
    QCOMPARE(kernel_checks()[index].run(execution).c_str(), "");
    QVERIFY(stand_in::gpu().kernels > 0);
  }

  void one_wrong_bit_is_noticed() {
    stand_in::gpu().flips_a_bit = true;
    Execution execution(*gpu_);
    QS_CONTAINS(kernel_checks().front().run(execution).c_str(), "the absmax differ");
  }

  void the_reading_limit_reads_everything() {
    const std::vector<float> values = awkward_values(20'001, true);
    std::uint32_t expected = 0;
    for (const float value : values) expected ^= math::bits_of(value);
    const Buffer input = gpu_->allocate(values.size() * sizeof(float));
    const Buffer output = gpu_->allocate(sizeof expected);
    const std::unique_ptr<Queue> queue = gpu_->make_queue();
    std::uint32_t actual = 0;
    queue->upload(values.data(), input.data(), input.bytes());
    queue->checksum(static_cast<float*>(input.data()), values.size(),
                    static_cast<std::uint32_t*>(output.data()));
    queue->download(output.data(), &actual, sizeof actual);
    queue->finish();
    QCOMPARE(actual, expected);
  }
};

QTEST_GUILESS_MAIN(KernelsTest)
#include "kernels_test.moc"
