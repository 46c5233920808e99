#include "app/cli/parser.h"

#include <CLI/CLI.hpp>

#include "engine/core/text.h"
#include "engine/core/version.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/saving.h"

namespace quantscope::cli {
namespace {

constexpr const char* kProgram = "quantscope-cli";
constexpr const char* kOverview = R"(Sources:
  PATH                        a safetensors, PyTorch, NumPy, GGUF or text file, or a model's folder
  hf:OWNER/NAME               a model in the local Hugging Face cache
  random:DISTRIBUTION:SHAPE   normal, uniform, laplace, student or outliers
  sample                      a small synthetic transformer (the default)
  sample-lm                   a toy language model that can be run

Examples:
  quantscope-cli analyze sample --summary
  quantscope-cli analyze --help)";

void add_options(CLI::App& parser, const Command& command) {
  const DescribedOptions described = command_line_fields(command);
  for (const OptionField& field : described.fields) {
    if (field.kind == OptionField::Kind::flag) {
      parser.add_flag(field.spelling())->description(field.help)->disable_flag_override();
      continue;
    }
    CLI::Option* option =
        parser.add_option(field.spelling())->description(field.help)->type_name(field.value_name);
    if (field.kind == OptionField::Kind::repeated)
      option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

void add_commands(CLI::App& parent, const std::string& name) {
  parent.require_subcommand(0, 1);
  for (const Command* command : commands_within(name)) {
    CLI::App* parser = parent.add_subcommand(own_word(*command), command->summary);
    // Describing the options of every command would take milliseconds, so only the given one gets its own.
    parser->preparse_callback([parser, command](std::size_t) { add_options(*parser, *command); });
    add_commands(*parser, command->name);
    const std::string prefix = std::string("\n  ") + kProgram + ' ' + command->name + ' ';
    parser->footer("Examples:" + prefix + join(command->examples, prefix));
  }
}

Invocation chosen_command(const CLI::App& parser, const std::string& name) {
  Words offered;
  for (const Command* inner : commands_within(name)) {
    const std::string& word = offered.emplace_back(own_word(*inner));
    if (!parser.got_subcommand(word)) continue;
    for (const CLI::Option* option : parser.get_options()) {
      if (option->count() > 0)
        throw UsageError("options go after '" + word + "', and " + option->get_name() + " is before it");
    }
    return chosen_command(*parser.get_subcommand(word), inner->name);
  }
  const Command* command = find_command(name);
  if (command == nullptr) throw UsageError("give a command: " + join_as_prose(offered, "or"));
  Invocation invocation{name};
  const DescribedOptions described = command_line_fields(*command);
  for (const OptionField& field : described.fields) {
    const Words& given = parser.get_option(field.spelling())->results();
    if (!given.empty())
      invocation.arguments[field.name] = field.kind == OptionField::Kind::flag ? Words{"on"} : given;
  }
  return invocation;
}

}  // namespace

DescribedOptions command_line_fields(const Command& command) {
  if (command.describe == nullptr) return {};
  const auto both =
      std::make_shared<std::pair<DescribedOptions, OutputOptions>>(command.describe(), OutputOptions());
  return {both, both->first.fields + both->second.fields(command)};
}

std::vector<const Command*> commands_within(const std::string& name) {
  std::vector<const Command*> found;
  for (const Command& command : all_commands()) {
    if (command.name == (name.empty() ? "" : name + ' ') + own_word(command)) found.push_back(&command);
  }
  return found;
}

std::string own_word(const Command& command) {
  return split(command.name, ' ').back();
}

std::optional<Invocation> parse_command_line(int argc, char** argv) {
  CLI::App program("QuantScope: what low-precision formats do to a model's weights.", kProgram);
  program.set_version_flag("--version", std::string(kProgram) + " " + version());
  add_commands(program, "");
  program.footer(kOverview);
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& failure) {
    throw UsageError(failure.what());
  }
  return chosen_command(program, "");
}

}  // namespace quantscope::cli
