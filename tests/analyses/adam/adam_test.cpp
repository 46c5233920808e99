#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class AdamCommandsTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  QString file(const QString& name, const std::vector<NamedTensor>& tensors) {
    return write_file(folder_.filePath(name), safetensors(tensors));
  }
  static QList<CsvRow> table(const QString& arguments) { return cli_table(arguments.split(' ')); }

  static QList<double> figures(const QList<CsvRow>& rows, const char* optimizer, const char* column) {
    QList<double> found;
    for (const CsvRow& row : rows) {
      if (row["optimizer"] == optimizer) found.append(row[column].toDouble());
    }
    return found;
  }

 private Q_SLOTS:
  void the_fixed_problem_has_its_three_sizes_and_real_bytes() {
    const QList<CsvRow> rows = table("adam --summary --optimizer adam8 --optimizer adam8-linear:min=5000");
    QCOMPARE(figures(rows, "adam8", "params"), QList<double>({1000, 10'000, 50'000}));
    const QString names =
        "steps loss param_bytes m_bytes v_bytes overhead_bytes state_bytes total_bytes state_saving_pct "
        "meets_target";
    QCOMPARE(cells(rows[0], names), "10  4000 1000 1000 32 2032 6032 74.6 yes");
    QCOMPARE(cells(rows[1], names), "10  4000 4000 4000 0 8000 12000 0 no");
    QS_NEAR(rows[0]["total_saving_pct"].toDouble(), 100 * 5968.0 / 12'000, 1e-9);
    const double ratio = rows[0]["time_ratio"].toDouble();
    QS_NEAR(rows[0]["saving_per_slowdown"].toDouble(), ratio > 1 ? 0.746 / (ratio - 1) : HUGE_VAL, 1e-9);

    QCOMPARE(rows[1]["drift"], "0");
  }

  void eight_bit_state_on_the_digits() {
    const QList<CsvRow> rows = table("adam --problem digits --seeds 3 --summary");
    const auto mean = [&](const char* optimizer) {
      const QList<double> accuracies = figures(rows, optimizer, "test_accuracy");
      return (accuracies[0] + accuracies[1] + accuracies[2]) / 3;
    };
    QVERIFY(mean("adam32") > 0.96);
    QS_NEAR(mean("adam8"), mean("adam32"), 0.01);
    QS_NEAR(mean("adam8-safe"), mean("adam32"), 0.01);
    for (int seed = 0; seed < 3; ++seed) {
      const double largest = figures(rows, "adam32", "max_abs_weight")[seed];
      QVERIFY(figures(rows, "adam8-safe", "max_abs_weight")[seed] < 3 * largest);
      QCOMPARE(rows[4 * seed + 1]["verdict"] + ' ' + rows[4 * seed + 2]["verdict"] + ' ' +
                   rows[4 * seed + 3]["verdict"],
               "diverged drifts tracks");
    }
  }

  void problems_start_at_the_loss_of_their_definitions() {
    // The mean of h is (1 - 1e-4) / ln 1e4.
    const QString start = file("twos", {{"w", {200, 200}, std::vector<float>(40'000, 2)}});
    const QList<CsvRow> bowl =
        table("adam " + start + " --optimizer adam32 --steps 1 --noise 0 --lr 0.5 --eps 0");
    QS_NEAR(bowl[0]["loss"].toDouble(), 2 * 0.10856, 0.005);
    QS_NEAR(bowl[1]["loss"].toDouble() / bowl[0]["loss"].toDouble(), 1.5 * 1.5 / 4, 1e-5);
    const QList<CsvRow> sparse =
        table("adam --problem sparse --params 10001 --optimizer adam32 --steps 300 --lr 0.01");
    QS_NEAR(sparse.front()["loss"].toDouble(), 0.01, 0.0005);
    QVERIFY(sparse.back()["loss"].toDouble() < 0.001);
  }

  void a_replay_saves_what_pytorch_ends_with() {
    const QString end = folder_.filePath("end.npy");
    const QString gradients = file("g", {{"g", {20, 300}, peer_floats("adam/gradients")}});
    const QString arguments =
        " --problem replay --optimizer adam32 --lr 0.01 --weight-decay 0.1 --gradients " + gradients;
    QCOMPARE(table("adam " + fixture("start.npy") + arguments + " --output " + end).size(), 21);
    // NumPy wrote the start, whose header is the same.
    QCOMPARE(read_file(end).left(128), read_file(fixture("start.npy")).left(128));
    const std::vector<float> saved = values_in<float>(read_file(end).mid(128));
    const std::vector<float> expected = peer_floats("adam/decayed");
    for (std::size_t i = 0; i < 300; ++i) QS_NEAR(saved.at(i), expected[i], 1e-6);
    QS_CONTAINS(run_cli(("adam " + end + arguments + " --output " + end).split(' ')).errors, "input");
    QS_CONTAINS(run_cli(("adam random:normal:299" + arguments).split(' ')).errors,
                "300 values a step, but the start");
  }

  void a_divergence_ends_one_run_and_no_other() {
    // Beside the 1, adam8 loses the second v but keeps its m, which the next step divides by zero.
    const QString gradients = file("g", {{"g", {3, 2}, {1, 1e-4F, 1, 0, 1, 1}}});
    const QList<CsvRow> rows = table("adam random:normal:2 --gradients " + gradients + " --eps 0 --summary");
    QCOMPARE(cells(rows[2], "optimizer first_nonfinite_step verdict"), "adam8 2 diverged");
    QCOMPARE(cells(rows[3], "first_nonfinite_step status"), " ok");
    const QString broken = file("nan", {{"g", {3, 1}, {1, NAN, 1}}});
    QCOMPARE(cells(table("adam random:normal:1 --summary --gradients " + broken)[2],
                   "first_nonfinite_step max_abs_weight status"),
             "2  diverged at step 2");
  }

  void divergence_depends_neither_on_the_length_of_the_run_nor_on_a_small_start() {
    const auto step_in = [](const char* steps) {
      return table(QString("adam --problem digits --optimizer adam8-linear --summary --steps ") +
                   steps)[0]["diverged_step"];
    };
    QVERIFY(step_in("50").toInt() > 1);
    QCOMPARE(step_in("50"), step_in("400"));
    for (const CsvRow& row :
         table("adam random:normal:1000:std=0.0003 --steps 100 --optimizer adam32 --optimizer adam8"))
      QCOMPARE(row["status"], "ok");
  }

  void saved_state_by_hand() {
    const QString state =
        file("state",
             {{"w.exp_avg", {3}, {1, 1, NAN}}, {"w.exp_avg_sq", {3}, {1, 1e-8F, 1}}, {"w", {3}, {1, 2, 3}}});
    const QList<CsvRow> rows = table("adam state " + state + " --optimizer adam8 --optimizer adam8-safe");
    QCOMPARE(cells(rows[0], "tensor elements m_sqnr_db v_zero_share"), "w 3 inf 0.5");
    QS_CONTAINS(rows[0]["status"], "non-finite");
    QS_NEAR(rows[0]["v_sqnr_db"].toDouble(), 160, 1e-4);
    // The true largest update is 1 / (1e-4 + 1e-8). With v lost it is 1e8, and with v at the first entry 1 /
    // sqrt(3.25e-7).
    QS_NEAR(rows[0]["max_update_ratio"].toDouble(), 10'001, 0.01);
    QS_NEAR(rows[0]["update_error"].toDouble(), 10'000, 0.01);
    QS_NEAR(rows[1]["max_update_ratio"].toDouble(), 1e-4 / std::sqrt(3.25e-7), 1e-4);
    QS_CONTAINS(run_cli({"adam", "state", file("half", {{"w.exp_avg_sq", {1}, {1}}})}).errors,
                "'w.exp_avg_sq' has no partner 'w.exp_avg'");
  }

  void saved_state_is_ranked_and_judged_on_a_stated_share() {
    // The v of layers.1.up is lost, and its update grows 10,000 times. All other moments lie on a level.
    std::vector<NamedTensor> tensors;
    for (const auto& [name, v] : std::initializer_list<std::pair<QString, std::vector<float>>>{
             {"head", std::vector<float>(16, 1)}, {"layers.0.up", {1, 1}}, {"layers.1.up", {1, 1e-8F}}}) {
      tensors.push_back({name + ".exp_avg", {std::ssize(v)}, std::vector<float>(v.size(), 1)});
      tensors.push_back({name + ".exp_avg_sq", {std::ssize(v)}, v});
    }
    const QString command = "adam state " + file("ranked", tensors) + " --optimizer adam8";
    const QList<CsvRow> rows = table(command);
    QCOMPARE(cells(rows[0], "risk_rank verdict") + ' ' + cells(rows[2], "risk_rank verdict"),
             "2 safe 1 unsafe");
    const QString names = "verdict covered_share tensors_at_risk suggested_spec";
    const QList<CsvRow> verdicts = table(command + " --optimizer adam8:keep=*.up --summary");
    QCOMPARE(cells(verdicts[0], names + " riskiest_tensor"), "unsafe 1 1 adam8:keep=*.up layers.1.up");
    QCOMPARE(cells(verdicts[1], names), "safe 1 0 ");
    QCOMPARE(cells(table(command + " --include layers.0.up --summary")[0], names), "unknown 0.1 0 ");
    const Outcome part = run_cli((command + " --include layers.0.up").split(' '));
    QS_CONTAINS(part.output, "This rests on 10.0 % of the optimizer's state.");
    QS_CONTAINS(part.output, "Only 10.0 % of the optimizer's state was measured");
    // Most of this state has been through 8 bits already.
    QCOMPARE(table("adam state " + fixture("torch/bnb.pt") + " --optimizer adam8 --summary")[0]["verdict"],
             "unknown");
  }

  void a_rule_keeps_its_tensors_at_32_bits() {
    // The biases have 138 values, and the matrices 9,472 in 37 blocks.
    const QList<CsvRow> rows = table(
        "adam --problem digits --steps 20 --summary --optimizer adam8:keep=*.bias --optimizer adam4:keep=*");
    QCOMPARE(rows[0]["state_bytes"].toInt(), 8 * 138 + 2 * (9472 + 4 * 37));
    QCOMPARE(cells(rows[1], "drift state_saving_pct"), "0 0");
    QS_CONTAINS(run_cli({"adam", "--params", "50000", "--optimizer", "adam4"}).output,
                "adam4 equals 32-bit here");
    QS_CONTAINS(run_cli({"adam", "--optimizer", "adam8:keep=embed"}).output, "keep=embed matches no tensor");
  }

  void text_follows_pytorch_and_is_split_by_role() {
    // The float32 run of `ste train` is held to PyTorch.
    const QString run = " " + fixture("models/llama") + " --problem text --tokens " +
                        fixture("models/tokens.npy") +
                        " --context 16 --batch 2 --windows 2 --steps 10 --lr 0.003 --record-every 1";
    const QList<CsvRow> rows = table("adam" + run + " --optimizer adam32 --optimizer adam4:min=0:block=2");
    const QList<CsvRow> trained = table("ste train" + run);
    for (int step = 0; step <= 10; ++step)
      QCOMPARE(cells(rows[step], "loss eval_loss"), cells(trained[step], "loss eval_loss"));
    QVERIFY(rows.last()["drift"].toDouble() > 0);
    for (const QString by : {"role", "layer", "tensor"}) {
      double shares = 0;
      double elements = 0;
      for (const CsvRow& row : table("adam" + run + " --optimizer adam16 --by " + by)) {
        shares += row["drift_share"].toDouble();
        elements += row["elements"].toDouble();
      }
      QS_NEAR(shares, 1, 1e-9);
      QCOMPARE(elements, rows[0]["params"].toDouble());
    }
  }

  void bad_values_are_named_data() {
    QTest::addColumn<QString>("message");
    for (const auto& [arguments, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"adam --beta1 1", "beta1 must be at least 0 and below 1, not 1"},
             {"adam --beta2 -0.1", "beta2 must be at least 0 and below 1, not -0.1"},
             {"adam --lr -1", "(lr) must not be negative, and is -1"},
             {"adam --eps -1e-8", "(eps) must not be negative"},
             {"adam --weight-decay -2", "decay must not be negative"},
             {"adam --params 1000 --params 70T", "do not fit in memory"},
             {"adam --problem digits --params 5", "takes no parameter count"},
             {"adam --problem replay", "needs a source"},
             {"adam --optimizer adam8:block=0", "block must be at least 1"},
             {"adam --optimizer adam4:block=7", "block must be even"},
             {"adam --optimizer adam8:keep=", "keep needs a tensor's name"},
             {"adam --optimizer adam16:round=up", "nearest or stochastic"},
             {"adam --problem digits --context 8", "--context goes with --problem text"},
             {"adam --problem text --params 5", "takes no parameter count"},
             {"adam --problem digits --moments w", "the tensors are hidden.weight"},
             {"adam --optimizer sgd", "unknown optimizer 'sgd'"},
             {"adam state sample", "no tensors named NAME.exp_avg"}}) {
      QTest::newRow(arguments) << message;
    }
  }

  void bad_values_are_named() {
    QFETCH(const QString, message);
    const Outcome outcome = run_cli(QString(QTest::currentDataTag()).split(' '));
    QVERIFY(outcome.exit_code > 0 && outcome.output.isEmpty());
    QS_CONTAINS(outcome.errors, message);
  }
};

QTEST_GUILESS_MAIN(AdamCommandsTest)
#include "adam_test.moc"
