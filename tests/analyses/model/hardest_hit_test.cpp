#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class HardestHitTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void the_smallest_format_has_its_own_hardest_hit() {
    // Under int8 the step is 8, and the second row is lost: 10 log((1016² + 576) / 576) is 32.5 dB.
    std::vector<float> outlier(128, 3);
    std::fill_n(outlier.begin(), 64, 0);
    outlier[0] = 1016;
    // Under int4 the step is 1, and one value is lost: 10 log((127 × 49 + 0.0625) / 0.0625) is 50.0 dB.
    std::vector<float> flat(128, 7);
    flat[0] = 0.25F;
    const QTemporaryDir folder;
    const QString model = write_file(
        folder.filePath("model"), safetensors({{"a.weight", {2, 64}, outlier}, {"b.weight", {2, 64}, flat}}));
    QS_CONTAINS(
        run_cli({"analyze", model, "--format", "int8", "--format", "int4:block=row"}).output,
        "Hit hardest is a.weight, at 32.5 dB under int8, and b.weight, at 50.0 dB under int4:block=row.");
  }
};

QTEST_GUILESS_MAIN(HardestHitTest)
#include "hardest_hit_test.moc"
