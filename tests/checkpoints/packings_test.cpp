#include <QDir>
#include <QTemporaryDir>
#include <numeric>

#include "engine/backends/cpu/vector_kernels.h"
#include "engine/checkpoints/layouts/transposed_reader.h"
#include "engine/checkpoints/open_source.h"
#include "engine/core/text.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class PackingsTest : public QObject {
  Q_OBJECT

  static std::shared_ptr<const TensorSource> opened(const QTemporaryDir& folder,
                                                    const std::vector<TypedArray>& arrays,
                                                    const QByteArray& quantization) {
    write_file(folder.filePath("model.safetensors"), safetensors_of_arrays(arrays));
    write_file(folder.filePath("config.json"), R"({"quantization_config": )" + quantization + "}");
    return open_source(folder.path().toStdString());
  }

  static QString account(const TensorSource& source) {
    QStringList rows;
    for (const TensorInfo& info : source.catalog().tensors)
      rows.append(
          (info.name + ' ' + shape_text(info.shape) + ' ' + std::string(name_of(info.kind()))).c_str());
    return rows.join(", ");
  }

  // Eight inputs with the codes 0 to 7, for each of eight outputs, with a stored zero point of 3.
  static std::vector<TypedArray> gptq_arrays() {
    return {{"p.qweight", "I32", {1, 8}, bytes_of(std::vector<quint32>(8, 0x76543210))},
            {"p.qzeros", "I32", {1, 1}, bytes_of<quint32>({0x33333333})},
            {"p.scales", "F32", {1, 8}, bytes_of(Floats(8, 0.5F))}};
  }

 private Q_SLOTS:
  void every_packing_has_its_librarys_values_data() {
    QTest::addColumn<QString>("folder");
    const QStringList cases = QDir(fixture("packed")).entryList(QDir::Dirs | QDir::NoDotAndDotDot);
    QVERIFY(cases.size() > 30);
    for (const QString& name : cases) QTest::newRow(qPrintable(name)) << fixture("packed/" + name);
  }

  // A library may multiply in another order, so the last bits may differ.
  void every_packing_has_its_librarys_values() {
    QFETCH(const QString, folder);
    const auto source = open_source(folder.toStdString());
    const auto expected = open_source((folder + ".safetensors").toStdString());
    const std::vector<TensorInfo>& tensors = source->catalog().tensors;
    QCOMPARE(std::ranges::count_if(tensors, &TensorInfo::is_parameter),
             std::ssize(expected->catalog().tensors));
    const QByteArray file = read_file(folder + "/model.safetensors");
    Count bytes = 8 + values_in<Count>(file.first(8))[0];
    for (const TensorInfo& info : tensors) bytes += info.bytes;
    QCOMPARE(bytes, static_cast<Count>(file.size()));
    for (std::size_t i = 0; i < expected->catalog().tensors.size(); ++i) {
      const std::size_t own = source->catalog().index_of(expected->catalog().tensors[i].name);
      QCOMPARE(tensors[own].shape, expected->catalog().tensors[i].shape);
      for (const auto& [axis, step] : {std::pair(0, tensors[own].elements), {0, 7}, {0, 45}, {1, 100}}) {
        const Floats all = read_all_floats({*expected, i, axis});
        for (Count first = 0; first < all.size(); first += step) {
          const Floats found = read_floats({*source, own, axis}, {first, std::min(first + step, all.size())});
          for (Count j = 0; j < found.size(); ++j) {
            QCOMPARE(std::isnan(found[j]), std::isnan(all[first + j]));
            if (!std::isnan(found[j])) QS_NEAR(found[j], all[first + j], 3e-7 * std::abs(all[first + j]));
          }
        }
      }
    }
  }

  void a_transpose_may_span_bands_and_matrices() {
    constexpr Count kRows = 1500;
    constexpr Count kColumns = 1700;
    const RangeReader read = transposed_reader(
        [](Range items, void* out) {
          std::iota(static_cast<quint32*>(out), static_cast<quint32*>(out) + items.size(), items.begin);
        },
        kRows, kColumns);
    std::vector<quint32> found(2 * kRows * kColumns - 5);
    read({5, 2 * kRows * kColumns}, found.data());
    for (Count i = 5; i < 2 * kRows * kColumns; i += 997) {
      const Count within = i % (kRows * kColumns);
      QCOMPARE(found[i - 5], i - within + within % kRows * kColumns + within / kRows);
    }
  }

  // A band of these weights ends at output 4194, inside a word. The rest of a row is short or long.
  void awq_may_span_bands() {
    constexpr int kInputs = 4000;
    constexpr std::array kNibbleOfOutput = {0U, 4U, 1U, 5U, 2U, 6U, 3U, 7U};
    for (const int outputs : {4400, 8800}) {
      std::vector<quint32> words(kInputs * outputs / 8);
      for (quint32 i = 0; i < words.size(); ++i) words[i] = i * 2654435761U;
      const QTemporaryDir folder;
      const auto source =
          opened(folder,
                 {{"p.qweight", "I32", {kInputs, outputs / 8}, bytes_of(words)},
                  {"p.qzeros", "I32", {1, outputs / 8}, bytes_of(std::vector<quint32>(outputs / 8))},
                  {"p.scales", "F32", {1, outputs}, bytes_of(Floats(outputs, 1))}},
                 R"({"quant_method": "awq"})");
      const Floats found = read_floats({*source, 0}, {Count{4180} * kInputs, Count{4210} * kInputs});
      for (Count i = 0; i < found.size(); i += 7) {
        const Count output = 4180 + i / kInputs;
        const quint32 word = words[(i % kInputs * outputs + output) / 8];
        QCOMPARE(found[i], static_cast<float>((word >> (4 * kNibbleOfOutput[output % 8])) & 15U));
      }
    }
  }

  void shuffled_groups_are_scaled_on_every_vector_target() {
    for (const cpu::VectorKernels* kernels : cpu::supported_kernels()) {
      for (const int groups : {1, 7, 17, 32, 33, 128, 129}) {
        Floats scales(groups + cpu::ShuffledLevels::kPadding);
        Floats zero_points(scales.size());
        std::iota(scales.begin(), scales.end(), 1.0F);
        std::iota(zero_points.begin(), zero_points.end(), 5.0F);
        std::vector<qint32> group_of;
        Floats expected;
        for (int i = 0; i < 147; ++i) {
          const int group = group_of.emplace_back(i * 5 % groups);
          expected.push_back(static_cast<float>((9 - (group + 5)) * (group + 1)));
        }
        Floats values(expected.size(), 9);
        kernels->scale_shuffled_levels({values.data(), values.size(), group_of.data(),
                                        static_cast<Count>(groups), scales.data(), zero_points.data()});
        QCOMPARE(values, expected);
      }
    }
  }

  void the_config_says_how_gptq_stores_its_zero_points() {
    const QTemporaryDir folder;
    for (const auto& [config, first] :
         {std::pair(R"({"quant_method": "gptq"})", -2.0F),
          {R"({"quant_method": "gptq", "checkpoint_format": "gptq_v2"})", -1.5F},
          {R"({"quant_method": "auto-round", "packing_format": "auto_round:auto_gptq"})", -2.0F},
          {R"({"quant_method": "auto-round", "packing_format": "auto_round"})", -1.5F}})
      QCOMPARE(read_floats({*opened(folder, gptq_arrays(), config), 0}, {0, 2}),
               (Floats{first, first + 0.5F}));
    QVERIFY(find_notice(opened(folder, gptq_arrays(), "null")->catalog().notes, NoticeKind::ambiguous));
  }

  void an_unknown_config_is_never_guessed_at() {
    const QTemporaryDir folder;
    std::vector<TypedArray> arrays = gptq_arrays();
    arrays.push_back({"p.bias", "F32", {8}, bytes_of(Floats(8))});
    arrays.push_back({"q.weight", "F8_E4M3", {2, 2}, "abcd"});
    arrays.push_back({"q.weight_scale", "F32", {}, bytes_of(Floats{2})});
    const auto source = opened(folder, arrays, R"({"quant_method": "novel"})");
    QCOMPARE(account(*source), "p.bias 8 weight, p.weight 1x8 unread, q.weight 2x2 unread");
    QS_CONTAINS(join(texts_of(source->catalog().notes), " ").c_str(), "'novel', is not known");
    const auto marlin =
        opened(folder, gptq_arrays(), R"({"quant_method": "gptq", "checkpoint_format": "marlin"})");
    QCOMPARE(account(*marlin), "p.weight 8x8 unread");
  }

  void an_array_of_unknown_meaning_stops_the_decoding() {
    const QTemporaryDir folder;
    const auto source = opened(folder,
                               {{"p.weight", "I8", {2, 2}, "abcd"},
                                {"p.weight_scale", "F32", {2, 1}, bytes_of(Floats{1, 2})},
                                {"p.weight_offset", "F32", {2, 1}, bytes_of(Floats{1, 2})}},
                               "null");
    QCOMPARE(account(*source), "p.weight 2x2 unread");
    QS_CONTAINS(source->catalog().tensors[0].remark.c_str(), "p.weight_offset");
  }

  void a_group_without_a_scale_is_an_error() {
    const QTemporaryDir folder;
    std::vector<TypedArray> arrays = gptq_arrays();
    arrays.push_back({"p.g_idx", "I32", {8}, bytes_of<qint32>({0, 0, 0, 1, 0, 0, 0, 0})});
    QS_CONTAINS(error_of([&] { read_all_floats({*opened(folder, arrays, "null"), 0}); }), "g_idx");
  }

  void a_packed_model_exports_as_its_values() {
    const QTemporaryDir folder;
    const QString out = folder.filePath("out");
    for (const char* name : {"packed/mlx-4", "packed/modelopt-nvfp4", "packed/gpt-oss"}) {
      QCOMPARE(
          run_cli({"export", fixture(name), "--format", "int8", "--keep", "*", "--output", out}).exit_code,
          0);
      QCOMPARE(cells(cli_table({"compare", fixture(name), out, "--summary"})[0], "sqnr_db covered_share"),
               "inf 1");
      for (const QByteArray& bytes : files_within(out)) QVERIFY(!bytes.contains("\"quantization"));
      QDir(out).removeRecursively();
    }
  }
};

QTEST_GUILESS_MAIN(PackingsTest)
#include "packings_test.moc"
