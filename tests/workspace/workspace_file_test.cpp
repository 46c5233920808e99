#include "engine/workspace/workspace_file.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>
#include <algorithm>
#include <set>

#include "engine/core/text.h"
#include "engine/results/svg.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/saving.h"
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
    if (value.isDouble()) found.append({0, 99, 1e18});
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

  static SavedResult result_of(NamedTable table) {
    return new_result(std::make_shared<const Result>(Result{.tables = {std::move(table)}}));
  }

  static QJsonObject stored_workspace(int version) {
    return QJsonDocument::fromJson(read_file(fixture(QString("stored/workspace-%1.quantscope").arg(version))))
        .object();
  }

  static SavedWorkspace read_stored_workspace(int version) {
    return read_workspace(fixture(QString("stored/workspace-%1.quantscope").arg(version)).toStdString());
  }

  // Reads the workspace with this one result, and does all that a report does with it.
  static bool is_refused(QJsonObject workspace, const QJsonValue& result, const QTemporaryDir& folder) {
    workspace["results"] = QJsonArray{result};
    const QString path =
        write_file(folder.filePath("w"), QJsonDocument(workspace).toJson(QJsonDocument::Compact));
    SavedResult saved;
    const QString error = error_of([&] { saved = read_workspace(path.toStdString()).results.at(0); });
    if (saved.result == nullptr) {
      if (!error.contains("damaged")) throw std::runtime_error(error.toStdString());
      return true;
    }
    if (command_text(saved.command()).empty() || saved.origin().size() > 1000)
      throw std::runtime_error("no heading");
    for (const Figure& figure : saved.result->figures) {
      if (!is_sound_svg(svg_of(figure))) throw std::runtime_error(svg_of(figure));
    }
    return false;
  }

  static std::vector<Cell> cells_of(const Table& table) {
    std::vector<Cell> cells;
    for (const Column& column : table.columns) {
      cells.emplace_back(column.name + ' ' + column.title + (column.detail ? " (lesser)" : ""));
      for (std::size_t row = 0; row < table.rows; ++row) cells.push_back(table.at(row, column.name));
    }
    return cells;
  }

  static void compare_results(const Result& read, const Result& made) {
    QCOMPARE(read.finding, made.finding);
    QVERIFY(read.warnings == made.warnings && read.notes == made.notes && read.backend == made.backend);
    QCOMPARE(read.tables.size(), made.tables.size());
    for (std::size_t i = 0; i < made.tables.size(); ++i) {
      const NamedTable& table = made.tables[i];
      QVERIFY2(read.tables[i].name == table.name && read.tables[i].command == table.command,
               table.name.c_str());
      QVERIFY2(cells_of(read.tables[i].table) == cells_of(table.table), table.name.c_str());
    }
    QCOMPARE(read.figures.size(), made.figures.size());
    const auto all_of = [](const Figure& figure) {
      return figure.name + figure.group + figure.finding + svg_of(figure);
    };
    for (std::size_t i = 0; i < made.figures.size(); ++i)
      QVERIFY2(all_of(read.figures[i]) == all_of(made.figures[i]), made.figures[i].name.c_str());
  }

  // Whether the table has the columns and the cells that Qt's parser finds in the file.
  static bool holds(const Table& table, const QJsonValue& stored) {
    const QJsonArray names = stored["columns"].toArray();
    bool is_same = std::ssize(table.columns) == names.size() &&
                   std::cmp_equal(table.rows, stored["rows"].toArray().size());
    for (qsizetype row = 0; is_same && row < stored["rows"].toArray().size(); ++row) {
      for (qsizetype column = 0; column < names.size(); ++column) {
        const QJsonValue value = stored["rows"][row][column];
        const Cell cell = table.at(row, names[column].toString().toStdString());
        if (value.isString()) {
          is_same = is_same && cell == Cell(value.toString().toStdString());
        } else if (value.isNull()) {
          is_same = is_same && cell == Cell();
        } else {
          is_same = is_same &&
                    number_in(cell) == (value.isArray() ? value[0].toString().toDouble() : value.toDouble());
        }
      }
    }
    return is_same;
  }

  // Whether it has every member and item of the other. A later version may add members.
  static bool contains(const QJsonValue& whole, const QJsonValue& part) {
    if (!part.isObject() && !part.isArray()) return whole == part;
    bool has_all = whole.type() == part.type() && whole.toArray().size() == part.toArray().size();
    for (const QString& key : part.toObject().keys()) has_all = has_all && contains(whole[key], part[key]);
    for (qsizetype i = 0; i < part.toArray().size(); ++i) has_all = has_all && contains(whole[i], part[i]);
    return has_all;
  }

 private Q_SLOTS:
  void every_kind_of_cell_comes_back() {
    const QTemporaryDir folder;
    const std::vector<Cell> cells = {Cell(), std::int64_t{-3}, INT64_MAX,           1.0,   0.1 + 0.2,
                                     5e-324, HUGE_VAL,         -HUGE_VAL,           "inf", "",
                                     "12",   "a\"\n\\ µ <b>",  "\xff\x80 not UTF-8"};
    SavedWorkspace saved = workspace_of("sample");
    saved.results = {
        result_of({"cells", {"list"}, make_table<Cell>(cells, {{{"of_a_later_version"}, [](const Cell& cell) {
                                                                  return cell;
                                                                }}})})};
    const std::string path = folder.filePath("a").toStdString();
    write_workspace(saved, path, {});

    QVERIFY(QJsonDocument::fromJson(read_file(folder.filePath("a"))).isObject());
    const SavedWorkspace read = read_workspace(path);
    QVERIFY(read.choices == saved.choices);
    const Table& table = read.results[0].result->tables[0].table;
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
    saved.settings["bench"] = {{"baseline", {root + "/old/work/sample"}}, {"format", {"/no/path"}}};
    saved.results = {result_of({"t", {"adam state", {{"source", {root + "/old/m"}}, {"include", {"/x"}}}}})};
    write_workspace(saved, root + "/old/work/w", {});
    QVERIFY(!read_file(folder.filePath("old/work/w")).contains(root.c_str()));

    QVERIFY(QDir(folder.path()).rename("old", "new"));
    SavedWorkspace read = read_workspace(root + "/new/work/w");
    QCOMPARE(read.choices.links[kSourceLink].spec, "text:skip=1:" + root + "/new/a=b.csv");
    QCOMPARE(read.choices.links[kComparedLink].spec, "hf:some/model");
    QCOMPARE(read.choices.links[kImportanceLink].spec, "h.*=" + root + "/new/work/x.npy");
    QCOMPARE(read.settings["bench"]["baseline"], Words{root + "/new/work/sample"});
    QCOMPARE(read.settings["bench"]["format"], Words{"/no/path"});
    QCOMPARE(command_words(read.results[0].command()),
             Words({"adam", "state", root + "/new/m", "--include", "/x"}));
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
    QTest::newRow("newer") << with("workspace\": 1", "workspace\": 3")
                           << "is of version 3, and this program reads up to 2";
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

  void every_command_is_saved_whole() {
    const QTemporaryDir folder;
    const std::string root = folder.path().toStdString();
    const Words model = {write_small_gpt2(folder.filePath("model")).toStdString()};
    const Words moments = {
        write_file(folder.filePath("moments"),
                   safetensors({{"w.exp_avg", {2}, {1, 2}}, {"w.exp_avg_sq", {2}, {1, 4}}}))
            .toStdString()};
    const Words awkward = {
        write_file(folder.filePath("awkward"), safetensors({{"nan", {1, 2}, {NAN, INFINITY}},
                                                            {"zero", {2, 32}, std::vector<float>(64)},
                                                            {"none", {0}, {}}}))
            .toStdString()};
    const std::vector<Invocation> invocations = {
        {"list", {{"source", model}}},
        {"analyze", {{"source", model}, {"summary", {"on"}}}},
        {"analyze", {{"source", awkward}}},
        {"inspect", {{"source", model}, {"tensor", {"h.1.mlp.c_fc.weight"}}}},
        {"inspect", {{"source", awkward}, {"tensor", {"nan"}}}},
        {"inspect", {{"source", awkward}, {"tensor", {"zero"}}, {"compare", awkward}}},
        {"compare", {{"original", model}, {"other", model}}},
        {"evaluate", {{"format", {"nf4"}}, {"by", {"tensor"}}, {"context", {"16"}}}},
        {"evaluate", {{"kv", {"q4_0"}}, {"by", {"layer"}}, {"context", {"16"}}}},
        {"activations", {{"context", {"16"}}}},
        {"calibrate", {{"context", {"16"}}, {"output", {root + "/imatrix.gguf"}}}},
        {"tokenize"},
        {"formats"},
        {"survey", {{"source", model}}},
        {"survey", {{"source", awkward}}},
        {"plan", {{"source", model}, {"bits", {"6"}}}},
        {"plan", {{"source", {"random:normal:8x64"}}, {"bits", {"6"}}, {"format", {"nf4"}}}},
        {"export", {{"source", model}, {"format", {"nf4"}}, {"output", {root + "/out"}}}},
        {"ste curve"},
        {"ste probe", {{"source", model}}},
        {"ste learn", {{"source", {"random:normal:8x64"}}, {"steps", {"5"}}}},
        {"ste train", {{"estimator", {"lsq"}}, {"steps", {"3"}}, {"seeds", {"2"}}}},
        {"adam", {{"params", {"300", "600"}}, {"steps", {"3"}}}},
        {"adam state", {{"source", moments}}},
        {"watch", {{"log", {fixture("stored/watch-1.jsonl").toStdString()}}}},
        {"memory", {{"params", {"7B", "1M"}}, {"card-gib", {"80"}}}},
        {"bench",
         {{"kernel", {"analyze"}}, {"elements", {"4096"}}, {"repeats", {"3"}}, {"backend", {"cpu"}}}},
        {"selftest", {{"backend", {"reference"}}}}};
    for (const Command& command : analysis_commands())
      QVERIFY2(
          command.run == nullptr || std::ranges::count(invocations, command.name, &Invocation::command) > 0,
          command.name.c_str());

    for (const Invocation& invocation : invocations) {
      const Command& command = *find_command(invocation.command);
      const OutputOptions output{.save = root + "/w"};
      Context context;
      const Result made = run_for_output(command, invocation.arguments, output, context);
      save_result(made, context, *output.save);
      const SavedResult read = read_workspace(*output.save).results.at(0);
      QVERIFY2(made.figures.empty() != command.has_figures && !read.is_abridged,
               command_text(invocation).c_str());
      compare_results(*read.result, made);
      QVERIFY2(!QTest::currentTestFailed(), command_text(invocation).c_str());
      std::filesystem::remove(*output.save);
    }
  }

  void version_1_keeps_its_settings() {
    SavedWorkspace read = read_stored_workspace(1);
    const QJsonObject pages = stored_workspace(1)["settings"].toObject();
    QCOMPARE(std::ssize(read.settings), pages.size());
    for (const QString& page : pages.keys()) {
      const QJsonObject stored = pages[page].toObject();
      PageSettings expected;
      for (const QString& key : stored.keys()) {
        Words& values = expected[QString(key).remove("--").toStdString()];
        for (const auto& value : stored[key].toArray())
          values.push_back(value.toString().replace("./", fixture("stored/")).toStdString());
      }
      QCOMPARE(std::ssize(expected), stored.size());
      QVERIFY2(read.settings[page.toStdString()] == expected, qPrintable(page));
    }
    QCOMPARE(read.page, "results");
    QVERIFY((read.choices == SavedChoices{.links = {Link{fixture("stored/source.safetensors").toStdString(),
                                                         "fnv1a:698c6c9fb00db84e"}},
                                          .formats = {"int8:block=row", "nf4"},
                                          .colours = {0, 1},
                                          .rules = {.keep = {"fit4"}}}));
  }

  void version_1_keeps_its_tables_and_runs_and_is_saved_as_version_2() {
    const QTemporaryDir folder;
    const SavedWorkspace read = read_stored_workspace(1);
    const QJsonArray stored = stored_workspace(1)["results"].toArray();
    QCOMPARE(read.results.size(), 4U);
    for (std::size_t i = 0; i < read.results.size(); ++i) {
      const SavedResult& saved = read.results[i];
      const Result& result = *saved.result;
      const QJsonValue old = stored[static_cast<qsizetype>(i)];
      QCOMPARE(saved.page(), old["page"].toString().toStdString());
      QVERIFY(saved.is_kept && saved.made == old["made"].toString().toStdString());
      QVERIFY2(holds(result.tables[0].table, old["tables"][0]), saved.page().c_str());
      QCOMPARE(
          QString::fromStdString(join(command_words(saved.command()), " ")),
          old["tables"][0]["command"].toVariant().toStringList().join(' ').replace("./", fixture("stored/")));
      const QString said = QString::fromStdString(result.finding + join(texts_of(result.warnings), " ") +
                                                  join(texts_of(result.notes), " "));
      for (const QString& line : (old["finding"].toString() + '\n' + old["notes"].toString()).split('\n'))
        QS_CONTAINS(said, line);
      QCOMPARE(saved.is_run(), !old["run"].isNull());
      QCOMPARE(std::ranges::any_of(result.figures, &Figure::has_data), saved.is_run());
    }
    // The stored tables are summaries, so these points can only have come from the runs.
    const auto first_curve = [&](std::size_t result, const char* figure) {
      return std::get<XyPlot>(read.results[result].result->figure(figure).plot).series.at(0).points;
    };
    QCOMPARE(first_curve(1, "training-loss").size(), 3U);
    QCOMPARE(first_curve(1, "training-loss")[1].y, 2.298110818896098);
    QCOMPARE(read.results[2].result->table("adam").table.number(1, "loss"),
             stored[2]["run"]["sizes"][0]["runs"][0]["points"][1]["loss"].toDouble());

    const std::string path = folder.filePath("w").toStdString();
    write_workspace(read, path, {});
    const SavedWorkspace again = read_workspace(path);
    QVERIFY(again.choices == read.choices && again.settings == read.settings);
    for (std::size_t i = 0; i < read.results.size(); ++i) {
      QCOMPARE(again.results.at(i).is_abridged, read.results[i].is_abridged);
      compare_results(*again.results[i].result, *read.results[i].result);
    }
  }

  void version_2_opens_whole() {
    const QTemporaryDir folder;
    const QJsonObject stored = stored_workspace(2);
    const SavedWorkspace read = read_stored_workspace(2);
    QCOMPARE(trouble_with(read.choices.links[kSourceLink]), "");
    QCOMPARE(read.results.size(), 5U);
    std::set<std::size_t> kinds;
    for (qsizetype i = 0; i < std::ssize(read.results); ++i) {
      const Result& result = *read.results[i].result;
      const QJsonValue old = stored["results"][i];
      QCOMPARE(result.finding, old["finding"].toString().toStdString());
      QCOMPARE(std::ssize(result.tables), old["tables"].toArray().size());
      for (qsizetype table = 0; table < std::ssize(result.tables); ++table)
        QVERIFY2(holds(result.tables[table].table, old["tables"][table]), result.tables[table].name.c_str());
      for (const Figure& figure : result.figures) {
        if (figure.has_data()) kinds.insert(figure.plot.index());
      }
    }
    QCOMPARE(kinds.size(), 4U);

    // Whatever the reader dropped would be missing from a copy.
    const QString copy = write_file(folder.filePath("w"), QJsonDocument(stored).toJson());
    write_workspace(read_workspace(copy.toStdString()), copy.toStdString(), {});
    QVERIFY(contains(QJsonDocument::fromJson(read_file(copy)).object(), stored));
  }

  void a_spoiled_run_of_version_1_is_refused_or_can_be_drawn() {
    const QTemporaryDir folder;
    QJsonObject whole = stored_workspace(1);
    int refused = 0;
    for (const auto& result : whole.take("results").toArray()) {
      if (result.toObject()["run"].isNull()) continue;
      for (const QJsonValue& spoiled : spoilings_of(result))
        refused += is_refused(whole, spoiled, folder) ? 1 : 0;
    }
    QVERIFY(refused > 200);
  }

  void a_spoiled_result_of_version_2_is_refused_or_can_be_drawn() {
    const QTemporaryDir folder;
    QJsonObject whole = stored_workspace(2);
    const QJsonArray results = whole.take("results").toArray();
    QJsonObject bare = results.first().toObject();
    bare["figures"] = QJsonArray();
    bare["tables"] = QJsonArray{results.first()["tables"][0]};
    QVERIFY(!is_refused(whole, bare, folder));
    int refused = 0;
    for (const QJsonValue& spoiled : spoilings_of(bare))
      refused += is_refused(whole, spoiled, folder) ? 1 : 0;
    std::set<QString> kinds;
    for (const auto& result : results) {
      for (const auto& figure : result.toObject()["figures"].toArray()) {
        // The first figure of each kind, in each result.
        if (!kinds.insert(result.toObject()["page"].toString() + figure.toObject().keys().join(' ')).second)
          continue;
        for (const QJsonValue& spoiled : spoilings_of(figure)) {
          bare["figures"] = QJsonArray{spoiled};
          refused += is_refused(whole, bare, folder) ? 1 : 0;
        }
      }
    }
    QVERIFY(refused > 500);
  }
};

QTEST_GUILESS_MAIN(WorkspaceFileTest)
#include "workspace_file_test.moc"
