#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>
#include <vector>

#include "engine/core/job_control.h"
#include "engine/results/table.h"

namespace quantscope {

using Paths = std::vector<std::filesystem::path>;

// Writes a temporary file beside the target, which commit() renames into place, so a failure leaves the old
// file whole. A pipe or a device is written directly.
class OutputFile {
 public:
  // Throws when the target cannot be written, or is one of the inputs.
  OutputFile(std::filesystem::path target, const Paths& inputs);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Appends the bytes.
  void write(std::string_view bytes);
  // To write out of order, reserve the whole size and then call write_at() instead of write(). reserve()
  // throws if the target is a pipe or a device.
  void reserve(Count bytes);
  void write_at(Count offset, const void* data, Count bytes);
  // Writes all data to the disk, so that commit() needs no more room there.
  void flush();
  // Replaces the target. If it is never called, the temporary file is discarded.
  void commit();

 private:
  [[noreturn]] void fail(const std::string& cause) const;
  void open_temporary();
  void name_temporary(const std::function<bool()>& create);

  std::filesystem::path named_;      // as the user gave it
  std::filesystem::path target_;     // with symbolic links resolved; empty for a pipe or a device
  std::filesystem::path temporary_;  // empty while the temporary file has no name
  std::FILE* stream_ = nullptr;
};

// Throws if OutputFile would, so that a command can fail before it does the work.
void check_writable(const std::filesystem::path& target, const Paths& inputs);

// These write a whole file through an OutputFile. save_csv() throws Cancelled if it is asked to stop.
void save_file(std::string_view bytes, const std::filesystem::path& target, const Paths& inputs);

void save_csv(const Table& table, const std::filesystem::path& target, const Paths& inputs,
              const std::stop_token& stop = {});

}  // namespace quantscope
