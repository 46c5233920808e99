#include "app/cli/common_options.h"

#include <limits>

#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "engine/calibration/load_importance.h"
#include "engine/checkpoints/open_source.h"
#include "engine/core/text.h"
#include "engine/devices/backend_choice.h"
#include "engine/formats/optimizers.h"

namespace quantscope::cli {

using enum Parameter::Kind;

std::vector<Parameter> source_parameters() {
  return {
      {"SOURCE", value, "", "A file, a model's folder, hf:OWNER/NAME, random:DISTRIBUTION:SHAPE or sample"},
      {"--seed", value, "N", "The seed of generated sources (default 0)"}};
}

std::shared_ptr<const TensorSource> source_from(const Arguments& arguments) {
  return open_source(arguments.text("SOURCE", "sample"), seed_from(arguments));
}

std::uint64_t seed_from(const Arguments& arguments) {
  return arguments.count("--seed", 0, std::numeric_limits<Count>::max()).value_or(0);
}

std::size_t tensor_from(const Arguments& arguments, const Catalog& catalog) {
  if (arguments.has("--tensor")) return catalog.index_of(arguments.text("--tensor"));
  if (catalog.tensors.size() == 1) return 0;
  throw UsageError("--tensor is needed: the source has " + counted(catalog.tensors.size(), "tensor"));
}

std::vector<Parameter> selection_parameters() {
  return {{"--include", repeated, "GLOB", "Only the tensors that match; may repeat"},
          {"--exclude", repeated, "GLOB", "Leave out the tensors that match; may repeat"}};
}

std::vector<Parameter> layout_parameters() {
  return {
      {"--axis", repeated, "GLOB=N", "Take axis N as the output axis of the tensors that match; may repeat"},
      {"--no-presets", flag, "", "Ignore the rules that the model's config.json implies"}};
}

Parameter keep_parameter() {
  return {"--keep", repeated, "GLOB", "Totals leave the tensors that match at source precision; may repeat"};
}

Rules rules_from(const Arguments& arguments) {
  Rules rules{.include = arguments.all("--include"),
              .exclude = arguments.all("--exclude"),
              .keep = arguments.all("--keep"),
              .use_presets = !arguments.has("--no-presets")};
  for (const std::string& rule : arguments.all("--axis")) rules.axes.push_back(AxisRule::parse(rule));
  return rules;
}

Parameter importance_parameter() {
  return {"--importance", value, "FILE",
          "Weight the errors by an imatrix, a dump of activations or QuantScope's own file"};
}

SharedImportance importance_from(const Arguments& arguments, const Catalog& catalog) {
  if (!arguments.has("--importance")) return nullptr;
  return load_importance(arguments.text("--importance"), catalog, arguments.interrupt());
}

Parameter optimizer_parameter(const std::string& by_default) {
  std::vector<std::string> forms;
  for (const OptimizerEntry& entry : optimizer_registry())
    forms.push_back(entry.name + (entry.options.empty() ? "" : " (" + options_synopsis(entry.options) + ")"));
  return {"--optimizer", repeated, "SPEC", join(forms, ", ") + "; may repeat. Default: " + by_default};
}

std::vector<Parameter> engine_parameters() {
  return {{"--backend", value, "NAME", join_as_prose(backend_names(), "or"), backend_names()},
          {"--threads", value, "N", "Default: one for each core"}};
}

int threads_from(const Arguments& arguments) {
  return static_cast<int>(arguments.count("--threads", 1, kMostThreads).value_or(0));
}

std::unique_ptr<Execution> execution_from(const Arguments& arguments, const Work& work) {
  const int threads = threads_from(arguments);
  const BackendChoice choice = backends().choose(arguments.text("--backend", "auto"), work, threads);
  if (!choice.note.empty()) print_notes({choice.note});
  return std::make_unique<Execution>(*choice.backend, threads,
                                     JobControl{arguments.interrupt(), terminal_progress()});
}

}  // namespace quantscope::cli
