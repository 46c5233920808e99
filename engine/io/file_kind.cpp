#include "engine/io/file_kind.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/limits.h"
#include "engine/io/numpy/npy.h"
#include "engine/io/onnx/onnx_file.h"
#include "engine/io/text/text_lines.h"
#include "engine/io/torch/distributed_checkpoint.h"
#include "engine/io/torch/torch_file.h"

namespace quantscope {
namespace {

// A kind of file that we recognise only to tell the user what to do with it.
struct ForeignKind {
  std::size_t offset;
  std::string_view magic;
  const char* name;
  const char* remedy;
};

constexpr const char* kUnpackIt = "unpack it first";
constexpr const char* kSaveTheWeights = "save its weights as safetensors";
constexpr auto kForeignKinds = std::to_array<ForeignKind>({
    {0, "\x1f\x8b", "compressed with gzip", kUnpackIt},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd", kUnpackIt},
    {0,
     "\xfd"
     "7zXZ",
     "compressed with xz", kUnpackIt},
    {0, "7z\xbc\xaf", "a 7-Zip archive", kUnpackIt},
    {257, "ustar", "a tar archive", kUnpackIt},
    {0, "\x89HDF", "an HDF5 file", kSaveTheWeights},
    {4, "TFL3", "a TensorFlow Lite model", kSaveTheWeights},
    {0, "tjgg", "a GGML file from before GGUF", "convert the model again"},
    {0, "lmgg", "a GGML file from before GGUF", "convert the model again"},
    {0, "\xd0\xcf\x11\xe0", "an Excel workbook", "save the sheet as CSV"},
    {0, "\x80", "a plain Python pickle", "write its arrays with torch.save or numpy.savez"},
});

FileKind kind_of_text(const InputFile& file, std::string_view head) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string text =
      lower_case(trim(head.substr(head.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)));
  if (text.starts_with("version https://git-lfs"))
    file.fail("this is a Git LFS pointer, not the weights; fetch them with `git lfs pull`");
  if (text.starts_with("<!doctype html") ||
      (text.starts_with('<') && text.find("<html") != std::string::npos))
    file.fail("this is an HTML page, not the weights; sign in if the site asks for it, and download again");
  if (text.starts_with("<?xml"))
    file.fail("this is XML, such as a server's refusal, not the weights; download again");
  return text.starts_with('{') ? FileKind::json : FileKind::text;
}

}  // namespace

FileKind detect_kind(const InputFile& file) {
  if (file.size() == 0) file.fail("the file is empty");
  const std::string head = file.read_text({0, std::min<Count>(file.size(), 512)});
  // These kinds are tested before safetensors, because their ninth byte may also be a brace.
  if (head.starts_with("GGUF")) return FileKind::gguf;
  if (head.starts_with(kNpyMagic)) return FileKind::npy;
  if (head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06")) return FileKind::zip;
  if (head.starts_with('\x80') && head.find(kLegacyTorchMagic) < 16) return FileKind::legacy_torch;
  if (head.starts_with(kLegacyTorchMagicInText)) return FileKind::legacy_torch;
  if (head.starts_with('\x80') && head.find(kDistributedMetadataModule) < 16)
    return FileKind::distributed_torch;

  constexpr std::size_t kLengthBytes = 8;
  // A safetensors file begins with the length of its JSON header, whose top byte is zero in any real file.
  const bool has_header = head.size() > kLengthBytes && trim(head.substr(kLengthBytes)).starts_with('{');
  if (has_header && head[kLengthBytes - 1] == '\0') return FileKind::safetensors;
  if (looks_like_onnx(head)) return FileKind::onnx;
  if (text_encoding_of(head)) return kind_of_text(file, head);
  for (const auto& [offset, magic, name, remedy] : kForeignKinds) {
    if (std::string_view(head).substr(std::min(offset, head.size())).starts_with(magic))
      file.fail(fmt::format("this is {}; {}", name, remedy));
  }
  if (head.size() <= kLengthBytes)
    file.fail(fmt::format("truncated: {} cannot hold a header; download or copy it again",
                          counted(file.size(), "byte")));
  if (has_header) return FileKind::safetensors;
  file.fail(std::string("this kind of file is not known; ") + kKindsThatOpen);
}

bool is_watch_log(const std::filesystem::path& path) {
  try {
    const InputFile file(path);
    return file.read_text({0, std::min<Count>(file.size(), 32)})
               .find(fmt::format("{{\"{}\"", kWatchLogKey)) <= 3;
  } catch (const Error&) {
    return false;
  }
}

bool is_workspace_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  if (path.extension() == kWorkspaceSuffix) return true;
  try {
    const InputFile file(path);
    return detect_kind(file) == FileKind::json &&
           file.read_text({0, std::min(file.size(), limits::kHeaderBytes)})
                   .find(fmt::format("\"{}\"", kWorkspaceKey)) != std::string::npos;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace quantscope
