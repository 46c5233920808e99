// Against the files that tests/peers/make_file_fixtures.py had NumPy, PyTorch, gguf and pandas write.
#include <QDir>
#include <QTemporaryDir>
#include <numeric>

#include "engine/checkpoints/open_source.h"
#include "engine/core/tensor_view.h"
#include "engine/core/text.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class ReadersTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  static auto opened(const QString& name) { return open_source(fixture("files/" + name).toStdString()); }
  static QString notes_of(const TensorSource& source) {
    return QString::fromStdString(join(texts_of(source.catalog().notes), " "));
  }
  static QString status_of(const TensorSource& source, const char* name) {
    return obstacle(source.catalog().tensors[source.catalog().index_of(name)]).c_str();
  }

  // Seven values at a time, so that reads begin and end within blocks and rows.
  static QStringList values_of(const TensorView& view) {
    QStringList values;
    for (Count first = 0; first < view.size(); first += 7) {
      const Count count = std::min<Count>(7, view.size() - first);
      std::array<double, 7> stored{};
      Floats floats(count);
      view.read({first, first + count}, stored.data());
      convert_to_float({stored.data(), view.info().dtype, count}, floats.data());
      for (const float value : floats) values.append(QString::number(value + 0.0F, 'g', 9));
    }
    return values;
  }

  std::shared_ptr<const TensorSource> opened_text(const QByteArray& text, const QString& prefix = {}) {
    return open_source((prefix + write_file(folder_.filePath("t"), text)).toStdString());
  }
  QString refusal_of(const QByteArray& bytes) {
    return error_of([&] { opened_text(bytes); });
  }

  template <class... Fields>
  static QByteArray gguf_bytes(Fields... fields) {
    return ("GGUF" + bytes_of(std::vector<qint32>{3})) + (bytes_of(std::vector{fields}) + ...);
  }

 private Q_SLOTS:
  void every_tensor_has_its_writers_values_along_every_axis() {
    const auto expected = open_source(fixture("files.safetensors").toStdString());
    QVERIFY(expected->catalog().tensors.size() > 60);
    for (std::size_t i = 0; i < expected->catalog().tensors.size(); ++i) {
      const TensorInfo& info = expected->catalog().tensors[i];
      const QStringList place = QString::fromStdString(info.name).split('|');
      const auto source = opened(place[0]);
      const std::size_t index = source->catalog().index_of(place[1].toStdString());
      QVERIFY2(source->catalog().tensors[index].shape == info.shape, info.name.c_str());
      for (int axis = 0; axis < std::max(static_cast<int>(info.shape.size()), 1); ++axis)
        QVERIFY2(values_of({*source, index, axis}) == values_of({*expected, i, axis}), info.name.c_str());
    }
  }

  void what_is_not_a_plain_number_is_named() {
    const auto packed = opened("packed.safetensors");
    QCOMPARE(status_of(*packed, "gptq.weight"), "not decoded, as its zero points are missing");
    QCOMPARE(status_of(*packed, "awq.weight"), "not decoded, as its zero points are missing");
    QCOMPARE(status_of(*opened("../gguf/later-type.gguf"), "later"), "gguf type 200 is not decoded");
    QCOMPARE(status_of(*opened("deflated.npz"), "words"), "not a float");
    QS_CONTAINS(notes_of(*opened("stored.npz")), "Skipped object arrays: settings.");
  }

  void a_pickle_is_never_run() {
    QS_CONTAINS(notes_of(*opened("nested.pt")), "argparse.Namespace at arguments and posix.mkdir at payload");
    QVERIFY(!QDir("made-by-a-pickle").exists());
  }

  void only_a_stack_of_experts_is_sliced() {
    const Floats values(8);
    const auto source = opened_text(safetensors({{"a.experts.w", {2, 2, 2}, values},
                                                 {"shared_experts.w", {2, 2, 2}, values},
                                                 {"b.experts.w", {4, 2}, values}}));
    QStringList names;
    for (const TensorInfo& info : source->catalog().tensors) names.append(info.name.c_str());
    const QString unbacked = project_path("tests/fuzz/findings/gguf-experts-without-bytes");
    QCOMPARE(open_source(unbacked.toStdString())->catalog().tensors.size(), 14U);
    QCOMPARE(names.join(' '), "a.experts.w.0 a.experts.w.1 b.experts.w shared_experts.w");
  }

  void a_folder_has_one_model_with_all_of_its_parts() {
    const QTemporaryDir folder;
    const auto copy = [&](const char* name) {
      return write_file(folder.filePath(name), read_file(fixture(QString("files/") + name)));
    };
    const QString second = copy("part-00002-of-00002.gguf");
    QS_CONTAINS(error_of([&] { open_source(second.toStdString()); }),
                "part part-00001-of-00002.gguf is missing");
    copy("part-00001-of-00002.gguf");
    QCOMPARE(open_source(folder.path().toStdString())->catalog().tensors.size(), 2U);
    copy("types.gguf");
    QS_CONTAINS(error_of([&] { open_source(folder.path().toStdString()); }), "several models");
  }

  void text_data() {
    QTest::addColumn<QByteArray>("text");
    QTest::addColumn<QString>("read");
    QTest::addColumn<QString>("note");
    const auto add = [](const char* name, const char* text, const char* read, const char* note) {
      QTest::newRow(name) << QByteArray(text) << read << note;
    };
    add("titles", "Weights, run 7\r\n\r\nname;a;b;\r\nx;1,5;−2;\r\n\r\ny;;3e2;\r\n;;;\r\n",
        "2x2 1.5 -2 nan 300", "3 lines at the top");
    add("old Mac", "1\t2\r3\t4", "2x2 1 2 3 4", "tabs between cells");
    add("one row", "0.5, 1, inf", "3 0.5 1 inf", "commas");
    add("labels last", "0.5,2,setosa\n1.5,4,virginica\n", "2x2 0.5 2 1.5 4", "1 column of words");
    add("numbered labels", "row 10\t0.5\nrow 20\t2\n", "2 0.5 2", "tabs between cells");
    add("tabs and spaces", "1 2\t0.5\n3 4\t5\n", "2x3 1 2 0.5 3 4 5", "spaces between cells");
    add("fractions as titles", ",0.5,1.5\n0,2.5,3\n1,4,5\n", "2x2 2.5 3 4 5", "1 index column");
    add("a list", "[0.5, 1.5, 2.5]", "3 0.5 1.5 2.5", "printed array");
    add("a tensor", "tensor([[ 1., -2.],\n        [ 3.,  4.]], dtype=torch.float16)\n", "2x2 1 -2 3 4",
        "printed array");
    add("an array", "[[[1. 2.\n   3.]]\n\n [[4. 5.\n   6.]]]", "2x1x3 1 2 3 4 5 6", "printed array");
    add("a spreadsheet's error", "0.5,1\n#VALUE!,2\n#note!\n3,4\n", "3x2 0.5 1 nan 2 3 4", "commas");
    add("two indexes", ",,0,1\n0,0,0.5,1\n0,1,2,3\n", "2x2 0.5 1 2 3", "2 index columns");
    add("a named index", "t,0,1\n10,0.5,1\n20,2,3\n", "2x2 0.5 1 2 3", "1 index column");
    add("percentages", "0.5,12%\n1.5,7%\n", "2 0.5 1.5", "Ambiguous: column 2 is left out, as '7%'");
    add("two or one", "1,5\n2,25\n", "2x2 1 5 2 25", "Ambiguous: each line may instead be one number");
    add("one", "-0,5\n2,25\n3\n", "3 -0.5 2.25 3", "decimal commas");
    add("thousands", "1.234,5;2\n3;4.000\n", "2x2 1234.5 2 3 4000", "grouped thousands");
    add("either", "1,250\t2,500\n", "2 1.25 2.5", "may instead group thousands");
    add("counter", "1 0.5\n2 0.25\n3 1\n", "3 0.5 0.25 1", "Ambiguous: the first column counts the rows");
    add("whole numbers", "0,1,2\n3,4,5\n", "2x3 0 1 2 3 4 5", "may be a header");
    add("a header of two lines", "\"a\nb\",c\n1.5,2\n", "2 1.5 2", "2 lines at the top");
  }

  void text() {
    QFETCH(const QByteArray, text);
    QFETCH(const QString, read);
    QFETCH(const QString, note);
    const auto source = opened_text(text);
    QCOMPARE(
        shape_text(source->catalog().tensors[0].shape).c_str() + (' ' + values_of({*source, 0}).join(' ')),
        read);
    QS_CONTAINS(notes_of(*source), note);
  }

  void the_user_overrides_what_was_inferred() {
    const auto read = [&](const char* text, const char* prefix) {
      return values_of({*opened_text(text, prefix), 0}).join(' ');
    };
    QCOMPARE(read("1,5\n2,25\n", "text:separator=semicolon:"), "1.5 2.25");
    QCOMPARE(read("1,250\t2,500\n", "text:decimal=point:"), "1250 2500");
    QCOMPARE(read("7 7\n1 0.5\n2 0.25\n3 1\n", "text:skip=1:index=0:"), "1 0.5 2 0.25 3 1");
  }

  void long_text_goes_through_a_temporary_file() {
    const auto source = opened_text(QByteArray("0.5 2 3 4 5 6 7 8\n").repeated(70'000) + "1 2 3 4 5 6 7 9");
    std::vector<double> values(560'008);
    source->read(0, {0, values.size()}, values.data());
    QCOMPARE(std::accumulate(values.begin(), values.end(), 0.0), 70'000 * 35.5 + 37);
  }

  void a_refusal_names_the_cause_and_the_remedy() {
    QS_CONTAINS(refusal_of("a,b\n1,2.5\n\n3\n4,5\n"), "line 4: it has 1 cell, but line 2 has 2");
    QS_CONTAINS(refusal_of("1.5,2\n3,x\n4,5\n6,7\n"), "line 2: 'x' in column 2 is not a number");
    QS_CONTAINS(refusal_of("a,b\nabout 1,2.5\n3,4\n5,6\n"), "line 2: 'about 1' in column 1 is not a number");
    QS_CONTAINS(refusal_of("1.5;2,25\n3.5;4,75\n"), "line 1: '1.5' in column 1 is not a number");
    QS_CONTAINS(refusal_of("1.5,2.5\n4.5,oops\n"), "line 2: 'oops' in column 2 is not a number");
    QS_CONTAINS(refusal_of("[1, 2, ..., 9]"), "the printout leaves values out");
    QS_CONTAINS(refusal_of("[[1, 2],\n[3]]"), "line 2: a list has 1 item, but the first has 2");
    QS_CONTAINS(refusal_of("429 Too Many Requests"), "It begins '429 Too Many Requests'");
    QS_CONTAINS(refusal_of("Entry not found"), "no table of numbers; what opens is");
    QS_CONTAINS(refusal_of("\x1f\x8b\x08 and so on"), "gzip; unpack it first");
    QS_CONTAINS(refusal_of(read_file(fixture("files/objects.npy"))), "an object array is a pickle");
    QS_CONTAINS(refusal_of(read_file(fixture("files/fortran.npy")).left(200)),
                "truncated: expected at least 1088 bytes, found 200");
  }

  void claims_past_the_limits_are_refused_before_any_allocation() {
    QS_CONTAINS(refusal_of(gguf_bytes(1LL << 40U, 0LL)), "more tensors than the limit");
    QS_CONTAINS(refusal_of(gguf_bytes(0LL, 1LL, 1LL << 60U)), "truncated");
    QS_CONTAINS(refusal_of(gguf_bytes(1LL, 0LL, 0LL, 1000)), "1000 axes");
    QS_CONTAINS(refusal_of(safetensors_with_header(R"({"__metadata__":)" + QByteArray(100, '['), {})),
                "nested deeper");
    QS_CONTAINS(refusal_of(R"({"weight_map":)" + QByteArray(100, '[')), "nested deeper");
    QS_CONTAINS(refusal_of(R"({"weight_map": {"w": "../t"}})"), "outside the index's folder");
    QS_CONTAINS(refusal_of(QByteArray("1,").repeated(5'000'001)), "more separators than the limit");
    const auto legacy = [](const QByteArray& objects) {
      return read_file(fixture("files/legacy.bin")).left(15) + "N.N." + objects + ".].";
    };
    QS_CONTAINS(refusal_of(legacy("N" + QByteArray(100, '\x85'))), "nested deeper");
    // Each level holds the one below twice, so there are 2^60 names.
    QS_CONTAINS(refusal_of(legacy("N" + QByteArray("2\x86").repeated(60))), "than the limit");
    QS_CONTAINS(refusal_of(legacy("X\xff\xff\xff\x7f")), "truncated");
  }
};

QTEST_GUILESS_MAIN(ReadersTest)
#include "readers_test.moc"
