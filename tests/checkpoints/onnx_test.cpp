// Against the files that tests/peers/make_onnx_fixtures.py had onnx write.
#include <QFile>
#include <QTemporaryDir>

#include "engine/checkpoints/open_source.h"
#include "tests/support/checks.h"
#include "tests/support/decoded_values.h"
#include "tests/support/files.h"
#include "tests/support/programs.h"

using namespace quantscope;
using namespace quantscope::test;

class OnnxTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void every_weight_has_the_values_that_a_runtime_decodes() {
    QCOMPARE(tensors_that_differ("onnx").join(' '), "");
  }

  void every_initializer_has_its_kind() {
    const auto plain = open_fixture("onnx/plain.onnx");
    QCOMPARE(names_of_kind(*plain, TensorKind::weight),
             "brain constant inner inner#2 list list16 list64 raw raw16 sparse");
    QCOMPARE(names_of_kind(*plain, TensorKind::buffer), "shape");
    const auto quantized = open_fixture("onnx/quantized.onnx");
    QCOMPARE(names_of_kind(*quantized, TensorKind::weight),
             "bias blocks channels float_zeros fp8 named nbits4 nbits8 product symmetric table whole");
    QCOMPARE(names_of_kind(*quantized, TensorKind::buffer), "activation_scale");
    QCOMPARE(names_of_kind(*quantized, TensorKind::unread), "unscaled_codes unused");
    QS_CONTAINS(description_of(*quantized, "unscaled_codes"), "its scales are missing");
  }

  void external_data_is_an_input_within_the_folder() {
    const QTemporaryDir folder;
    copy_fixture_folder("onnx/external", folder.path());
    const QString model = folder.filePath("model.onnx");
    const QString data = folder.filePath("data.bin");
    QVERIFY(run_cli({"list", model, "--csv", data}).exit_code > 0);
    QCOMPARE(read_file(data), read_file(fixture("onnx/external/data.bin")));
    const auto refusal = [&] { return error_of([&] { open_source(model.toStdString()); }); };
    QVERIFY(QFile::resize(data, 50));
    QS_CONTAINS(refusal(), "data.bin: truncated");
    QVERIFY(QFile::remove(data));
    QS_CONTAINS(refusal(), "'data.bin' is missing");
    const QByteArray whole = read_file(model);
    for (const char* outside : {"../a.bin", "/tmp/a.b"}) {
      write_file(model, QByteArray(whole).replace("data.bin", outside));
      QS_CONTAINS(refusal(), "lies outside its folder");
    }
    write_file(model, whole.left(60));
    QS_CONTAINS(refusal(), "truncated");
  }
};

QTEST_GUILESS_MAIN(OnnxTest)
#include "onnx_test.moc"
