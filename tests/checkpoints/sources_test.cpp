#include <QDir>
#include <QTemporaryDir>
#include <numbers>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/checkpoints/open_source.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class SourcesTest : public QObject {
  Q_OBJECT

  std::unique_ptr<QTemporaryDir> folder_;

  static auto open(const QString& spec) { return open_source(spec.toStdString()); }

  static QString names_in(const QString& spec) {
    const auto source = open(spec);
    QStringList names;
    for (const TensorInfo& info : source->catalog().tensors) names.append(info.name.c_str());
    return names.join(' ');
  }

  static Floats values_of(const QString& spec) {
    const auto source = open(spec);
    Floats values(source->catalog().tensors[0].elements);
    source->read(0, {0, values.size()}, values.data());
    return values;
  }

  QString write(const QString& name, const QByteArray& bytes) {
    return write_file(folder_->filePath(name), bytes);
  }

  void write_shards() {
    write("model-00001-of-00002.safetensors", safetensors({{"h.10.w", {1}, {1}}, {"stale", {1}, {0}}}));
    write("model-00002-of-00002.safetensors", safetensors({{"h.2.w", {2}, {2, 3}}}));
    write("model.safetensors.index.json", R"({"weight_map": {"h.10.w": "model-00001-of-00002.safetensors",
                                                             "h.2.w": "model-00002-of-00002.safetensors"}})");
  }

 private Q_SLOTS:
  void init() { folder_ = std::make_unique<QTemporaryDir>(); }

  void the_kind_is_told_from_the_content() {
    QCOMPARE(values_of(write("weights.txt", safetensors({{"größe", {2}, {1, 2}}}))), (Floats{1, 2}));
  }

  void shards_open_from_their_folder_or_their_index() {
    write_shards();
    QCOMPARE(names_in(folder_->path()), "h.2.w h.10.w");
    QCOMPARE(values_of(folder_->filePath("model.safetensors.index.json")), (Floats{2, 3}));
  }

  void a_missing_shard_is_named() {
    write_shards();
    QFile::remove(folder_->filePath("model-00002-of-00002.safetensors"));
    QS_CONTAINS(error_of([&] { open(folder_->path()); }),
                "shard model-00002-of-00002.safetensors is missing");
    QFile::remove(folder_->filePath("model.safetensors.index.json"));
    QS_CONTAINS(error_of([&] { open(folder_->path()); }),
                "shard model-00002-of-00002.safetensors is missing");
  }

  void a_cached_model_opens_through_its_links() {
    qputenv("HF_HUB_CACHE", folder_->path().toUtf8());
    QS_CONTAINS(error_of([] { open("hf:some/model"); }), "hf download some/model");
    write("models--some--model/blobs/abc", safetensors({{"w", {1}, {7}}}));
    write("models--some--model/refs/main", "r2");
    write("models--some--model/snapshots/r1/model.safetensors", safetensors({{"w", {1}, {1}}}));
    write("models--some--model/snapshots/r2/config.json", R"({"model_type": "gpt2", "limit": Infinity})");
    QVERIFY(QFile::link("../../blobs/abc",
                        folder_->filePath("models--some--model/snapshots/r2/model.safetensors")));
    QCOMPARE(values_of("hf:some/model"), Floats{7});
    QVERIFY(!open("hf:some/model")->catalog().preset.empty());
  }

  void listing_reads_only_the_header() {
    const QByteArray head = safetensors_with_header(
        R"({"w":{"dtype":"F16","shape":[65536,65536],"data_offsets":[0,8589934592]}})", {});
    QFile sparse(write("large", head));
    QVERIFY(sparse.resize(head.size() + 8589934592));
    const auto bytes_read = [] { return read_file("/proc/self/io").split('\n').front().mid(7).toLongLong(); };
    const qint64 before = bytes_read();
    QCOMPARE(open(sparse.fileName())->catalog().tensors[0].elements, Count{1} << 32U);
    QVERIFY(bytes_read() - before < 100'000);
  }

  void bad_files_data() {
    QTest::addColumn<QByteArray>("bytes");
    QTest::addColumn<QString>("cause");
    const auto entry = [](const char* shape, const char* offsets) {
      return QByteArray(R"({"dtype":"F32","shape":)") + shape + R"(,"data_offsets":)" + offsets + "}";
    };
    const auto file = [](const QByteArray& entries) {
      return safetensors_with_header("{" + entries + "}", QByteArray(16, 0));
    };
    const QByteArray good = file(R"("a":)" + entry("[4]", "[0,16]"));
    QTest::newRow("empty") << QByteArray() << "empty";
    QTest::newRow("cut in the data") << good.chopped(3) << "truncated";
    QTest::newRow("cut in the header") << good.left(20) << "truncated";
    QTest::newRow("overlap") << file(R"("a":)" + entry("[2]", "[0,8]") + R"(,"b":)" + entry("[2]", "[4,12]"))
                             << "overlap";
    QTest::newRow("beyond the end") << file(R"("a":)" + entry("[2]", "[16,24]")) << "out of range";
    QTest::newRow("reversed") << file(R"("a":)" + entry("[2]", "[8,0]")) << "out of range";
    QTest::newRow("wrong size") << file(R"("a":)" + entry("[3]", "[0,16]")) << "needs 12";
    QTest::newRow("overflow") << file(R"("a":)" + entry("[4294967296,4294967296]", "[0,0]")) << "overflows";
    QTest::newRow("negative") << file(R"("a":)" + entry("[-4]", "[0,16]")) << "negative";
    QTest::newRow("twice") << file(R"("a":)" + entry("[2]", "[0,8]") + R"(,"a":)" + entry("[2]", "[8,16]"))
                           << "twice";
    QTest::newRow("huge header") << bytes_of(std::vector<qint64>{1LL << 40U}) + "{}" << "header is too large";
    QTest::newRow("broken JSON") << file(R"("a":)") << "not valid JSON";
    QTest::newRow("pointer") << QByteArray("version https://git-lfs.github.com/spec/v1\n") << "LFS";
    QTest::newRow("page") << QByteArray("<!DOCTYPE html><html>") << "HTML";
  }

  void bad_files() {
    QFETCH(const QByteArray, bytes);
    QFETCH(const QString, cause);
    const QString path = write("bad.safetensors", bytes);
    const QString message = error_of([&] { open(path); });
    QS_CONTAINS(message, path);
    QS_CONTAINS(message, cause);
  }

  void a_file_that_changes_while_open_is_reported() {
    for (const std::size_t new_length : {10, 1000, 2000}) {
      const auto source = open(write("w", safetensors({{"w", {1000}, gaussian(1000)}})));
      QFile file(
          write("w", safetensors({{"w", {static_cast<qint64>(new_length)}, gaussian(new_length, 1)}})));
      QVERIFY(file.open(QFile::Append) &&
              file.setFileTime(QDateTime::currentDateTime().addSecs(9), QFile::FileModificationTime));
      QS_CONTAINS(
          error_of([&] { std::ignore = Engine{cpu_backend()}.measure(TensorView(*source, 0), "nf4"); }),
          "changed while it was open");
    }
  }

  void distributions_data() {
    QTest::addColumn<QString>("spec");
    QTest::addColumn<double>("mean");
    QTest::addColumn<double>("variance");
    QTest::addColumn<double>("mean_deviation");
    const double half_normal = std::sqrt(2 / std::numbers::pi);
    QTest::newRow("normal") << "normal:500x400:mean=3:std=2" << 3.0 << 4.0 << 2 * half_normal;
    QTest::newRow("uniform") << "uniform:500x400:low=0:high=6" << 3.0 << 3.0 << 1.5;
    QTest::newRow("laplace") << "laplace:500x400:scale=2" << 0.0 << 8.0 << 2.0;
    QTest::newRow("student") << "student:500x400:df=6" << 0.0 << 1.5 << 0.9186;
    QTest::newRow("outliers") << "outliers:500x400:share=0.1:magnitude=5" << 0.0 << 3.4
                              << 0.9 * half_normal + 0.5;
  }

  void distributions() {
    QFETCH(const QString, spec);
    QFETCH(const double, mean);
    QFETCH(const double, variance);
    QFETCH(const double, mean_deviation);
    std::array<double, 3> moments{};
    for (const double value : values_of("random:" + spec)) {
      moments[0] += value / 200'000;
      moments[1] += std::pow(value - mean, 2) / 200'000;
      moments[2] += std::abs(value - mean) / 200'000;
    }
    QS_NEAR(moments[0], mean, 0.03);
    QS_NEAR(moments[1], variance, 0.025 * variance);
    QS_NEAR(moments[2], mean_deviation, 0.012 * mean_deviation);
  }

  void a_value_depends_on_its_seed_and_index_alone() {
    const Floats small = values_of("random:normal:10x10:seed=4");
    Floats part(5);
    open("random:normal:100000x100000:seed=4")->read(0, {43, 48}, part.data());
    QCOMPARE(part, Floats(small.begin() + 43, small.begin() + 48));
    QVERIFY(values_of("random:normal:10x10:seed=5") != small);
  }
};

QTEST_GUILESS_MAIN(SourcesTest)
#include "sources_test.moc"
