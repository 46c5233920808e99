// Against the files that tests/peers/make_torch_fixtures.py wrote. torch_objects_test.cpp checks their
// values.
#include <QTemporaryDir>
#include <cmath>
#include <set>

#include "engine/checkpoints/layouts/optimizer/parameter_order.h"
#include "engine/checkpoints/open_source.h"
#include "engine/core/tensor_view.h"
#include "engine/core/text.h"
#include "tests/support/checks.h"
#include "tests/support/decoded_values.h"
#include "tests/support/files.h"
#include "tests/support/programs.h"

using namespace quantscope;
using namespace quantscope::test;

class OptimizerStateTest : public QObject {
  Q_OBJECT

  // The owners of the tensors with this ending, in the order of their names. A dash stands for none.
  static QString owners_in(const TensorSource& source, const char* ending) {
    QStringList owners;
    for (const TensorInfo& info : source.catalog().tensors) {
      if (info.name.ends_with(ending)) owners.append(info.owner.empty() ? "-" : info.owner.c_str());
    }
    return owners.join(' ');
  }

  static QList<CsvRow> state_rows(const QString& name) {
    return parse_csv(
        run_cli({"adam", "state", fixture("torch/" + name), "--optimizer", "adam8", "--csv", "-"}).output);
  }

  static double peer_rms(const char* name) {
    const auto values = open_fixture("torch/values.safetensors");
    const TensorView view(*values, values->catalog().index_of(name));
    double sum = 0;
    for (const double value : read_all_floats(view)) sum += value * value;
    return std::sqrt(sum / static_cast<double>(view.size()));
  }

 private Q_SLOTS:
  void state_never_counts_as_weights() {
    for (const char* name :
         {"bnb.pt", "torchao-state.pt", "adafactor.pt", "adafactor-torch.pt", "trainer/optimizer.pt"}) {
      const auto source = open_fixture(QString("torch/") + name);
      QCOMPARE(std::ranges::count(source->catalog().tensors, TensorKind::optimizer, &TensorInfo::kind),
               std::ssize(source->catalog().tensors));
    }
    QCOMPARE(names_of_kind(*open_fixture("torch/owners-named.pt"), TensorKind::weight),
             "model.0.weight model.1.weight model.2.bias model.2.weight");
    QCOMPARE(names_of_kind(*open_fixture("torch/distributed"), TensorKind::optimizer),
             "optim.state.rows.exp_avg optim.state.rows.step");
    QS_CONTAINS(joined_notes(*open_fixture("torch/bnb.pt")), "already quantized in 2 tensors (bnb-8bit)");
    QS_CONTAINS(joined_notes(*open_fixture("torch/torchao-state.pt")), "already quantized in 3 tensors");
  }

  void state_is_named_only_where_that_is_certain() {
    QCOMPARE(owners_in(*open_fixture("torch/owners-groups.pt"), "momentum_buffer"),
             "model.2.weight model.2.bias model.0.weight model.1.weight");
    // Either of two matrices of one shape could be the frozen one.
    QCOMPARE(owners_in(*open_fixture("torch/owners-frozen.pt"), "momentum_buffer"),
             "- model.2.weight model.2.bias");
    QCOMPARE(owners_in(*open_fixture("torch/owners-named.pt"), "sum"), "model.1.weight model.0.weight");
    QCOMPARE(owners_in(*open_fixture("torch/distributed"), "exp_avg"), "model.rows");
  }

  void a_trainers_state_keeps_its_numbers_in_an_unknown_model() {
    const QTemporaryDir folder;
    copy_fixture_folder("torch/trainer", folder.path());
    write_file(folder.filePath("config.json"), R"({"model_type": "novel", "tie_word_embeddings": false})");
    const auto source = open_source(folder.path().toStdString());
    QCOMPARE(owners_in(*source, "exp_avg"), QStringList(15, "-").join(' '));
    QCOMPARE(description_of(*source, "optimizer.state.0.exp_avg"), "optimizer 6x4 f32");
    QS_CONTAINS(joined_notes(*source), "the name is not certain");
  }

  void a_damaged_optimizer_does_not_keep_the_weights_from_opening() {
    const QTemporaryDir folder;
    copy_fixture_folder("torch/trainer", folder.path());
    write_file(folder.filePath("optimizer.pt"), read_file(folder.filePath("optimizer.pt")).left(500));
    const auto source = open_source(folder.path().toStdString());
    QCOMPARE(source->catalog().tensors.size(), 15U);
    QS_CONTAINS(joined_notes(*source), "optimizer.pt: truncated");
  }

  void the_known_orders_are_those_of_transformers() {
    std::set<std::string> checked;
    for (const QByteArray& line : read_file(fixture("torch/parameter-orders.txt")).trimmed().split('\n')) {
      const std::vector<std::string> halves = split(line.toStdString(), ':');
      const std::vector<std::string> names = split(trim(halves[1]), ' ');
      for (const std::string& model_type : split(halves[0], ' ')) {
        const ParameterOrder order(model_type);
        QVERIFY2(order.is_known(names.front(), names.back()), model_type.c_str());
        for (std::size_t later = 0; later < names.size(); ++later) {
          for (std::size_t i = 0; i < later; ++i) {
            QVERIFY2(!order.is_known(names[i], names[later]) || order.less(names[i], names[later]),
                     (model_type + ": " + names[i] + " and " + names[later]).c_str());
          }
        }
        checked.insert(model_type);
      }
    }
    QCOMPARE(checked.size(), 20U);
    QVERIFY(ParameterOrder("").less("h.2.weight", "h.10.weight"));
  }

  void adam_state_reads_every_optimizer() {
    const QList<CsvRow> trainer = state_rows("trainer");
    QCOMPARE(trainer.size(), 15);
    QCOMPARE(trainer[0]["tensor"], "lm_head.weight");
    QS_NEAR(trainer[0]["m_rms"].toDouble() / peer_rms("trainer|optimizer.lm_head.weight.exp_avg"), 1, 1e-5);
    const QList<CsvRow> quantized = state_rows("bnb.pt");
    QCOMPARE(cells(quantized[0], "tensor elements status"), "state.0 300 ok");
    QS_NEAR(
        quantized[0]["v_rms"].toDouble() / peer_rms("bnb.pt|state.0.__bnb_optimizer_quant_state__.state2"), 1,
        1e-5);
    const QList<CsvRow> factored = state_rows("adafactor.pt");
    QCOMPARE(factored.size(), 3);
    QCOMPARE(cells(factored[1], "elements m_rms m_sqnr_db update_error").trimmed(), "24");
    QS_NEAR(factored[1]["v_rms"].toDouble() / peer_rms("adafactor.pt|state.1.exp_avg_sq"), 1, 1e-5);
    QCOMPARE(state_rows("adafactor-torch.pt").size(), 2);
  }
};

QTEST_GUILESS_MAIN(OptimizerStateTest)
#include "optimizer_state_test.moc"
