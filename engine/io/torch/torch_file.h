// The two containers of torch.save.
#pragma once

#include "engine/io/zip_archive.h"

namespace quantscope {

// Within the first pickle of a legacy file.
inline constexpr std::string_view kLegacyTorchMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

// Null where the archive is not PyTorch's.
const ZipArchive::Entry* find_torch_pickle(const ZipArchive& archive);
Shard read_torch_zip(const SharedFile& file, const ZipArchive& archive);
Shard read_legacy_torch(const SharedFile& file);

}  // namespace quantscope
