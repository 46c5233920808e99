// Writes the command line's man page and its completion for bash, from the commands themselves.
#include <fmt/core.h>

#include "app/cli/command.h"
#include "engine/core/text.h"
#include "engine/core/version.h"
#include "engine/io/output_file.h"

using namespace quantscope;
using namespace quantscope::cli;

namespace {

// With the words that call it, such as "ste curve". A command follows those within it.
using Called = std::vector<std::pair<std::string, const Command*>>;

void collect(const std::vector<Command>& commands, const std::string& before, Called& called) {
  for (const Command& command : commands) {
    collect(command.commands, before + command.name + ' ', called);
    called.emplace_back(before + command.name, &command);
  }
}

std::string roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char c : text)
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  return escaped;
}

std::string man_page(const Called& called) {
  std::string page = fmt::format(R"(.TH QUANTSCOPE\-CLI 1 "" "QuantScope {}"
.SH NAME
quantscope\-cli \- measure what low\-precision formats do to a model
.SH SYNOPSIS
.B quantscope\-cli
.I COMMAND
[\fISOURCE\fR] [\fIOPTIONS\fR]
.SH COMMANDS
)",
                                 version());
  for (const auto& [words, command] : called) {
    if (!command->run) continue;
    page += fmt::format(".SS {}\n{}.\n", words, roff(command->summary));
    for (const Parameter& parameter : command->all_parameters())
      page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(parameter.name),
                          roff(parameter.value_name), roff(parameter.help));
    page += ".PP\n.EX\n";
    for (const std::string& example : command->examples)
      page += roff(fmt::format("quantscope-cli {} {}", words, example)) + '\n';
    page += ".EE\n";
  }
  return page + R"(.SH EXIT STATUS
0 when done, 1 for bad input or a failure, 2 for bad usage, and 130 when interrupted.
.SH SEE ALSO
.BR quantscope (1),
and the manual in share/doc/quantscope.
)";
}

std::string completion(const std::vector<Command>& commands, const Called& called) {
  const auto names_of = [](const std::vector<Command>& list) {
    std::string names;
    for (const Command& command : list) names += command.name + ' ';
    return names;
  };
  std::string cases;
  for (const auto& [words, command] : called) {
    std::string options = "--help";
    for (const Parameter& parameter : command->all_parameters()) {
      if (parameter.name.starts_with("--")) options += ' ' + parameter.name;
      if (!parameter.choices.empty())
        cases += fmt::format("    '{} '*' {} ') words='{}' ;;\n", words, parameter.name,
                             join(parameter.choices, " "));
    }
    if (!command->commands.empty())
      cases += fmt::format("    '{}  {} ') words='{}' ;;\n", words, words, names_of(command->commands));
    cases += fmt::format("    '{} '*' -') words='{}' ;;\n", words, options);
  }
  return fmt::format(R"(# Where it has no words to offer, bash offers files.
_quantscope_cli() {{
  local current=$2 words='' dash=''
  [[ $current != -* ]] || dash=-
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}}  $3 $dash" in
    '  '*) words='{}--help --version' ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _quantscope_cli quantscope-cli
)",
                     names_of(commands), cases);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: write-manual MAN_PAGE COMPLETION");
  const std::vector<Command> commands = all_commands();
  Called called;
  collect(commands, "", called);
  save_file(man_page(called), argv[1], {});
  save_file(completion(commands, called), argv[2], {});
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
