#include "app/cli/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <limits>

#include "app/cli/aligned_table.h"
#include "app/cli/saving.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope::cli {
namespace {

void check_standard_output() {
  if (std::ferror(stdout) != 0) throw Error("standard output: cannot write: " + last_system_error());
}

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  check_standard_output();
}

void flush() {
  std::fflush(stdout);
  check_standard_output();
}

std::size_t terminal_width() {
  winsize size{};
  const bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : std::numeric_limits<std::size_t>::max();
}

}  // namespace

std::vector<Parameter> output_parameters() {
  return {{"--csv", Parameter::Kind::value, "FILE", "Write the table as CSV; - is standard output"},
          save_parameter()};
}

Output::Output(const Arguments& arguments, Paths inputs)
    : inputs_(std::move(inputs)), interrupt_(arguments.interrupt()), outcome_(arguments.outcome()) {
  outcome_.inputs = inputs_;
  if (arguments.has("--save")) check_writable(arguments.text("--save"), inputs_);
  if (!arguments.has("--csv")) return;
  csv_ = arguments.text("--csv");
  if (csv_ != "-") check_writable(*csv_, inputs_);
}

void Output::write(const Table& table) const {
  outcome_.table = table;
  const auto print_line = [&](std::string_view line) {
    if (interrupt_.stop_requested()) throw Cancelled();
    print(line);
  };
  if (!csv_) {
    write_aligned(table, terminal_width(), print_line);
  } else if (csv_ == "-") {
    write_csv(table, print_line);
  } else {
    save_csv(table, *csv_, inputs_, interrupt_);
  }
  flush();
}

void Output::remark(const std::string& text) const {
  if (text.empty()) return;
  outcome_.remarks.push_back(text);
  if (csv_) return;
  print("\n" + text + "\n");
  flush();
}

void Output::note(const Notices& notes) const {
  outcome_.notes.insert(outcome_.notes.end(), notes.begin(), notes.end());
  print_notes(notes);
}

void refuse_same_file(const Arguments& arguments, const std::string& option, const std::string& other) {
  const auto place_of = [&](const std::string& name) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::current_path() / arguments.text(name), ignored);
  };
  if (arguments.has(option) && arguments.has(other) && place_of(option) == place_of(other))
    throw UsageError(option + " and " + other + " name the same file");
}

void print_notes(const Notices& notes) {
  for (const Notice& note : notes) std::fputs(("note: " + printable(note.text) + "\n").c_str(), stderr);
}

}  // namespace quantscope::cli
