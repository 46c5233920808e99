// Against the files that tests/peers/make_torch_fixtures.py had PyTorch and its libraries write.
#include <QFile>
#include <QTemporaryDir>

#include "engine/checkpoints/open_source.h"
#include "engine/core/tensor_view.h"
#include "tests/support/checks.h"
#include "tests/support/decoded_values.h"
#include "tests/support/files.h"
#include "tests/support/programs.h"

using namespace quantscope;
using namespace quantscope::test;

class TorchObjectsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void every_tensor_has_the_values_that_its_library_decodes() {
    QCOMPARE(tensors_that_differ("torch").join(' '), "");
  }

  void numpy_integers_are_buffers_and_its_scalars_are_no_tensors() {
    const auto source = open_fixture("torch/numpy.pt");
    QCOMPARE(names_of_kind(*source, TensorKind::weight), "big fortran long plain tensor turned");
    QCOMPARE(names_of_kind(*source, TensorKind::buffer), "steps");
    QCOMPARE(joined_notes(*source), "");
  }

  void a_tensor_of_several_arrays_counts_them_all() {
    const auto bytes_in = [](const char* file, const char* name) {
      const auto source = open_fixture(file);
      return source->catalog().tensors[source->catalog().index_of(name)].bytes;
    };
    QCOMPARE(bytes_in("torch/sparse.pt", "repeats"), 2 * 4 * 8 + 4 * 2U);
    QCOMPARE(bytes_in("torch/quantized.pt", "nibbles"), 24 / 2 + 2 * 4 * 4U);
    QCOMPARE(bytes_in("torch/torchao", "nvfp4.weight"), 192 / 2 + 192 / 16 + 4U);
    QCOMPARE(open_fixture("torch/torchao")->catalog().tensors.size(), 8U);
  }

  void an_index_outside_a_sparse_tensor_is_an_error() {
    const auto source = open_fixture("torch/sparse.pt");
    QS_CONTAINS(error_of([&] { read_all_floats({*source, source->catalog().index_of("outside")}); }),
                "an index of the sparse tensor 'outside' is out of range");
  }

  void an_export_names_the_buffers_that_it_cannot_copy() {
    const QTemporaryDir folder;
    const QString output = folder.filePath("restored.safetensors");
    QS_CONTAINS(run_cli({"export", fixture("torch/graph.pt"), "--format", "int8", "--output", output}).errors,
                "plain numbers: edges and labels.");
    QCOMPARE(open_source(output.toStdString())->catalog().tensors.size(), 1U);
  }

  void the_scales_of_activations_are_no_weights() {
    const auto source = open_fixture("torch/dynamic.pt");
    QCOMPARE(names_of_kind(*source, TensorKind::weight), "0.bias 0.weight");
    QCOMPARE(description_of(*source, "0.weight"), "weight 4x6 torch-i8");
  }

  void what_cannot_be_decoded_is_unread_with_its_shape() {
    QCOMPARE(description_of(*open_fixture("torch/torchao.pt"), "nf4.weight"),
             "unread 2x64 NF4Tensor stored as NF4Tensor, which is not decoded");
    QS_CONTAINS(description_of(*open_fixture("torch/tied.pt"), "lazy"), "unread 2x5 meta");
    QCOMPARE(description_of(*open_fixture("torch/torchao/model-00002-of-00002.safetensors"), "fp8.weight"),
             "unread 3x64 torchao-f8_e4m3 not decoded, as its scales are missing");
    const auto rank = open_fixture("torch/rank0.pt");
    QCOMPARE(names_of_kind(*rank, TensorKind::unread), "rows terms");
    QS_CONTAINS(description_of(*rank, "rows"), "5x3 DTensor only one rank's shard");
    QVERIFY(find_notice(rank->catalog().notes, NoticeKind::incomplete) != nullptr);
  }

  void the_embedding_is_the_weight_that_a_tied_head_repeats() {
    const auto source = open_fixture("torch/tied.pt");
    QCOMPARE(names_of_kind(*source, TensorKind::weight), "model.embed_tokens.weight part");
    QCOMPARE(source->catalog().tensors[source->catalog().index_of("lm_head.weight")].owner,
             "model.embed_tokens.weight");
  }

  void a_distributed_checkpoint_needs_all_of_its_files() {
    const QTemporaryDir folder;
    copy_fixture_folder("torch/distributed", folder.path());
    const auto refusal = [&](const char* name) {
      return error_of([&] { open_source(folder.filePath(name).toStdString()); });
    };
    QCOMPARE(open_source(folder.path().toStdString())->catalog().files.size(), 5U);
    QS_CONTAINS(refusal("__0_0.distcp"), "open its folder");
    QVERIFY(QFile::resize(folder.filePath("__1_0.distcp"), 100));
    QS_CONTAINS(refusal("."), "__1_0.distcp: truncated");
    QVERIFY(QFile::remove(folder.filePath("__1_0.distcp")));
    QS_CONTAINS(refusal("."), "'__1_0.distcp' is missing");
    const QString metadata = folder.filePath(".metadata");
    write_file(metadata, read_file(metadata).replace("__1_0.distcp", "../_0.distcp"));
    QS_CONTAINS(refusal("."), "lies outside its folder");
    QVERIFY(QFile::remove(metadata));
    QS_CONTAINS(refusal("."), ".metadata of this distributed checkpoint is missing");
  }
};

QTEST_GUILESS_MAIN(TorchObjectsTest)
#include "torch_objects_test.moc"
