#include "engine/workspace/workspace_file.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>

#include "engine/analyses/benchmark/benchmark_report.h"
#include "engine/core/error.h"
#include "engine/workspace/saved_run.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

using namespace quantscope;
using namespace quantscope::test;

class WorkspaceFileTest : public QObject {
  Q_OBJECT

  static SavedWorkspace workspace_of(const std::string& source) {
    return {{.links = {Link{source}}, .formats = {"nf4"}, .colours = {3}}, "analyze"};
  }

  static std::string trouble_with(const Link& link) {
    return open_links({link}, {}).troubles[kSourceLink].message;
  }

  // With one member or item removed, or replaced by a value of another kind. Of a list, only the first.
  static QList<QJsonValue> spoilings_of(const QJsonValue& value) {
    QList<QJsonValue> found = {QJsonValue::Undefined, value.isString() ? QJsonValue(-1) : QJsonValue("x")};
    if (value.isDouble()) found.append(99);
    const QJsonObject object = value.toObject();
    for (const QString& key : object.keys()) {
      for (const QJsonValue& spoiled : spoilings_of(object[key])) {
        QJsonObject changed = object;
        changed.insert(key, spoiled);
        found.append(changed);
      }
    }
    if (value.toArray().isEmpty()) return found;
    for (const QJsonValue& spoiled : spoilings_of(value.toArray().first())) {
      QJsonArray changed = value.toArray();
      spoiled.isUndefined() ? changed.removeFirst() : changed.replace(0, spoiled);
      found.append(changed);
    }
    return found;
  }

  static void use(const TrainingResult& result) { QVERIFY(!training_finding(result).empty()); }
  static void use(const AdamResult& result) { QVERIFY(adam_verdicts(result, result.sizes[0]).size() <= 2); }
  static void use(const BenchmarkRows& rows) { QVERIFY(!benchmark_finding(rows, std::nullopt).empty()); }

 private Q_SLOTS:
  void every_kind_of_cell_comes_back() {
    const QTemporaryDir folder;
    const std::vector<Cell> cells = {Cell(), std::int64_t{-3}, INT64_MAX,           1.0,   0.1 + 0.2,
                                     5e-324, HUGE_VAL,         -HUGE_VAL,           "inf", "",
                                     "12",   "a\"\n\\ µ <b>",  "\xff\x80 not UTF-8"};
    SavedWorkspace saved = workspace_of("sample");
    saved.results = {new_result("list")};
    saved.results[0].tables = {
        {"cells",
         {"list"},
         make_table<Cell>(cells, {{{"of_a_later_version"}, [](const Cell& cell) { return cell; }}})}};
    const std::string path = folder.filePath("a").toStdString();
    write_workspace(saved, path, {});

    QVERIFY(QJsonDocument::fromJson(read_file(folder.filePath("a"))).isObject());
    const SavedWorkspace read = read_workspace(path);
    QVERIFY(read.choices == saved.choices);
    const Table& table = read.results[0].tables[0].table;
    QCOMPARE(table.rows, cells.size());
    for (std::size_t row = 0; row < cells.size(); ++row)
      QVERIFY2(table.cell(row, 0) == cells[row], QByteArray::number(row));
  }

  void paths_move_with_the_file() {
    const QTemporaryDir folder;
    const std::string root = QDir(folder.path()).canonicalPath().toStdString();
    QDir(folder.path()).mkpath("old/work");
    SavedWorkspace saved = workspace_of("text:skip=1:" + root + "/old/a=b.csv");
    saved.choices.links[kComparedLink].spec = "hf:some/model";
    saved.choices.links[kImportanceLink].spec = "h.*=" + root + "/old/work/x.npy";
    saved.settings["bench"] = {{"--baseline", {root + "/old/work/sample"}}, {"--format", {"/no/path"}}};
    saved.results = {new_result("adam state")};
    saved.results[0].tables = {
        {"t", {"adam", "state", root + "/old/m", "--no-presets", "--include", "/x", "--from=-1"}}};
    write_workspace(saved, root + "/old/work/w", {});
    QVERIFY(!read_file(folder.filePath("old/work/w")).contains(root.c_str()));

    QVERIFY(QDir(folder.path()).rename("old", "new"));
    SavedWorkspace read = read_workspace(root + "/new/work/w");
    QCOMPARE(read.choices.links[kSourceLink].spec, "text:skip=1:" + root + "/new/a=b.csv");
    QCOMPARE(read.choices.links[kComparedLink].spec, "hf:some/model");
    QCOMPARE(read.choices.links[kImportanceLink].spec, "h.*=" + root + "/new/work/x.npy");
    QCOMPARE(read.settings["bench"]["--baseline"], Words{root + "/new/work/sample"});
    QCOMPARE(read.settings["bench"]["--format"], Words{"/no/path"});
    QCOMPARE(read.results[0].tables[0].command,
             Words({"adam", "state", root + "/new/m", "--no-presets", "--include", "/x", "--from=-1"}));
  }

