#include "engine/checkpoints/layouts/export_mark.h"

#include <memory>

#include "engine/checkpoints/layouts/safetensors_layout.h"
#include "engine/checkpoints/layouts/writer.h"
#include "engine/core/error.h"
#include "engine/io/file_kind.h"
#include "engine/io/safetensors/safetensors_header.h"

namespace quantscope {

bool is_export(const InputFile& file) {
  try {
    const FileKind kind = detect_kind(file);
    if (kind == FileKind::safetensors)
      return read_safetensors(std::make_shared<const InputFile>(file.path())).metadata.contains(kExportMark);
    std::string mark(kGgufExportMark);
    append_number<Count>(mark, file.size());
    return kind == FileKind::gguf && file.size() >= kGgufFirstEntry + mark.size() &&
           file.read_text({kGgufFirstEntry, kGgufFirstEntry + mark.size()}) == mark;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace quantscope
