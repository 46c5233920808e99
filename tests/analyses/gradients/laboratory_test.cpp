// The commands under `ste`, with formulas, other quantizers and text.
#include <QTemporaryDir>

#include "engine/analyses/gradients/ste_training_report.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope;
using namespace quantscope::test;

class LaboratoryTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QString weights_ = write_file(folder_.filePath("w"), safetensors({{"w", {2, 2}, {0.25, -1, 3, 6}}}));

  static QStringList words(const QString& line) { return ("ste " + line).split(' ', Qt::SkipEmptyParts); }
  static constexpr const char* kTinyText =
      "train --problem text --layers 1 --width 32 --context 8 --batch 2 --windows 2 --steps 3 ";

  static QStringList column_of(const QList<CsvRow>& rows, const QString& estimator, const QString& names) {
    QStringList found;
    for (const CsvRow& row : rows) {
      if (row["estimator"] == estimator) found.append(cells(row, names));
    }
    return found;
  }

  // Each estimator has a run for each of its accuracies.
  static QString finding_of(const std::vector<std::pair<std::string, std::vector<double>>>& accuracies) {
    TrainingResult result{.bits = 2, .steps = 1, .steps_done = 1};
    for (const auto& [name, seeds] : accuracies) {
      for (const double accuracy : seeds)
        result.runs.push_back({.name = name, .points = {{1, 0.1, accuracy}}});
    }
    return QString::fromStdString(training_finding(result));
  }

 private Q_SLOTS:
  void a_formula_runs_alone_or_beside_the_named_estimators() {
    const QList<CsvRow> alone =
        cli_table(words("curve --formula Mine=g*(abs(u)<=1) --scale-formula mine=g*q --at 1 --at 1.5"));
    QCOMPARE(alone.size(), 2);
    QCOMPARE(column_of(alone, "Mine", "grad_input grad_scale"), QStringList({"1 1", "0 2"}));
    const QList<CsvRow> both =
        cli_table(words("curve --formula a=g --formula b=2*g --estimator b --estimator pact --at 0"));
    QCOMPARE(both[0]["estimator"] + both[1]["estimator"] + both[2]["estimator"], "bpacta");
    QS_CONTAINS(
        run_cli(words("curve --formula a=g*(u>-0.3&&u<=2) --formula b=g*(q!=0) --formula c=log(u) --at 0"))
            .output,
        "a on (−0.3, 2]; b in places; c in places, and in places is not finite");
  }

  void a_copy_of_a_built_in_formula_is_its_twin() {
    for (const Estimator& estimator : estimator_registry()) {
      // A formula cannot say where halves go, or that an offset is learned.
      if (estimator.learns_offset) continue;
      const QString name = QString::fromStdString(estimator.name);
      const QStringList twins = {"--estimator",     name,
                                 "--formula",       QString::fromStdString("mine=" + estimator.input.text()),
                                 "--scale-formula", QString::fromStdString("mine=" + estimator.step.text())};
      const QList<CsvRow> runs = cli_table(words(kTinyText) + twins);
      QCOMPARE(column_of(runs, "mine", "loss eval_loss dead_share"),
               column_of(runs, name, "loss eval_loss dead_share"));
      // Alone, a built-in estimator probes and learns through its kernel.
      for (const QString command :
           {"probe random:normal:9x99 --upstream random", "learn random:normal:9x99 --steps 5"}) {
        const CsvRow expected = cli_table(words(command) + twins.mid(0, 2)).back();
        const CsvRow found = cli_table(words(command) + twins.mid(2)).back();
        for (const char* column : {"scale", "grad_scale", "dead_share", "clipped_share", "grad_norm_ratio",
                                   "cosine_to_smoothed", "mse"})
          QS_NEAR(found[column].toDouble(), expected[column].toDouble(),
                  1e-5 * (1 + std::abs(expected[column].toDouble())));
      }
    }
  }

  void a_formula_that_gives_nan_ends_only_its_own_run() {
    const QList<CsvRow> rows =
        cli_table(words("train --steps 3 --summary --estimator standard --formula a=g*log(u) --formula b=g "
                        "--scale-formula b=1/0"));
    QCOMPARE(column_of(rows, "a", "status") + column_of(rows, "b", "status"),
             QStringList(2, "diverged at step 1"));
    QCOMPARE(column_of(rows, "standard", "step status"), QStringList("3 ok"));
    QCOMPARE(cli_table(words("probe " + weights_ + " --formula a=g*log(u)"))[0]["status"],
             "the gradient is not finite");
    QS_CONTAINS(run_cli(words("learn " + weights_ + " --formula a=g --scale-formula a=log(u)")).output,
                "of a is not finite");
  }

  void steps_for_rows_and_other_grids_by_hand() {
    // The rows' mean magnitudes are 0.625 and 4.5, so u is 0.4, -1.6, 0.67 and 1.33.
    QCOMPARE(
        cells(cli_table(words("probe " + weights_ + " --quantizer ternary --per row --estimator quest"))[0],
              "bits scale dead_share clipped_share"),
        "2 2.5625 0.25 0.5");
    // Those are also the best steps for signs, and leave errors of 0.375 and 1.5.
    QCOMPARE(cells(cli_table(words("learn " + weights_ + " --quantizer binary --per row --steps 1"))[0],
                   "best_scale best_mse"),
             "2.5625 1.1953125");
    QCOMPARE(cells(cli_table(words("curve --quantizer mxfp4 --scale 2 --estimator quest --at 2.9"))[0],
                   "code forward grad_input"),
             "1.5 3 1");
    QS_CONTAINS(cli_table(words("probe sample --quantizer q4_k")).first()["status"], "256");
  }

  void steps_can_be_alike_for_all() {
    // Both estimators have the same gradient for x, so only their steps can tell them apart.
    const QString both = QString(kTinyText) + "--estimator lsq-paper --formula mine=g*(u>lo&&u<hi) ";
    const auto are_equal = [&](const QString& rule) {
      const QList<CsvRow> rows = cli_table(words(both + rule));
      return column_of(rows, "mine", "loss") == column_of(rows, "lsq-paper", "loss");
    };
    QVERIFY(!are_equal(""));
    QS_CONTAINS(run_cli(words(both + "--summary")).output,
                "The runs differ in their steps too: for mine they stay at their start, and for lsq-paper "
                "they are learned");
    for (const QString rule : {"fixed --scale 0.05", "learned", "tracked"}) {
      QVERIFY(are_equal("--scale-rule " + rule));
      QS_CONTAINS(run_cli(words(both + "--summary --scale-rule " + rule)).output,
                  "so only the gradient for x differs");
    }
  }

  void the_finding_speaks_of_the_activations_steps_too() {
    QS_CONTAINS(
        run_cli(
            words("train --steps 1 --summary --quantizer ternary --activation-bits 4 --estimator standard"))
            .output,
        "The weights' steps follow the values' mean magnitude. The activations' steps stay at their start.");
    QS_CONTAINS(run_cli(words("train --steps 3 --lr 0.5 --summary --quantizer nf4 --activation-bits 8 "
                              "--formula a=g --scale-formula a=1"))
                    .output,
                "a step of a fell to its floor");
  }

  void a_step_moves_at_its_own_pace() {
    // At this pace, no update changes a float32 step.
    const QString run = QString(kTinyText) + "--scale 0.05 ";
    QCOMPARE(cli_table(words(run + "--scale-pace 1e-12")), cli_table(words(run + "--scale-rule fixed")));
    QVERIFY(cli_table(words(run)) != cli_table(words(run + "--scale-rule fixed")));
  }

  void a_gate_beyond_the_chart_is_found() {
    QS_CONTAINS(run_cli(words("curve --at 0 --formula a=g*(abs(u)<=20)")).output, "a on [−20, 20]");
  }

  void a_mirrored_scale_is_no_flip() {
    // An update moves a weight by at most 0.001, and the 16 levels span 0.18 or 0.25. So under a tenth can
    // flip.
    for (const QString format : {"q4_0", "iq4_nl"}) {
      const QList<CsvRow> rows =
          cli_table(words("train --steps 60 --summary --estimator standard --quantizer " + format));
      QVERIFY2(rows.last()["flip_rate"].toDouble() < 0.1, qPrintable(format));
    }
  }

  void the_finding_ranks_only_what_can_be_told_apart() {
    QS_CONTAINS(finding_of({{"a", {0.97}}, {"b", {0.9}}, {"c", {0.895}}}),
                "a reaches 97.0 %; b and c cannot be told apart, at 89.5 % to 90.0 %.");
    QS_CONTAINS(finding_of({{"a", {0.99, 0.93}}, {"b", {0.94, 0.92}}, {"c", {0.5, 0.6}}}),
                "a and b cannot be told apart, at 93.0 % to 96.0 %; c does worst, at 55.0 %");
  }

  void a_text_run_repeats_and_says_what_it_is_of() {
    const QString run = QString(kTinyText) + "--quantizer stochastic --activation-quantizer mxfp8 ";
    QCOMPARE(cli_table(words(run + "--threads 1")), cli_table(words(run + "--threads 2")));
    QS_CONTAINS(run_cli(words(run + "--summary")).output, "1 layer of width 32, on a generated language");
    QS_CONTAINS(run_cli(words("train sample-lm --context 16 --windows 1 --steps 1 --summary")).output,
                "sample-lm, fine-tuned on the built-in text");
    const QList<CsvRow> layers =
        cli_table(words(QString(kTinyText) + "--by layer --estimator clipped --bits 2 --scale 1e-7"));
    QCOMPARE(column_of(layers, "clipped", "layer dead_share grad_norm"), QStringList("0 1 0"));
    QVERIFY(layers[0]["grad_norm"].toDouble() > 0);
    // The weights start uniform over two steps or so, and three updates move them little.
    for (const QString& share : column_of(
             cli_table(words(QString(kTinyText) + "--by place --quantizer ternary --estimator standard")),
             "standard", "weight_share"))
      QS_NEAR(share.toDouble(), 0.025, 0.008);
  }

  void bad_values_are_named_data() {
    QTest::addColumn<QString>("message");
    for (const auto& [arguments, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"curve --formula mine=g*foo",
              "the formula of mine, at character 3 of 'g*foo': 'foo' is not known"},
             {"curve --formula g*(u<=1)", "is NAME=EXPRESSION"},
             {"curve --formula a=g*k", "k belongs only in the gradient for the step"},
             {"curve --formula LSQ=g", "LSQ is built in"},
             {"curve --formula a=g --formula A=g", "two formulas are named A"},
             {"curve --scale-formula a=g", "no formula for x"},
             {"curve --quantizer trinary", "is int, unsigned, binary, ternary, stochastic or a format"},
             {"learn --quantizer bf16", "too many levels"},
             {"train --quantizer q4_k", "cannot hold the first matrix"},
             {"train sample-lm --problem digits", "MODEL goes with --problem text"},
             {"train sample", "no config.json"},
             {"train --width 100", "a multiple of 32"},
             {"train sample-lm --layers 3", "size a new model"},
             {"train sample-lm --context 20000", "the built-in text has"},
             {"train --scale-rule tracked --scale 1", "has no start"},
             {"train --layers 128 --width 16384", "of memory"},
             {"train --batch 100000 --context 100000", "of memory"}})
      QTest::newRow(arguments) << message;
  }

  void bad_values_are_named() {
    QFETCH(const QString, message);
    const Outcome outcome = run_cli(words(QTest::currentDataTag()));
    QVERIFY(outcome.exit_code > 0 && outcome.output.isEmpty());
    QS_CONTAINS(outcome.errors, message);
  }
};

QTEST_GUILESS_MAIN(LaboratoryTest)
#include "laboratory_test.moc"
