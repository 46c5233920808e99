#include "engine/io/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "engine/core/error.h"

namespace quantscope {
namespace {

template <class Identity>
Identity identity_of(const struct stat& status) {
  return {status.st_dev, status.st_ino, static_cast<Count>(status.st_size), status.st_mtim.tv_sec,
          status.st_mtim.tv_nsec};
}

[[noreturn]] void fail_as_changed(const std::filesystem::path& path, const char* how) {
  throw SourceChanged(path.string() + ": the file changed while it was open: it has been " + how +
                      "; open it again");
}

}  // namespace

// Without O_NONBLOCK, opening a pipe would wait for a writer.
InputFile::InputFile(const std::filesystem::path& path)
    : path_(path),
      absolute_(std::filesystem::absolute(path)),
      descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail("cannot open: " + last_system_error());
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail("not a regular file");
  }
  identity_ = identity_of<Identity>(status);
  part_ = {0, identity_.size};
}

InputFile::InputFile(std::shared_ptr<const InputFile> whole, Range part)
    : path_(whole->path_),
      absolute_(whole->absolute_),
      descriptor_(whole->descriptor_),
      identity_(whole->identity_),
      part_{whole->offset() + part.begin, whole->offset() + part.end},
      whole_(std::move(whole)) {}

InputFile::~InputFile() {
  if (!whole_ && !is_in_memory()) close(descriptor_);
}

void InputFile::read(Range bytes, void* out) const {
  auto* target = static_cast<char*>(out);
  while (!bytes.empty()) {
    const ssize_t got = pread(descriptor_, target, bytes.size(), static_cast<off_t>(offset() + bytes.begin));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail("cannot read: " + last_system_error());
    if (got == 0) fail_as_changed(path_, "truncated");
    bytes.begin += static_cast<Count>(got);
    target += got;
  }
}

std::string InputFile::read_text(Range bytes) const {
  std::string text(bytes.size(), '\0');
  read(bytes, text.data());
  return text;
}

void InputFile::check_unchanged() const {
  if (is_in_memory()) return;
  struct stat status{};
  if (stat(absolute_.c_str(), &status) != 0) fail_as_changed(path_, "moved or removed");
  if (identity_of<Identity>(status) != identity_) fail_as_changed(path_, "overwritten");
}

void InputFile::fail(const std::string& cause) const {
  throw Error(path_.string() + ": " + cause);
}

}  // namespace quantscope
