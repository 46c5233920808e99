#pragma once

#include <filesystem>
#include <string>

#include "engine/core/count.h"

namespace quantscope {

// A file read with pread, so that one overwritten while it is open gives a message and not a signal.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Count size() const { return identity_.size; }

  [[nodiscard]] std::int64_t modified_seconds() const { return identity_.modified_seconds; }

  void read(Range bytes, void* out) const;
  [[nodiscard]] std::string read_text(Range bytes) const;
  // Throws when the file has been changed, replaced or removed since it was opened.
  void check_unchanged() const;
  // Throws an error that names this file.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  struct Identity {
    Count device = 0;
    Count inode = 0;
    Count size = 0;
    std::int64_t modified_seconds = 0;
    std::int64_t modified_nanoseconds = 0;

    bool operator==(const Identity&) const = default;
  };

  std::filesystem::path path_;
  std::filesystem::path absolute_;
  int descriptor_;
  Identity identity_;
};

}  // namespace quantscope
