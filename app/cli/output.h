#pragma once

#include "app/cli/command.h"
#include "engine/core/notice.h"
#include "engine/io/output_file.h"

namespace quantscope::cli {

std::vector<Parameter> output_parameters();

// Where a command's table goes: a CSV file, CSV on standard output, or aligned text.
class Output {
 public:
  // Throws now, before any work, if the file could not be written.
  Output(const Arguments& arguments, Paths inputs);

  void write(const Table& table) const;
  // A paragraph below an aligned table. CSV stays one kind of row, so there it is left out.
  void remark(const std::string& text) const;
  // To standard error.
  void note(const Notices& notes) const;

 private:
  std::optional<std::string> csv_;
  Paths inputs_;
  std::stop_token interrupt_;
  Outcome& outcome_;
};

// Of those that are no part of a result.
void print_notes(const Notices& notes);

// Two outputs.
void refuse_same_file(const Arguments& arguments, const std::string& option, const std::string& other);

}  // namespace quantscope::cli
