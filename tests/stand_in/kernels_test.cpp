// The CUDA kernels' own source against the reference, one call at a time, in buffers of the exact size.
#include "engine/compute/cuda/cuda_backend.h"
#include "engine/compute/probe_values.h"
#include "engine/compute/reference/reference_backend.h"
#include "engine/compute/self_check.h"
#include "engine/formats/registry.h"
#include "tests/stand_in/card/card.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

using namespace quantscope;
using namespace quantscope::test;

namespace {

struct Call {
  std::string spec;
  DType dtype;
  Count count;
  Count shift;  // items by which every pointer is moved off its alignment
  RowCut cut;
};

struct Results {
  QByteArray absmax;
  QByteArray codes;
  QByteArray scales;
  QByteArray restored;
  std::vector<math::ErrorSums> rows;
};

Results run(const Call& call, const Backend& backend) {
  const Format format = parse_format(call.spec);
  math::Coding coding = format.coding;
  coding.block = format.block_length(call.count, call.cut.columns);
  const Count blocks = math::divide_up(call.count, coding.block);
  const std::unique_ptr<Queue> queue = backend.make_queue();
  std::vector<Buffer> buffers;
  // What comes before the items is a guard, and is read back with them.
  const auto allocate = [&](Count items, Count size) {
    const std::vector<std::uint8_t> filler((call.shift + items) * size, 0x5A);
    const Buffer& buffer = buffers.emplace_back(backend.allocate((call.shift + items) * size));
    queue->upload(filler.data(), buffer.data(), buffer.bytes());
    queue->finish();
    return static_cast<std::uint8_t*>(buffer.data()) + call.shift * size;
  };
  const auto contents = [&](std::size_t index) {
    QByteArray bytes(static_cast<qsizetype>(buffers[index].bytes()), 0);
    queue->download(buffers[index].data(), bytes.data(), buffers[index].bytes());
    queue->finish();
    return bytes;
  };
  auto* absmax = reinterpret_cast<float*>(allocate(blocks, sizeof(float)));
  std::uint8_t* codes = allocate(math::code_bytes(coding.family, call.count), 1);
  void* scales = allocate(blocks, math::bytes_per_scale(coding.storage));
  void* restored = allocate(call.count, size_of(call.dtype));
  auto* rows = reinterpret_cast<math::ErrorSums*>(
      allocate(call.cut.rows_touched(call.count), sizeof(math::ErrorSums)));
  void* input = allocate(call.count, size_of(call.dtype));
  const Values values{input, call.dtype, call.count};

  std::vector<std::byte> stored(values.bytes());
  RepeatingSource(awkward_values(4999, call.count < 5000), call.dtype, {call.count})
      .read(0, {0, call.count}, stored.data());
  queue->upload(stored.data(), input, stored.size());
  queue->block_absmax(values, coding.block, absmax);
  queue->quantize(values, coding, codes, scales);
  queue->restore(codes, scales, coding, call.count, call.dtype, restored);
  queue->measure(values, coding, call.cut, rows);
  return {contents(0), contents(1), contents(2), contents(3),
          values_in<math::ErrorSums>(
              contents(4).mid(static_cast<qsizetype>(call.shift) * qsizetype{sizeof(math::ErrorSums)}))};
}

}  // namespace

class KernelsTest : public QObject {
  Q_OBJECT

  std::unique_ptr<Backend> card_ = open_cuda_backend();

  void compare(const Call& call) {
    const Results expected = run(call, reference_backend());
    const Results actual = run(call, *card_);
    const QByteArray where = QString("%1 values, shifted by %2").arg(call.count).arg(call.shift).toUtf8();
    QVERIFY2(actual.absmax == expected.absmax, where);
    QVERIFY2(actual.scales == expected.scales, where);
    QVERIFY2(actual.codes == expected.codes, where);
    QVERIFY2(actual.restored == expected.restored, where);
    for (std::size_t row = 0; row < expected.rows.size(); ++row) {
      const math::ErrorSums& sums = expected.rows[row];
      for (const auto member :
           {&math::ErrorSums::signal, &math::ErrorSums::noise, &math::ErrorSums::cross,
            &math::ErrorSums::restored, &math::ErrorSums::abs_error, &math::ErrorSums::max_abs_error}) {
        QS_NEAR(actual.rows[row].*member, sums.*member, 1e-5 * sums.*member);
      }
      for (const auto member :
           {&math::ErrorSums::nonzero, &math::ErrorSums::zeroed, &math::ErrorSums::nonfinite}) {
        QCOMPARE(actual.rows[row].*member, sums.*member);
      }
    }
  }

 private Q_SLOTS:
  void init() { stand_in::card() = {}; }

  void awkward_lengths_and_alignments_data() {
    QTest::addColumn<QString>("spec");
    for (const std::string& spec : format_variants()) {
      // Double quantization needs its groups, which streaming provides.
      if (!parse_format(spec).is_double_quantized()) QTest::newRow(spec.c_str()) << spec.c_str();
    }
    for (const char* spec :
         {"int8:block=1", "int8:block=7", "int8:block=257", "nf4:block=6:scale=f16:pack=low"})
      QTest::newRow(spec) << spec;
  }

  void awkward_lengths_and_alignments() {
    QFETCH(const QString, spec);
    constexpr std::array kTypes = {DType::f32, DType::f16, DType::bf16, DType::f64};
    Count turn = qHash(spec, 0) % 12;
    for (const Count count : {1, 7, 8, 9, 255, 256, 257, 2047, 2048, 2049, 4871}) {
      const Count columns = count < 300 ? 100 : 1021;
      compare({spec.toStdString(), kTypes[turn % 4], count, turn % 3, {columns, 37 * turn % columns}});
      if (QTest::currentTestFailed()) return;
      ++turn;
    }
  }

  void several_groups_and_rows_of_any_length() {
    compare({"nf4", DType::f32, 70'001, 0, {70'001, 0}});  // two levels of folding
    compare({"int8", DType::bf16, 70'001, 1, {66'000, 65'999}});
    compare({"int8:block=row", DType::f32, 20'480, 0, {2048, 0}});
    compare({"nf4", DType::f32, 70, 0, {1, 0}});
  }

  void the_reading_limit_reads_everything() {
    const std::vector<float> values = awkward_values(20'001, true);
    std::uint32_t expected = 0;
    for (const float value : values) expected ^= math::bits_of(value);
    const Buffer input = card_->allocate(values.size() * sizeof(float));
    const Buffer output = card_->allocate(sizeof expected);
    const std::unique_ptr<Queue> queue = card_->make_queue();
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
