#include "app/cli/parser.h"

#include <CLI/CLI.hpp>

#include "app/cli/saving.h"
#include "engine/core/text.h"
#include "engine/core/version.h"

namespace quantscope::cli {
namespace {

constexpr const char* kProgram = "quantscope-cli";

constexpr const char* kOverview = R"(Sources:
  PATH                        a safetensors, PyTorch, NumPy, GGUF or text file, or a model's folder
  hf:OWNER/NAME               a model in the local Hugging Face cache
  random:DISTRIBUTION:SHAPE   normal, uniform, laplace, student or outliers
  sample                      a small synthetic transformer (the default)

Examples:
  quantscope-cli analyze sample --summary
  quantscope-cli analyze --help)";

void add_parameter(CLI::App& parser, const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::flag) {
    parser.add_flag(parameter.name)->description(parameter.help)->disable_flag_override();
    return;
  }
  CLI::Option* option = parser.add_option(parameter.name)->description(parameter.help);
  option->type_name(parameter.value_name);
  if (parameter.kind == Parameter::Kind::repeated)
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (!parameter.choices.empty()) option->check(CLI::IsMember(parameter.choices).description(""));
}

Arguments arguments_of(const CLI::App& parser, const std::stop_token& interrupt) {
  std::map<std::string, std::vector<std::string>> given;
  for (const CLI::Option* option : parser.get_options()) {
    if (option->count() == 0) continue;
    if (option->count() > 1 && option->get_multi_option_policy() == CLI::MultiOptionPolicy::Throw) {
      throw UsageError(option->get_name() + " may be given only once");
    }
    given[option->get_name()] = option->results();
  }
  return {std::move(given), interrupt};
}

void add_commands(CLI::App& parent, const std::vector<Command>& commands, const std::string& words_before) {
  parent.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* parser = parent.add_subcommand(command.name, command.summary);
    for (const Parameter& parameter : command.all_parameters()) add_parameter(*parser, parameter);
    const std::string words = words_before + " " + command.name;
    add_commands(*parser, command.commands, words);
    const std::string prefix = "\n  " + words + " ";
    parser->footer("Examples:" + prefix + join(command.examples, prefix));
  }
}

void run_chosen(const CLI::App& parser, const Command& command, const std::string& name,
                const std::stop_token& interrupt) {
  std::vector<std::string> names;
  for (const Command& inner : command.commands) {
    names.push_back(inner.name);
    if (!parser.got_subcommand(inner.name)) continue;
    for (const CLI::Option* option : parser.get_options()) {
      if (option->count() > 0)
        throw UsageError("options go after '" + inner.name + "', and " + option->get_name() +
                         " is before it");
    }
    run_chosen(*parser.get_subcommand(inner.name), inner, name.empty() ? inner.name : name + ' ' + inner.name,
               interrupt);
    return;
  }
  if (!command.run) throw UsageError("give a command: " + join_as_prose(names, "or"));
  const Arguments arguments = arguments_of(parser, interrupt);
  if (arguments.has("--save")) return run_and_save(command, name, arguments);
  command.run(arguments);
}

}  // namespace

void parse_and_run(int argc, char** argv, const std::vector<Command>& commands,
                   const std::stop_token& interrupt) {
  CLI::App program("QuantScope: what low-precision formats do to a model's weights.", kProgram);
  program.set_version_flag("--version", std::string(kProgram) + " " + version());
  add_commands(program, commands, kProgram);
  program.footer(kOverview);

  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return;
  } catch (const CLI::ParseError& failure) {
    throw UsageError(failure.what());
  }
  run_chosen(program, {.commands = commands}, "", interrupt);
}

}  // namespace quantscope::cli
