#include <QDir>
#include <QTemporaryDir>

#include "engine/analyses/export/model_export.h"
#include "engine/backends/cpu/cpu_backend.h"
#include "engine/calibration/apply_recipe.h"
#include "engine/checkpoints/layouts/export_mark.h"
#include "engine/checkpoints/open_source.h"
#include "engine/core/error.h"
#include "engine/formats/registry.h"
#include "engine/io/readers.h"
#include "engine/quantize/packed_stream.h"
#include "engine/quantize/restored_stream.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

namespace {

QString refusal(const CheckpointLayout& layout, const Catalog& catalog) {
  const Recipe keeps_all{std::vector<Treatment>(catalog.tensors.size())};
  return QString::fromStdString(layout.refuses(keeps_all, catalog).value_or("").text);
}

}  // namespace

class ExportTest : public QObject {
  Q_OBJECT

  using Kind = ExportKind;
  QTemporaryDir folder_;

  std::string exported(const TensorSource& source, const std::string& spec, int axis, Kind kind,
                       const JobControl& control = {}) {
    const std::string path = folder_.filePath("out.safetensors").toStdString();
    Execution execution(cpu_backend(), 2, control);
    export_model(source, {{{{std::make_shared<const Format>(parse_format(spec)), axis}}}, path, kind},
                 execution);
    return path;
  }

  // Whole tensors in memory are held to the peers elsewhere.
  void check_against_memory(const std::string& spec, const Shape& shape, int axis) {
    const auto source = source_of(gaussian(element_count(shape).value_or(0)), shape);
    const Engine engine{cpu_backend()};
    const PackedTensor packed = engine.pack({*source, 0, axis}, spec);
    const Floats expected = engine.restore(packed);
    for (const Kind kind : {Kind::restored, Kind::packed}) {
      const std::string path = exported(*source, spec, axis, kind);
      const auto opened = open_source(path);
      const TensorInfo& info = opened->catalog().tensors.at(0);
      QCOMPARE(info.shape, shape);
      QVERIFY2(read_all_floats({*opened, 0, axis}) == expected, spec.c_str());
      if (kind == Kind::restored) continue;
      QCOMPARE(info.bytes, packed.bytes());
      QVERIFY2(read_file(path.c_str()).endsWith(bytes_of(packed.codes) + bytes_of(packed.scales)),
               spec.c_str());
      for (const Count first : {Count{1}, info.elements / 2 + 3, info.elements - 5}) {
        Floats part(5);
        TensorView(*opened, 0, axis).read({first, first + 5}, part.data());
        QVERIFY2(std::equal(part.begin(), part.end(), &expected[first]), spec.c_str());
      }
    }
  }

 private Q_SLOTS:
  // Each row's largest magnitude is 127, so its int8 step is 1 and its values are rounded to whole numbers.
  void every_layout_reads_back_what_it_writes() {
    const QByteArray model =
        gguf_file({{"ffn_up_exps.weight", {2, 1, 3}, {127, 1.25F, -2.75F, 0.5F, 3.5F, -127}},
                   {"matrix", {2, 2}, {127, 5.25F, 2.5F, -127}},
                   {"norm", {2}, {0.1F, 0.2F}}});
    const auto source = open_source(write_file(folder_.filePath("model.gguf"), model).toStdString());
    const Catalog& catalog = source->catalog();
    const auto int8 = std::make_shared<const Format>(parse_format("int8:block=row"));
    const Recipe recipe{{{int8}, {}, {int8, 1}, {}}};
    const std::vector<Floats> expected = {{127, 1, -3}, {0.5F, 3.5F, -127}, {127, 5, 2, -127}, {0.1F, 0.2F}};
    Execution execution(cpu_backend(), 2);
    int written = 0;
    for (const CheckpointLayout& layout : checkpoint_layouts()) {
      if (layout.open_writer == nullptr) continue;
      ++written;
      QVERIFY2(!layout.refuses(recipe, catalog), layout.name.c_str());
      const auto write = [&](const std::string& stem, const std::function<void(const Writer&)>& fill) {
        const std::string path = folder_.filePath((stem + layout.extension).c_str()).toStdString();
        const std::unique_ptr<Writer> writer = layout.open_writer({catalog, recipe});
        OutputFile file(path, {}, is_export);
        writer->begin(file);
        fill(*writer);
        file.commit();
        return path;
      };
      const std::string path =
          write("forwards", [&](const Writer& writer) { apply_recipe(*source, recipe, writer, execution); });

      const auto file = std::make_shared<const InputFile>(path);
      const Shard raw = read_shard(file, detect_kind(*file));
      QVERIFY2(layout.recognizes({raw.tensors, {}, file, detect_kind(*file), raw.metadata}),
               layout.name.c_str());
      const auto opened = open_source(path);
      QCOMPARE(opened->catalog().tensors.size(), expected.size());
      for (std::size_t i = 0; i < expected.size(); ++i) {
        const TensorInfo& info = opened->catalog().tensors[i];
        QCOMPARE(info.name, catalog.tensors[i].name);
        QCOMPARE(info.shape, catalog.tensors[i].shape);
        QCOMPARE(info.stack_index, catalog.tensors[i].stack_index);
        QVERIFY2(read_all_floats({*opened, i}) == expected[i], (layout.name + ": " + info.name).c_str());
      }

      const std::string backwards = write("backwards", [&](const Writer& writer) {
        for (std::size_t i = expected.size(); i-- > 0;) {
          const TensorView view(*source, i, recipe.weights[i].axis);
          if (const auto* packed = std::get_if<PackedSink>(&writer.sink(i))) {
            stream_packed(view, *int8, *packed, execution);
          } else {
            stream_restored(view, recipe.weights[i].format.get(), std::get<ValueSink>(writer.sink(i)),
                            execution);
          }
        }
      });
      QCOMPARE(read_file(backwards.c_str()), read_file(path.c_str()));
    }
    QVERIFY(written >= 3);
  }

