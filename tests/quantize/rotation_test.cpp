#include "engine/quantize/rotation.h"

#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class RotationTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  double sqnr_of(const Floats& values, const QString& spec, qint64 columns = 1024) {
    const QString file = write_file(folder_.filePath("in.safetensors"),
                                    safetensors({{"w", {std::ssize(values) / columns, columns}, values}}));
    return cli_table({"analyze", file, "--format", spec})[0]["sqnr_db"].toDouble();
  }

 private Q_SLOTS:
  void the_matrix_is_sylvesters_and_orthonormal() {
    Floats values = {1, 2, 3, 4, 8, 0, 0, 0};
    rotate_runs(values, 4);
    QCOMPARE(values, (Floats{5, -1, -2, 0, 4, 4, 4, 4}));
  }

  // The matrix keeps lengths, so the error is that of the rotated values under the plain format.
  void the_error_is_that_of_the_rotated_values() {
    Floats values = gaussian(std::size_t{200} * 1024);
    for (std::size_t i = 0; i < values.size(); i += 333) values[i] *= 40;
    Floats rotated = values;
    rotate_runs(rotated, 64);
    for (const QString spec : {"int4", "int4:block=100", "int4:group=48:zero=on", "int4:clip=mse",
                               "nf4:scale=dq", "nvfp4", "q4_k"})
      QS_NEAR(sqnr_of(values, spec + ":rotate=64"), sqnr_of(rotated, spec), 1e-3);

    const double predicted = sqnr_of(values, "int4:block=100:rotate=64");
    const QString in = folder_.filePath("in.safetensors");
    const QString out = folder_.filePath("out.safetensors");
    QCOMPARE(run_cli({"export", in, "--format", "int4:block=100:rotate=64", "--output", out}).exit_code, 0);
    QS_NEAR(cli_table({"compare", in, out})[0]["sqnr_db"].toDouble(), predicted, 1e-3);
    QS_CONTAINS(run_cli({"export", in, "--format", "int4:rotate=64", "--packed", "--output", out}).errors,
                "rotate is only for analysis");
  }

  void a_rotation_must_fit() {
    QS_CONTAINS(run_cli({"analyze", "sample", "--format", "nf4:rotate=48"}).errors,
                "rotate must be a power of two");
    QS_CONTAINS(cli_table({"analyze", "random:normal:4x48", "--format", "nf4:rotate=32"})[0]["status"],
                "rows of 48 do not divide into rotations of 32");
  }
};

QTEST_GUILESS_MAIN(RotationTest)
#include "rotation_test.moc"
