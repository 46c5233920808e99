#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

#include "engine/core/job_control.h"
#include "engine/io/file_lock.h"
#include "engine/io/output_guard.h"
#include "engine/results/table.h"

namespace quantscope {

// Returns whether the path names a pipe, a device or an open descriptor, such as /dev/stdout or /dev/fd/3.
bool is_stream(const std::filesystem::path& path);

// Writes a temporary file beside the target, which commit() renames into place, so a failure leaves the old
// file whole. A stream is written directly, from where it stands.
class OutputFile {
 public:
  // Throws when the target cannot be written, is one of the inputs, or is refused by harm_of_writing().
  OutputFile(std::filesystem::path target, const Paths& inputs, EarlierOutputTest is_earlier = nullptr);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Appends the bytes.
  void write(std::string_view bytes);
  // To write out of order, reserve the whole size and then call write_at() instead of write(). For a stream,
  // the bytes then wait in a temporary file until commit().
  void reserve(Count bytes);
  void write_at(Count offset, const void* data, Count bytes);
  // Writes all data to the disk, so that commit() needs no more room there.
  void flush();
  // Replaces the target. If it is never called, the temporary file is discarded.
  void commit();
  // Does the same, but returns false instead of replacing a file.
  [[nodiscard]] bool commit_as_new();
  // Identifies what was written, as of the last flush() or commit.
  [[nodiscard]] const FileStamp& stamp() const { return stamp_; }

 private:
  [[noreturn]] void fail(const std::string& cause) const;
  void open_stream();
  void open_temporary();
  void close_temporary();
  void send_spooled();
  void name_temporary(const std::function<bool()>& create);

  std::filesystem::path named_;      // as the user gave it
  std::filesystem::path target_;     // with symbolic links resolved; empty for a stream
  std::filesystem::path temporary_;  // empty while the temporary file has no name
  std::FILE* stream_ = nullptr;
  std::FILE* waiting_ = nullptr;  // the target, while stream_ collects what is written out of order
  FileStamp stamp_;
};

// Throws if OutputFile would, so that a command can fail before it does the work.
void check_writable(const std::filesystem::path& target, const Paths& inputs,
                    EarlierOutputTest is_earlier = nullptr);

// These write a whole file through an OutputFile. save_csv() throws Cancelled if it is asked to stop.
void save_file(std::string_view bytes, const std::filesystem::path& target, const Paths& inputs);

void save_csv(const Table& table, const std::filesystem::path& target, const Paths& inputs,
              const std::stop_token& stop = {});

}  // namespace quantscope
