#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "engine/core/count.h"

namespace quantscope {

// A regular file, open for reading by several threads at once. It uses pread instead of a memory map, so a
// file that is truncated while open gives an error instead of SIGBUS.
class InputFile {
 public:
  // Throws if the path cannot be opened or is not a regular file.
  explicit InputFile(const std::filesystem::path& path);
  // Presents a range of another file, which must lie within it, as if it were a whole file.
  InputFile(std::shared_ptr<const InputFile> whole, Range part);
  // Stands in for the file of tensors that are in memory. It is empty, and gives errors this label.
  struct InMemory {
    std::string label;
  };
  explicit InputFile(const InMemory& memory) : path_(memory.label), descriptor_(-1) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool is_in_memory() const { return descriptor_ < 0; }
  // Returns the size in bytes at the time of opening.
  [[nodiscard]] Count size() const { return part_.size(); }
  // Returns where it begins in the file at path(), which is 0 unless it is a range of another file.
  [[nodiscard]] Count offset() const { return part_.begin; }

  // Returns the modification time at the time of opening, in Unix seconds.
  [[nodiscard]] std::int64_t modified_seconds() const { return identity_.modified_seconds; }

  // The range must lie within size(). Both throw SourceChanged if the file has since become too short.
  void read(Range bytes, void* out) const;
  [[nodiscard]] std::string read_text(Range bytes) const;
  // Throws SourceChanged if the file has been changed, replaced or removed since it was opened.
  void check_unchanged() const;
  // Throws an Error whose message is the file's path and the cause.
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
  Range part_;
  std::shared_ptr<const InputFile> whole_;  // if it is set, it owns the descriptor
};

}  // namespace quantscope