  void a_change_to_one_value_is_noticed() {
    const QTemporaryDir folder;
    for (const qint64 count : {100, 5'000'000}) {
      std::vector<float> values(count, 1);
      const QString path = write_file(folder.filePath("m"), safetensors({{"w", {count}, values}}));
      std::filesystem::last_write_time(path.toStdString(),
                                       std::filesystem::file_time_type::clock::now() - std::chrono::hours(1));
      const Link link = open_links({Link{path.toStdString()}}, {}).links[kSourceLink];
      QCOMPARE(trouble_with(link), "");
      values[count / 7] = 2;
      write_file(path, safetensors({{"w", {count}, values}}));
      QS_CONTAINS(QString::fromStdString(trouble_with(link)),
                  count == 100 ? "is not what it was" : "has been written or copied");
    }
  }

  // From FNV-1a in Python, over the size in decimal and then the bytes, or 256 even pieces of 4,096.
  void digests_are_those_that_stored_files_have() {
    const QTemporaryDir folder;
    QByteArray bytes(17'000'000, 0);
    for (qsizetype i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i % 251);
    QCOMPARE(link_to("", {write_file(folder.filePath("small"), bytes.left(1000)).toStdString()}).digest,
             "fnv1a:2948014b34a6c7f8");
    QCOMPARE(link_to("", {write_file(folder.filePath("large"), bytes).toStdString()}).digest,
             "fnv1a:c42851c4f7acaeb9");
  }

  void what_cannot_be_read_is_refused_and_never_replaced_data() {
    const QByteArray good = read_file(fixture("stored/workspace-1.quantscope"));
    QTest::addColumn<QByteArray>("bytes");
    QTest::addColumn<QString>("reason");
    const auto with = [&](const char* before, const char* after) {
      return QByteArray(good).replace(before, after);
    };
    QTest::newRow("newer") << with("workspace\": 1", "workspace\": 2")
                           << "is of version 2, and this program reads up to 1";
    QTest::newRow("cut") << good.left(good.size() / 2) << "not valid UTF-8 JSON";
    QTest::newRow("other") << QByteArray("{}") << "is not a workspace";
    QTest::newRow("format") << with("\"nf4\"", "\"nf9\"") << "unknown format 'nf9'";
    QTest::newRow("member") << with("\"use_presets\"", "\"use\"") << "use_presets must be true or false";
  }

  void what_cannot_be_read_is_refused_and_never_replaced() {
    QFETCH(const QByteArray, bytes);
    QFETCH(const QString, reason);
    const QTemporaryDir folder;
    const std::string path = write_file(folder.filePath("w.quantscope"), bytes).toStdString();
    QS_CONTAINS(error_of([&] { read_workspace(path); }), reason);
    QS_CONTAINS(error_of([&] { check_workspace_target(path, {}); }), "It is left as it is");
    QCOMPARE(read_file(folder.filePath("w.quantscope")), bytes);
  }

  void a_spoiled_run_is_refused_or_can_be_used() {
    const QTemporaryDir folder;
    QJsonObject whole = QJsonDocument::fromJson(read_file(fixture("stored/workspace-1.quantscope"))).object();
    int refused = 0;
    for (const auto& result : whole["results"].toArray()) {
      if (result.toObject()["run"].isNull()) continue;
      for (const QJsonValue& spoiled : spoilings_of(result)) {
        whole["results"] = QJsonArray{spoiled};
        try {
          const SavedWorkspace read =
              read_workspace(write_file(folder.filePath("w"), QJsonDocument(whole).toJson()).toStdString());
          if (read.results[0].run) std::visit([](const auto& run) { use(run); }, read.results[0].run->data);
        } catch (const Error& failure) {
          QS_CONTAINS(QString(failure.what()), "damaged");
          ++refused;
        }
      }
    }
    QVERIFY(refused > 200);
  }
};

QTEST_GUILESS_MAIN(WorkspaceFileTest)
#include "workspace_file_test.moc"
