// Against the files that tests/peers/make_gguf_fixtures.py had the gguf package write, and ggml decode.
#include <QDataStream>
#include <QTemporaryDir>
#include <algorithm>

#include "engine/checkpoints/open_source.h"
#include "engine/core/tensor_view.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope;
using namespace quantscope::test;

class GgufTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  static auto opened(const QString& name) { return open_source(fixture("gguf/" + name).toStdString()); }
  auto opened_bytes(const QByteArray& bytes) {
    return open_source(write_file(folder_.filePath("made.gguf"), bytes).toStdString());
  }
  static std::vector<float> values_of(const TensorSource& source, const std::string& name) {
    return read_all_floats({source, source.catalog().index_of(name)});
  }
  static bool are_equal(const std::vector<float>& a, const std::vector<float>& b) {
    return std::ranges::equal(a, b,
                              [](float x, float y) { return x == y || (std::isnan(x) && std::isnan(y)); });
  }

  // A file of one block of this type, in which the header's numbers are in either byte order.
  static QByteArray one_block(quint32 type, quint64 values, const QByteArray& block,
                              QDataStream::ByteOrder order) {
    QByteArray bytes = "GGUF";
    QDataStream stream(&bytes, QIODevice::Append);
    stream.setByteOrder(order);
    stream << quint32{3} << quint64{1} << quint64{0} << quint64{1} << quint8{'w'};
    stream << quint32{1} << values << type << quint64{0};
    return bytes.leftJustified(64, '\0') + block;
  }

 private Q_SLOTS:
  void every_tensor_has_ggmls_values() {
    const auto expected = opened("expected.safetensors");
    QCOMPARE(expected->catalog().tensors.size(), 27U);
    for (const TensorInfo& info : expected->catalog().tensors) {
      const QStringList place = QString::fromStdString(info.name).split('|');
      const auto source = opened(place[0]);
      const TensorView view(*source, source->catalog().index_of(place[1].toStdString()));
      const std::vector<float> wanted = values_of(*expected, info.name);
      QVERIFY2(view.info().shape == info.shape, info.name.c_str());
      QVERIFY2(are_equal(read_all_floats(view), wanted), info.name.c_str());
      QVERIFY2(are_equal(read_floats(view, {3, view.size() - 5}), {wanted.begin() + 3, wanted.end() - 5}),
               info.name.c_str());
    }
  }

  void a_type_that_is_only_decoded_is_no_format() {
    QVERIFY(run_cli({"analyze", "sample", "--format", "iq2_xs"}).exit_code > 0);
  }

  void settings_are_typed_in_either_byte_order() {
    const ModelSettings settings = opened("big-endian.gguf")->catalog().settings;
    QVERIFY(settings == opened("little-endian.gguf")->catalog().settings);
    QVERIFY(settings.at("general.architecture") == ModelSetting(std::string("llama")));
    QVERIFY(settings.at("llama.context_length") == ModelSetting(std::int64_t{300}));
    QVERIFY(settings.at("llama.rope.freq_base") == ModelSetting(12345.5));
    QVERIFY(settings.at("tokenizer.ggml.add_bos_token") == ModelSetting(true));
    QVERIFY(settings.at("tokenizer.ggml.tokens") == ModelSetting(SettingList{2}));
    QVERIFY(settings.at("long") == ModelSetting(SettingList{1025}));
    QVERIFY(settings.at("short") == ModelSetting(SettingList{2, {3, -70000}}));
    QVERIFY(opened("scaled-00002-of-00002.gguf")->catalog().settings.contains("general.architecture"));
  }

  void both_byte_orders_export_the_same_file() {
    for (const QString name : {"big-endian.gguf", "little-endian.gguf"}) {
      QCOMPARE(
          run_cli({"export", fixture("gguf/" + name), "--format", "q8_0", "--output", folder_.filePath(name)})
              .exit_code,
          0);
    }
    QCOMPARE(read_file(folder_.filePath("big-endian.gguf")),
             read_file(folder_.filePath("little-endian.gguf")));
  }

  // gguf's converter swaps only a few types. These offsets are those of the structs in ggml-common.h.
  void big_endian_blocks_data() {
    QTest::addColumn<int>("type");
    QTest::addColumn<int>("values");
    QTest::addColumn<int>("bytes");
    QTest::addColumn<QList<int>>("fields");  // an offset and a size for each
    QTest::newRow("q4_1") << 3 << 32 << 20 << QList<int>{0, 2, 2, 2};
    QTest::newRow("q5_0") << 6 << 32 << 22 << QList<int>{0, 2, 2, 4};
    QTest::newRow("q5_1") << 7 << 32 << 24 << QList<int>{0, 2, 2, 2, 4, 4};
    QTest::newRow("q2_k") << 10 << 256 << 84 << QList<int>{80, 2, 82, 2};
    QTest::newRow("q3_k") << 11 << 256 << 110 << QList<int>{108, 2};
    QTest::newRow("q5_k") << 13 << 256 << 176 << QList<int>{0, 2, 2, 2};
    QTest::newRow("iq4_xs") << 23 << 256 << 136 << QList<int>{0, 2, 2, 2};
    QTest::newRow("tq1_0") << 34 << 256 << 54 << QList<int>{52, 2};
  }
  void big_endian_blocks() {
    QFETCH(int, type);
    QFETCH(int, values);
    QFETCH(int, bytes);
    QFETCH(QList<int>, fields);
    QByteArray block;
    for (int i = 0; i < bytes; ++i) block.append(static_cast<char>(i * 37 % 101));
    const auto wanted =
        values_of(*opened_bytes(one_block(type, values, block, QDataStream::LittleEndian)), "w");
    for (qsizetype i = 0; i < fields.size(); i += 2)
      std::reverse(block.begin() + fields[i], block.begin() + fields[i] + fields[i + 1]);
    QCOMPARE(values_of(*opened_bytes(one_block(type, values, block, QDataStream::BigEndian)), "w"), wanted);
  }

  void a_big_endian_lattice_is_unread() {
    const auto source = opened_bytes(one_block(16, 256, QByteArray(66, 1), QDataStream::BigEndian));
    QCOMPARE(source->catalog().tensors[0].kind(), TensorKind::unread);
    QCOMPARE(obstacle(source->catalog().tensors[0]), "iq2_xxs has no defined big-endian form");
  }

  void an_original_shape_must_fit() {
    QByteArray bytes = read_file(fixture("gguf/comfy.gguf"));
    bytes.replace(bytes_of<qint32>({8, 16, 2, 2}), bytes_of<qint32>({8, 16, 2, 3}));
    QS_CONTAINS(error_of([&] { opened_bytes(bytes); }), "does not fit its original shape 8x16x2x3");
    bytes.replace(bytes_of<qint32>({8, 16, 2, 3}), bytes_of<qint32>({8, 16, -2, -2}));
    QS_CONTAINS(error_of([&] { opened_bytes(bytes); }), "is not a shape");
  }

  void scales_are_absorbed_and_what_is_not_learned_is_a_buffer() {
    const auto source = opened("scaled-00001-of-00002.gguf");
    QVERIFY(source->catalog().absorbed ==
            (std::set<std::string>{"blk.0.attn_q.scale", "blk.0.ffn_up_exps.scale"}));
    QStringList listed;
    for (const TensorInfo& info : source->catalog().tensors)
      listed.append(QString("%1 %2 %3")
                        .arg(info.name.c_str(), std::string(name_of(info.kind())).c_str())
                        .arg(info.bytes));
    QCOMPARE(listed.join(", "),
             "blk.0.attn_q.input_scale buffer 4, blk.0.attn_q.weight weight 76, "
             "blk.0.ffn_up_exps.weight.0 weight 76, blk.0.ffn_up_exps.weight.1 weight 76, "
             "rope_freqs.weight buffer 8");
  }
};

QTEST_GUILESS_MAIN(GgufTest)
#include "gguf_test.moc"
