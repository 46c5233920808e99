// Lets several processes change one file in turn, although each change replaces the file with a new one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>

#include "engine/core/count.h"

namespace quantscope {

// Tells one state of a file from another.
struct FileStamp {
  Count inode = 0;
  Count size = 0;
  std::int64_t modified_nanoseconds = 0;  // since 1970

  bool operator==(const FileStamp&) const = default;
};

// Returns nothing if there is no such file.
std::optional<FileStamp> stamp_of(const std::filesystem::path& path);
std::optional<FileStamp> stamp_of(int descriptor);

// Keeps every other FileLock off the file that has this path, until this one or its process ends. It leaves
// nothing on the disk. On a file system without locks, it does not wait.
class FileLock {
 public:
  // Waits for its turn. Throws if the file cannot be written, and Cancelled if it is asked to stop.
  FileLock(const std::filesystem::path& path, const std::stop_token& stop);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  // False if there was no file, in which case nothing is locked.
  [[nodiscard]] bool has_file() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

}  // namespace quantscope
