#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>
#include <vector>

#include "engine/core/job_control.h"
#include "engine/results/table.h"

namespace quantscope {

using Paths = std::vector<std::filesystem::path>;

// Written beside its target and renamed into place by commit(), so a failure leaves the old file whole.
class OutputFile {
 public:
  // Throws when the target cannot be written, or is one of the inputs.
  OutputFile(std::filesystem::path target, const Paths& inputs);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  // In the place of write(), for a file whose size is known. It is no pipe.
  void reserve(Count bytes);
  void write_at(Count offset, const void* data, Count bytes);
  // After this, commit() needs no more room on the disk.
  void flush();
  void commit();

 private:
  [[noreturn]] void fail(const std::string& cause) const;
  void open_temporary();
  void name_temporary(const std::function<bool()>& create);

  std::filesystem::path named_;  // as the user gave it
  std::filesystem::path
      target_;  // past symbolic links; empty for a pipe or a device, which is written directly
  std::filesystem::path temporary_;  // empty while it has no name
  std::FILE* stream_ = nullptr;
};

// Throws what OutputFile would, so that no work is done for a result that cannot be saved.
void check_writable(const std::filesystem::path& target, const Paths& inputs);

void save_file(std::string_view bytes, const std::filesystem::path& target, const Paths& inputs);

void save_csv(const Table& table, const std::filesystem::path& target, const Paths& inputs,
              const std::stop_token& stop = {});

}  // namespace quantscope
