// Writes the command line's man page and its completion for bash, from the commands themselves.
#include <fmt/core.h>

#include "app/cli/parser.h"
#include "engine/core/text.h"
#include "engine/core/version.h"
#include "engine/io/output_file.h"

using namespace quantscope;
using namespace quantscope::cli;

namespace {

// Lists each command after its subcommands, so that its completion patterns do not hide theirs.
void collect(const std::string& name, std::vector<const Command*>& called) {
  for (const Command* command : commands_within(name)) {
    collect(command->name, called);
    called.push_back(command);
  }
}

std::string roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char c : text)
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  return escaped;
}

std::string man_page(const std::vector<const Command*>& called) {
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
  for (const Command* command : called) {
    const std::string& words = command->name;
    const DescribedOptions described = command_line_fields(*command);
    if (!command->run) continue;
    page += fmt::format(".SS {}\n{}.\n", words, roff(command->summary));
    for (const OptionField& field : described.fields)
      page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(field.spelling()), roff(field.value_name),
                          roff(field.help));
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

std::string completion(const std::vector<const Command*>& called) {
  const auto names_of = [](const std::string& name) {
    std::string names;
    for (const Command* command : commands_within(name)) names += own_word(*command) + ' ';
    return names;
  };
  std::string cases;
  for (const Command* command : called) {
    const std::string& words = command->name;
    const DescribedOptions described = command_line_fields(*command);
    std::string options = "--help";
    for (const OptionField& field : described.fields) {
      if (field.spelling().starts_with("--")) options += ' ' + field.spelling();
      if (!field.choices.empty())
        cases += fmt::format("    '{} '*' {} ') words='{}' ;;\n", words, field.spelling(),
                             join(field.choices, " "));
    }
    if (!commands_within(words).empty())
      cases += fmt::format("    '{}  {} ') words='{}' ;;\n", words, words, names_of(words));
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
                     names_of(""), cases);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: write-manual MAN_PAGE COMPLETION");
  std::vector<const Command*> called;
  collect("", called);
  save_file(man_page(called), argv[1], {});
  save_file(completion(called), argv[2], {});
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
