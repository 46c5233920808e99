// The two containers that torch.save writes: a zip archive, and before PyTorch 1.6 a series of pickles.
#pragma once

#include "engine/io/zip_archive.h"

namespace quantscope {

// PyTorch's magic number, as the first pickle of a legacy file holds it.
inline constexpr std::string_view kLegacyTorchMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
// The same number in protocol 1, which writes it in decimal.
inline constexpr std::string_view kLegacyTorchMagicInText = "L119547037146038801333356L\n.";

// Returns the data.pkl entry, or null if the archive is not PyTorch's.
const ZipArchive::Entry* find_torch_pickle(const ZipArchive& archive);
// find_torch_pickle() must have found the entry.
Shard read_torch_zip(const SharedFile& file, const ZipArchive& archive);
Shard read_legacy_torch(const SharedFile& file);

}  // namespace quantscope