  void every_layout_refuses_weights_that_were_not_decoded() {
    const auto source = open_source(fixture("gguf/later-type.gguf").toStdString());
    for (const CheckpointLayout& layout : checkpoint_layouts()) {
      if (layout.open_writer == nullptr) continue;
      QS_CONTAINS(refusal(layout, source->catalog()), "tensor 'later' (gguf type 200) cannot be exported");
    }
    QS_CONTAINS(refusal(gguf_layout(), source_of({1})->catalog()), "only a GGUF source");
  }

  void every_format_comes_back_to_the_same_values() {
    for (const std::string& spec : surveyed_format_specs()) check_against_memory(spec, {256, 3}, 1);
  }

  void blocks_and_codes_may_straddle_rows_bytes_and_chunks() {
    for (const char* spec :
         {"int3", "int5:block=7:zero=on", "int6:group=100", "int4:block=row", "nf4:block=90:scale=dq",
          "nf4:block=70002", "fit4", "f16", "fp8-e4m3", "codebook:levels=-1,0,1"}) {
      check_against_memory(spec, {151, 1001}, 0);
      check_against_memory(spec, {3, 5, 7}, 1);
    }
  }

  void a_turned_tensor_is_written_over_several_bands() {
    check_against_memory("int8:block=row", {701, 2003, 3}, 1);
  }

  void the_packed_file_is_as_documented() {
    const QByteArray file =
        read_file(exported(*source_of({127, 2.5F, -63.5F, 0}, {2, 2}), "int8", 0, Kind::packed).c_str());
    QS_CONTAINS(file, R"("quantscope_packed":"1")");
    QS_CONTAINS(file, R"("tensor:codes":{"dtype":"U8","shape":[4],"data_offsets":[0,4]})");
    QCOMPARE(file.right(8), bytes_of<std::int8_t>({127, 2, -64, 0}) + bytes_of<float>({1}));
  }

  void a_packed_file_that_is_newer_or_damaged_is_refused() {
    const QByteArray file =
        read_file(exported(*source_of(gaussian(64), {2, 32}), "q4_0", 0, Kind::packed).c_str());
    for (const auto& [from, to, message] :
         {std::tuple(R"(packed":"1")", R"(packed":"2")", "use a newer QuantScope"),
          {"[2,32]", "[4,32]", "needs a tensor 'tensor:codes' of 72"},
          {"[2,32]", "[32,2]", "rows of 2 do not divide"},
          {R"(axis\":0)", R"(axis\":2)", "has no axis 2"},
          {"q4_0", "q9_0", "unknown format 'q9_0'"}}) {
      const QString path = write_file(folder_.filePath("bad"), QByteArray(file).replace(from, to));
      QS_CONTAINS(error_of([&] { open_source(path.toStdString()); }), message);
    }
  }

  void non_finite_values_are_not_lost() {
    const auto source = source_of({127, -INFINITY, 0.4F, NAN}, {2, 2});
    const Floats back = read_all_floats({*open_source(exported(*source, "int8", 0, Kind::restored)), 0});
    QVERIFY(back[0] == 127 && back[1] == -INFINITY && back[2] == 0 && std::isnan(back[3]));
    QS_CONTAINS(error_of([&] { exported(*source, "int8", 0, Kind::packed); }),
                "'tensor' has non-finite values");
  }

  // What is in the folder halfway is what a kill would leave.
  void a_cancel_or_a_kill_leaves_the_earlier_file() {
    const QString path = write_file(folder_.filePath("out.safetensors"), "earlier");
    const QStringList before = QDir(folder_.path()).entryList(QDir::Files);
    const std::stop_source stop;
    QByteArray halfway;
    const JobControl control{stop.get_token(), [&](double share) {
                               if (share < 0.3 || stop.stop_requested()) return;
                               halfway = read_file(path);
                               stop.request_stop();
                             }};
    QVERIFY_THROWS_EXCEPTION(
        Cancelled, exported(*open_source("random:normal:2048x1024"), "nf4", 0, Kind::restored, control));
    QCOMPARE(halfway, "earlier");
    QCOMPARE(read_file(path), "earlier");
    QCOMPARE(QDir(folder_.path()).entryList(QDir::Files | QDir::Hidden), before);
  }
};

QTEST_GUILESS_MAIN(ExportTest)
#include "layouts_test.moc"
