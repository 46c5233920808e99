#include "engine/workspace/commands.h"

#include <algorithm>

#include "engine/core/text.h"
#include "engine/workspace/report_command.h"

namespace quantscope {
namespace {

DescribedOptions options_of(const Invocation& invocation) {
  return find_command(invocation.command)->describe();
}

Arguments essential_arguments(const Invocation& invocation) {
  const DescribedOptions described = options_of(invocation);
  read_arguments(described.fields, invocation.arguments);
  if (described.settle) described.settle();
  Arguments arguments;
  for (const OptionField& field : described.fields) {
    if (!field.is_incidental) std::ranges::sort(arguments[field.name] = field.text());
  }
  return arguments;
}

}  // namespace

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all = analysis_commands();
    all.push_back(command_of<ReportOptions, run_report>(
        {.title = "Report",
         .summary = "Write a workspace's results as a web page, with their charts and tables",
         .examples = {"work.quantscope --output report",
                      "work.quantscope --section analyze --section 'ste train' --output report"},
         .has_table = false,
         .has_figures = false}));
    return all;
  }();
  return commands;
}

const Command* find_command(const std::string& name) {
  const auto found = std::ranges::find(all_commands(), name, &Command::name);
  return found != all_commands().end() && found->run != nullptr ? &*found : nullptr;
}

Words command_words(const Invocation& invocation) {
  using enum OptionField::Kind;
  Words words = split(invocation.command, ' ');
  const DescribedOptions described = options_of(invocation);
  for (const OptionField& field : described.fields) {
    if (!invocation.arguments.contains(field.name)) continue;
    for (const std::string& value : invocation.arguments.at(field.name)) {
      if (field.kind == positional) {
        words.push_back(value);
      } else if (field.kind == flag) {
        words.push_back(field.spelling());
      } else if (value.starts_with('-')) {
        words.push_back(field.spelling() + '=' + value);
      } else {
        words.insert(words.end(), {field.spelling(), value});
      }
    }
  }
  return words;
}

std::string command_text(const Invocation& invocation, const std::string& program) {
  std::string text = shell_quote(program);
  for (const std::string& word : command_words(invocation)) text += ' ' + shell_quote(word);
  return text;
}

Invocation with_paths(Invocation invocation, const PathChange& change) {
  const DescribedOptions described = options_of(invocation);
  for (auto& [name, values] : invocation.arguments) {
    const OptionField* field = find_field(described.fields, name);
    for (std::size_t i = 0; field != nullptr && i < values.size(); ++i)
      values[i] = field->with_path(values[i], change);
  }
  return invocation;
}

Invocation without_outputs(Invocation invocation) {
  const DescribedOptions described = options_of(invocation);
  for (const OptionField& field : described.fields) {
    if (field.is_output) invocation.arguments.erase(field.name);
  }
  return invocation;
}

bool ask_the_same(const Invocation& a, const Invocation& b) {
  return a.command == b.command && essential_arguments(a) == essential_arguments(b);
}

}  // namespace quantscope
