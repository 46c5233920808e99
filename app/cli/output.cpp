#include "app/cli/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <limits>

#include "app/cli/aligned_table.h"
#include "app/cli/progress_line.h"
#include "engine/core/text.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/saving.h"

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

void print_table(const Table& table, const OutputOptions& output, const Context& context) {
  const auto print_line = [&](std::string_view line) {
    if (context.control.stop.stop_requested()) throw Cancelled();
    print(line);
  };
  if (!output.csv) {
    write_aligned(table, terminal_width(), print_line);
  } else if (output.csv == "-") {
    write_csv(table, print_line);
  } else {
    save_csv(table, *output.csv, context.inputs(), context.control.stop);
  }
}

// The first paragraph is the finding, preceded by any note on synthetic data and followed by any caveat.
Words paragraphs_of(const Result& result, bool with_warnings) {
  Words sentences;
  if (const Notice* synthetic = find_notice(result.notes, NoticeKind::synthetic))
    sentences.push_back(synthetic->text);
  sentences.push_back(result.finding);
  if (const Notice* caveat = find_notice(result.notes, NoticeKind::caveat)) sentences.push_back(caveat->text);
  Words paragraphs = {join(sentences, " ")};
  for (const Notice& warning : with_warnings ? result.warnings : Notices())
    paragraphs.push_back("Warning: " + warning.text);
  if (const Notice* credit = find_notice(result.notes, NoticeKind::credit))
    paragraphs.push_back(credit->text);
  std::erase(paragraphs, "");
  return paragraphs;
}

void print_note(const std::string& note, const std::string& label = "note") {
  std::fputs((label + ": " + printable(note) + "\n").c_str(), stderr);
}

}  // namespace

void run_and_print(Invocation invocation, const std::stop_token& interrupt) {
  const Command& command = *find_command(invocation.command);
  const OutputOptions output = OutputOptions::take_from(invocation.arguments, command);
  // Destroying this function erases the progress line, which must happen before anything is printed.
  std::function<void(double)> progress = terminal_progress();
  Context context;
  context.control = {interrupt, [&progress](double share) {
                       if (progress) progress(share);
                     }};
  const Result result = run_for_output(command, invocation.arguments, output, context);
  progress = nullptr;

  // The result is saved first, because a reader that closes the pipe early ends the program.
  const Notice* failure = find_notice(result.warnings, NoticeKind::failure);
  std::exception_ptr unsaved;
  try {
    if (output.save && failure == nullptr) save_result(result, context, *output.save);
  } catch (const Error&) {
    unsaved = std::current_exception();
  }

  if (command.has_table) print_table(result.tables.front().table, output, context);
  flush();
  if (failure != nullptr) throw Error(failure->text);
  // The finding is not printed after CSV, which must contain only rows. Warnings then go to standard error,
  // as they do for a command that prints no table.
  const bool warns_apart = output.csv || !command.has_table;
  const Words paragraphs = paragraphs_of(result, !warns_apart);
  for (std::size_t i = 0; !output.csv && i < paragraphs.size(); ++i) print("\n" + paragraphs[i] + "\n");
  flush();
  if (output.csv && command.is_verdict) print_note(paragraphs.front());
  for (std::size_t i = 0; warns_apart && i < result.warnings.size(); ++i)
    print_note(join(split(result.warnings[i].text, '\n'), " "), "warning");
  for (const auto& [kind, text] : result.notes) {
    using enum NoticeKind;
    if (kind != synthetic && kind != caveat && kind != credit) print_note(text);
  }
  if (unsaved) std::rethrow_exception(unsaved);
}

}  // namespace quantscope::cli
