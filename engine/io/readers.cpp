#include "engine/io/readers.h"

#include <algorithm>

#include "engine/io/gguf/gguf_file.h"
#include "engine/io/numpy/npy.h"
#include "engine/io/onnx/onnx_file.h"
#include "engine/io/safetensors/safetensors_header.h"
#include "engine/io/text/text_file.h"
#include "engine/io/torch/distributed_checkpoint.h"
#include "engine/io/torch/torch_file.h"

namespace quantscope {
namespace {

Shard read_zip(const SharedFile& file) {
  if (file->path().extension() == ".distcp")
    file->fail(
        "this holds only some chunks of a distributed checkpoint; open its folder, with the hidden "
        ".metadata");
  const ZipArchive archive(file);
  const auto has = [&](std::string_view ending) {
    return std::ranges::any_of(archive.entries(),
                               [&](const ZipArchive::Entry& entry) { return entry.name.ends_with(ending); });
  };
  if (find_torch_pickle(archive) != nullptr) return read_torch_zip(file, archive);
  if (has(".npy") || archive.entries().empty()) return read_npz(file, archive);
  if (has("xl/workbook.xml") || has("content.xml"))
    file->fail("this is a spreadsheet's own file; save the sheet as CSV");
  file->fail("this zip archive is neither PyTorch's nor NumPy's; unpack it, and open what it holds");
}

}  // namespace

Shard read_shard(const SharedFile& file, FileKind kind) {
  switch (kind) {
    case FileKind::safetensors: return read_safetensors(file);
    case FileKind::npy: return read_npy(file);
    case FileKind::zip: return read_zip(file);
    case FileKind::legacy_torch: return read_legacy_torch(file);
    case FileKind::distributed_torch: return read_distributed_checkpoint(file);
    case FileKind::onnx: return read_onnx(file);
    case FileKind::gguf: return read_gguf(file).shard;
    case FileKind::text: return read_text_table(file, {});
    case FileKind::json: break;
  }
  file->fail("it holds JSON text, and no weights");
}

}  // namespace quantscope
