// Against what tests/peers/make_fixtures.py had PyTorch, bitsandbytes and NumPy write.
#include "engine/checkpoints/open_source.h"
#include "engine/math/floats.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class PeersTest : public QObject {
  Q_OBJECT

  std::shared_ptr<const TensorSource> source_ = open_source(fixture("tensors.safetensors").toStdString());
  QList<CsvRow> rows_ = parse_csv(read_file(fixture("metrics.csv")));

  [[nodiscard]] TensorView view(const QString& name, int axis = 0) const {
    return {*source_, source_->catalog().index_of(name.toStdString()), axis};
  }

  template <class Narrow>
  static void check_conversions(const QString& name) {
    const Floats wide = values_in<float>(peer_bytes(name + "/wide"));
    const Floats widened = values_in<float>(peer_bytes(name + "/widened"));
    const auto narrow = values_in<Narrow>(peer_bytes(name + "/narrow"));
    QVERIFY(wide.size() > 1000);
    for (std::size_t i = 0; i < wide.size(); ++i) {
      QCOMPARE(math::from_float<Narrow>(wide[i]).bits, narrow[i].bits);
      QCOMPARE(math::bits_of(math::to_float(narrow[i])), math::bits_of(widened[i]));
    }
  }

 private Q_SLOTS:
  void initTestCase_data() { add_backend_rows(); }
  void initTestCase() { QCOMPARE(rows_.size(), 42); }

  void packed_bytes_are_equal() {
    for (const CsvRow& row : rows_) {
      const QString stem = row["tensor"] + '/' + row["format"];
      const PackedTensor packed = current_engine().pack(view(row["tensor"]), row["format"].toStdString());
      QVERIFY2(bytes_of(packed.codes) == peer_bytes(stem + "/codes"), qPrintable(stem));
      QVERIFY2(bytes_of(packed.scales) == peer_bytes(stem + "/scales"), qPrintable(stem));
      QCOMPARE(packed.bytes(), row["bytes"].toULongLong());
      if (row["format"].contains(':')) continue;
      QVERIFY2(current_engine().restore(packed) == values_in<float>(peer_bytes(stem + "/restored")),
               qPrintable(stem));
    }
  }

  void another_output_axis_is_moved_to_the_front() {
    QCOMPARE(bytes_of(current_engine().pack(view("gaussian", 1), "nf4").codes),
             peer_bytes("gaussian/transposed/codes"));
    QCOMPARE(bytes_of(current_engine().pack(view("convolution", 2), "nf4").codes),
             peer_bytes("convolution/transposed/codes"));
  }

  void metrics_agree() {
    for (const CsvRow& row : rows_) {
      const ErrorMetrics metrics = current_engine().measure(view(row["tensor"]), row["format"].toStdString());
      const auto peer = [&](const char* name) { return row[name].toDouble(); };
      QS_NEAR(metrics.mse().value(), peer("mse"), 1e-5 * peer("mse"));
      QS_NEAR(metrics.mae().value(), peer("mae"), 1e-5 * peer("mae"));
      QS_NEAR(metrics.max_abs_error().value(), peer("max_abs_error"), 1e-6 * peer("max_abs_error"));
      QS_NEAR(metrics.sqnr_db().value(), peer("sqnr_db"), 1e-4);
      QS_NEAR(metrics.cosine().value(), peer("cosine"), 1e-7);
      QS_NEAR(metrics.worst_row_sqnr_db.value(), peer("worst_row_sqnr_db"), 1e-4);
      QS_NEAR(metrics.median_row_sqnr_db.value(), peer("median_row_sqnr_db"), 0.0051);
      QS_NEAR(metrics.zeroed_share().value(), peer("zeroed_share"), 1e-12);
      QCOMPARE(metrics.dead_rows, row["dead_rows"].toULongLong());
    }
  }

  void sixteen_bit_floats_convert_as_in_pytorch() {
    check_conversions<math::Half>("f16");
    check_conversions<math::BFloat16>("bf16");
  }
};

QTEST_GUILESS_MAIN(PeersTest)
#include "peers_test.moc"
