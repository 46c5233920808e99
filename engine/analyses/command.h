// A command by name, for the front ends that get its options as text.
#pragma once

#include "engine/analyses/context.h"

namespace quantscope {

// A field table together with the struct that it describes.
struct DescribedOptions {
  std::shared_ptr<void> options;
  OptionFields fields;
  // If it is set, it spells out the options that others imply, so that two invocations can be compared.
  std::function<void()> settle;
};

struct Command {
  std::string title;  // Of its page, and of its section in a report.
  std::string summary;
  Words examples;         // The arguments after the command's name.
  std::string page;       // The command whose page shows it, where that is another.
  bool has_table = true;  // Without one, it takes no --csv.
  bool has_figures = true;
  bool is_run = false;  // Its work is long, so the window keeps every result and never repeats one unasked.
  bool is_timing = false;   // No two of its results are the same.
  bool is_verdict = false;  // Its finding is printed even beside CSV.

  std::string name;  // Its words, such as "ste train".
  // Gives the options at their defaults. Both are null where the name only introduces other commands.
  DescribedOptions (*describe)() = nullptr;
  Result (*run)(const Arguments& arguments, Context& context) = nullptr;
};

// Completes a command's entry from its options and its function.
template <class Options, Result (*kFunction)(const Options&, Context&)>
Command command_of(Command entry) {
  entry.name = Options::kCommand;
  if (entry.page.empty()) entry.page = entry.name;
  entry.describe = [] {
    const auto options = std::make_shared<Options>();
    DescribedOptions described{options, options->fields()};
    if constexpr (requires { options->settle(); }) described.settle = [options] { options->settle(); };
    return described;
  };
  entry.run = [](const Arguments& arguments, Context& context) {
    return context.completed(kFunction(options_from<Options>(arguments), context));
  };
  return entry;
}

// In the order of the help. A command follows the one whose name its own begins with.
std::vector<Command> analysis_commands();

}  // namespace quantscope
