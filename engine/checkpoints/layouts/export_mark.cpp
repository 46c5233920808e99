#include "engine/checkpoints/layouts/export_mark.h"

#include <memory>

#include "engine/checkpoints/layouts/safetensors_layout.h"
#include "engine/core/error.h"
#include "engine/io/file_kind.h"
#include "engine/io/gguf/gguf_file.h"
#include "engine/io/safetensors/safetensors_header.h"

namespace quantscope {

bool is_export(const InputFile& file) {
  try {
    return detect_kind(file) == FileKind::safetensors &&
           read_safetensors(std::make_shared<const InputFile>(file.path())).metadata.contains(kExportMark);
  } catch (const Error&) {
    return false;
  }
}

bool is_gguf_export(const InputFile& file) {
  try {
    if (detect_kind(file) != FileKind::gguf) return false;
    const ModelSettings settings = read_gguf(std::make_shared<const InputFile>(file.path())).settings;
    const auto type = settings.find("general.file_type");
    if (type == settings.end()) return !settings.contains("imatrix.chunk_count");
    return settings.contains(kGgufExportMark) && settings.at(kGgufExportMark) == type->second;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace quantscope
