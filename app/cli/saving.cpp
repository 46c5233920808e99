#include "app/cli/saving.h"

#include <algorithm>

#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "engine/checkpoints/load_format.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"
#include "engine/workspace/workspace_file.h"

namespace quantscope::cli {
namespace {

// A codebook's levels take the place of their file.
std::string self_contained(const std::string& option, const std::string& value) {
  const bool takes_format = option == "--format" || option == "--also" || option == "--rule";
  if (!takes_format || lower_case(value).find("file=") == std::string::npos) return value;
  const std::size_t spec = option == "--rule" ? value.find('=') + 1 : 0;
  return value.substr(0, spec) + load_format(value.substr(spec)).canonical;
}

// It gives the same result from any folder.
Words repeatable_command(const Command& command, const std::string& name, const Arguments& arguments) {
  Words words = split(name, ' ');
  Words options;
  for (const Parameter& parameter : command.all_parameters()) {
    const std::string& option = parameter.name;
    if (option == "--csv" || option == "--save") continue;
    for (const std::string& value : arguments.all(option)) {
      if (!option.starts_with("--")) {
        words.push_back(with_path("SOURCE", value, absolute_path));
      } else if (parameter.kind == Parameter::Kind::flag) {
        options.push_back(option);
      } else {
        add_option(options, option, with_path(option, self_contained(option, value), absolute_path));
      }
    }
  }
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

// The window has no --seed, so it goes into the spec.
std::string seeded(const std::string& spec, std::uint64_t seed) {
  const bool is_generated = spec.starts_with("random:") || spec == "sample";
  if (seed == 0 || !is_generated || lower_case(spec).find("seed=") != std::string::npos) return spec;
  return spec + ":seed=" + std::to_string(seed);
}

Words formats_in(PageSettings options) {
  Words specs = options["--format"];
  if (specs.empty()) specs = default_format_specs();
  std::ranges::copy(options["--also"], std::back_inserter(specs));
  Words formats;
  Words seen;
  for (const std::string& spec : specs) {
    try {
      const std::string canonical = parse_format(spec).canonical;
      if (std::ranges::count(seen, canonical) == 0) formats.push_back(spec);
      seen.push_back(canonical);
    } catch (const Error&) {
      continue;  // a word such as keep, which the page's settings hold
    }
  }
  return formats.empty() ? default_format_specs() : formats;
}

SavedChoices choices_from(const Arguments& arguments, const Words& command, Paths& inputs) {
  Links links;
  links[kSourceLink].spec =
      seeded(arguments.text("SOURCE", arguments.text("ORIGINAL", "sample")), seed_from(arguments));
  links[kComparedLink].spec =
      seeded(arguments.text("OTHER", arguments.text("--compare")), seed_from(arguments));
  links[kImportanceLink].spec = arguments.text("--importance");
  const OpenedLinks opened = open_links(links, arguments.interrupt());
  for (const OpenedLinks::Trouble& trouble : opened.troubles) {
    if (trouble.is_missing) throw Error(trouble.message);
  }
  std::ranges::copy(opened.source->catalog().files, std::back_inserter(inputs));

  SavedChoices choices{
      .links = opened.links, .formats = formats_in(options_of(command)), .rules = rules_from(arguments)};
  while (choices.colours.size() < choices.formats.size()) choices.colours.push_back(choices.colours.size());
  if (arguments.all("--backend").size() == 1) choices.backend = arguments.text("--backend");
  if (arguments.has("--tensor")) choices.tensor = arguments.text("--tensor");
  return choices;
}

// `adam` and `memory --params` do without one, where the others take the sample.
bool reads_a_source(const Command& command, const Arguments& arguments) {
  const bool takes_one = std::ranges::any_of(
      command.all_parameters(), [](const Parameter& each) { return !each.name.starts_with("--"); });
  return arguments.has("SOURCE") || (takes_one && command.name != "adam" && !arguments.has("--params"));
}

// Timings differ from run to run, so a benchmark repeats none.
bool is_repeated_by(const SavedResult& earlier, const SavedResult& result) {
  return result.page != "bench" && earlier.tables.size() == 1 &&
         earlier.tables[0].command == result.tables[0].command && earlier.inputs == result.inputs;
}

}  // namespace

Parameter save_parameter() {
  return {"--save", Parameter::Kind::value, "FILE",
          "Also write a workspace, or add to one, which the window opens"};
}

void run_and_save(const Command& command, const std::string& name, const Arguments& arguments) {
  const std::string target = arguments.text("--save");
  refuse_same_file(arguments, "--save", "--csv");
  refuse_same_file(arguments, "--save", "--output");
  const Words words = repeatable_command(command, name, arguments);
  Paths inputs;
  with_paths(words, [&](const std::string& path) { return inputs.emplace_back(path).string(); });
  check_workspace_target(target, inputs);

  command.run(arguments);

  const Outcome& outcome = arguments.outcome();
  const std::string page = name == "compare" ? "analyze" : name;
  SavedResult result = new_result(page);
  result.is_kept = true;
  result.finding = join(outcome.remarks, "\n");
  result.notes = join(texts_of(outcome.notes), " ");
  result.tables = {{join(split(name, ' '), "-"), words, outcome.table}};
  result.run = outcome.run;
  std::ranges::copy(outcome.inputs, std::back_inserter(inputs));
  const SavedChoices choices = choices_from(arguments, words, inputs);
  result.inputs = links_used_by(words, choices.links);

  // Read again: it may have been saved while the command ran.
  SavedWorkspace workspace = check_workspace_target(target, inputs).value_or(SavedWorkspace());
  std::erase_if(workspace.results,
                [&](const SavedResult& earlier) { return is_repeated_by(earlier, result); });
  workspace.results.push_back(result);
  // Views that share controls would undo this command's.
  std::erase_if(workspace.settings,
                [&](const auto& other) { return split(other.first, ' ')[0] == split(page, ' ')[0]; });
  workspace.settings[page] = options_of(words);
  if (workspace.choices.formats.empty() || reads_a_source(command, arguments)) workspace.choices = choices;
  workspace.page = page;
  write_workspace(workspace, target, inputs, arguments.interrupt());
}

}  // namespace quantscope::cli
