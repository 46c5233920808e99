#include "engine/io/file_kind.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/text.h"
#include "engine/io/npy.h"

namespace quantscope {

FileKind detect_kind(const InputFile& file) {
  if (file.size() == 0) file.fail("the file is empty");
  const std::string head = file.read_text({0, std::min<Count>(file.size(), 256)});
  const auto not_read = [&](const char* kind) {
    file.fail(fmt::format("this is {}; only safetensors and .npy files can be opened", kind));
  };
  constexpr std::size_t kLengthBytes = 8;
  // No text has a zero byte, and the top byte of any real header length is one.
  const bool has_length = head.size() > kLengthBytes && head[kLengthBytes - 1] == '\0';
  const bool has_header = head.size() > kLengthBytes && trim(head.substr(kLengthBytes)).starts_with('{');
  if (has_length && has_header) return FileKind::safetensors;

  if (head.starts_with("GGUF")) not_read("a GGUF file");
  if (head.starts_with(kNpyMagic)) return FileKind::npy;
  if (head.starts_with("PK\x03\x04")) not_read("a zip archive, such as a PyTorch or .npz file");
  if (head.starts_with("\x80\x02\x8a")) not_read("a PyTorch pickle");

  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string text =
      lower_case(trim(head.substr(head.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)));
  if (text.starts_with("version https://git-lfs")) {
    file.fail("this is a Git LFS pointer, not the weights; fetch them with `git lfs pull`");
  }
  if (text.starts_with("<!doctype html") || text.starts_with("<html")) {
    file.fail("this is an HTML page, not the weights; sign in if the site asks for it, and download again");
  }
  if (head.size() <= kLengthBytes) {
    file.fail(fmt::format("truncated: {} cannot hold a safetensors header", counted(file.size(), "byte")));
  }
  if (text.starts_with('{') && !has_length) return FileKind::json;
  if (has_header) return FileKind::safetensors;
  file.fail("not a safetensors file: it does not begin with a header length and a JSON object");
}

}  // namespace quantscope
