#include "engine/workspace/saving.h"

#include <set>

#include "engine/checkpoints/source_spec.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/report_command.h"
#include "engine/workspace/workspace_file.h"

namespace quantscope {
namespace {

// The options that the window's pages share, wherever a command has them.
struct SharedOptions {
  Words formats = default_format_specs();
  Words also;
  Words backends;
  SavedChoices choices;
  Words overlays;

  OptionFields fields() {
    return rule_fields(choices.rules) +
           OptionFields{option(formats, "format", "", ""), option(also, "also", "", ""),
                        option(overlays, "overlay", "", ""), option(backends, "backend", "", ""),
                        option(choices.tensor, "tensor", "", "")};
  }
};

SavedChoices choices_in(const Arguments& arguments) {
  SharedOptions shared;
  for (const OptionField& field : shared.fields()) {
    if (arguments.contains(field.name)) field.read(arguments.at(field.name));
  }
  SavedChoices& choices = shared.choices;
  if (shared.backends.size() == 1) choices.backend = shared.backends.front();
  shared.formats.insert(shared.formats.end(), shared.also.begin(), shared.also.end());
  // The overlay of `inspect` must be among the formats, after the one that it lies over.
  shared.formats.insert(shared.formats.end(), shared.overlays.begin(), shared.overlays.end());
  std::set<std::string> seen;
  for (const std::string& spec : shared.formats) {
    try {
      if (seen.insert(parse_format(spec).canonical).second) choices.formats.push_back(spec);
    } catch (const Error&) {
      continue;  // It is a word such as keep, which the page's settings hold.
    }
  }
  if (choices.formats.empty()) choices.formats = default_format_specs();
  while (choices.colours.size() < choices.formats.size()) choices.colours.push_back(choices.colours.size());
  return choices;
}

void refuse_same_file(const std::vector<std::pair<std::string, std::filesystem::path>>& outputs) {
  const auto place_of = [](const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::current_path() / path, ignored);
  };
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    for (std::size_t other = i + 1; other < outputs.size(); ++other) {
      if (place_of(outputs[i].second) == place_of(outputs[other].second))
        throw UsageError(outputs[i].first + " and " + outputs[other].first + " name the same file");
    }
  }
}

// Adds the result, and sets the page and the choices to those of its command.
SavedWorkspace with_result(SavedWorkspace workspace, const SavedResult& saved) {
  const bool has_source = !saved.inputs[kSourceLink].spec.empty();
  // Tensors in memory have no digest, so the same name may stand for other values each time.
  const bool is_of_memory = std::ranges::any_of(saved.command().arguments, [](const auto& argument) {
    return std::ranges::any_of(argument.second, is_memory_spec);
  });
  const bool is_repeatable = !find_command(saved.command().command)->is_timing && !is_of_memory;
  std::erase_if(workspace.results, [&](const SavedResult& earlier) {
    return is_repeatable && earlier.command() == saved.command() && earlier.inputs == saved.inputs;
  });
  workspace.results.push_back(saved);
  workspace.page = saved.page();
  // The views of one page share controls, so the others' settings would undo this command's.
  std::erase_if(workspace.settings, [&](const auto& other) {
    return split(other.first, ' ')[0] == split(workspace.page, ' ')[0];
  });
  for (const auto& [name, values] : saved.command().arguments) {
    if (find_field(find_command(workspace.page)->describe().fields, name) != nullptr)
      workspace.settings[workspace.page][name] = values;
  }
  workspace.settings.try_emplace(workspace.page);
  if (workspace.choices.formats.empty() || (has_source && !is_memory_spec(saved.inputs[kSourceLink].spec))) {
    workspace.choices = choices_in(saved.command().arguments);
    workspace.choices.links = has_source ? saved.inputs : Links{Link{SourceSpec().text}};
  }
  return workspace;
}

}  // namespace

OptionFields OutputOptions::fields(const Command& command) {
  OptionFields all;
  if (command.has_table)
    all.push_back(option(csv, "csv", "FILE", "Write the table as CSV; - is standard output"));
  // A report is made from a workspace, and is no result to keep in one.
  if (command.name != ReportOptions::kCommand)
    all.push_back(
        option(save, "save", "FILE", "Also write a workspace, or add to one, which the window opens"));
  return all;
}

OutputOptions OutputOptions::take_from(Arguments& arguments, const Command& command) {
  OutputOptions output;
  const OptionFields fields = output.fields(command);
  Arguments own;
  for (const OptionField& field : fields) own.insert(arguments.extract(field.name));
  read_arguments(fields, own);
  return output;
}

Result run_for_output(const Command& command, const Arguments& arguments, const OutputOptions& output,
                      Context& context) {
  std::vector<std::pair<std::string, std::filesystem::path>> outputs;
  if (output.save) outputs.emplace_back("--save", *output.save);
  if (output.csv) outputs.emplace_back("--csv", *output.csv);
  const DescribedOptions described = command.describe();
  for (const OptionField& field : described.fields) {
    if (field.is_output && arguments.contains(field.name))
      outputs.emplace_back(field.spelling(), arguments.at(field.name).back());
  }
  refuse_same_file(outputs);

  context.wants_figures = context.wants_figures || output.save;
  context.check_outputs = [output, is_checked = false](const Paths& inputs) mutable {
    if (std::exchange(is_checked, true)) return;
    if (output.save) check_workspace_target(*output.save, inputs);
    if (output.csv && output.csv != "-") check_writable(*output.csv, inputs);
  };
  return command.run(arguments, context);
}

void save_result(Result result, const Context& context, const std::filesystem::path& path) {
  add_to_workspace(as_saved(std::move(result), context), path, context.control.stop);
}

SavedResult as_saved(Result result, const Context& context) {
  for (std::filesystem::path& input : result.inputs) input = std::filesystem::absolute(input);
  SavedResult saved = new_result(std::make_shared<const Result>(std::move(result)));
  saved.is_kept = true;
  change_paths(saved, absolute_path);
  for (const LinkRole role : kLinkRoles) saved.inputs[role] = link_to(context.open, role);
  return saved;
}

void add_to_workspace(const SavedResult& saved, const std::filesystem::path& path,
                      const std::stop_token& stop) {
  // The file is read again, since it may have been saved while the command ran.
  const auto add = [&](std::optional<SavedWorkspace> found) {
    return with_result(std::move(found).value_or(SavedWorkspace()), saved);
  };
  update_workspace(path, saved.result->inputs, add, stop);
}

}  // namespace quantscope
