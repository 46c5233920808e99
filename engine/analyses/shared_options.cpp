#include "engine/analyses/shared_options.h"

#include <algorithm>

#include "engine/backends/execution.h"
#include "engine/checkpoints/load_format.h"
#include "engine/checkpoints/model_folder.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/text.h"
#include "engine/devices/backend_choice.h"

namespace quantscope {

void parse_value(const OptionField& /*field*/, const std::string& text, SourceSpec& value) {
  value.text = text;
}

void parse_value(const OptionField& /*field*/, const std::string& text, ImportanceSpec& value) {
  value.text = text;
}

void parse_value(const OptionField& /*field*/, const std::string& text, AxisRule& value) {
  value = AxisRule::parse(text);
}

void parse_value(const OptionField& /*field*/, const std::string& text, Format& value) {
  value = load_format(text);
}

std::string value_text(const SourceSpec& value) {
  return value.text;
}

std::string value_text(const ImportanceSpec& value) {
  return value.text;
}

std::string value_text(const AxisRule& value) {
  return value.text();
}

std::string value_text(const Format& value) {
  return value.files.empty() ? value.spec : value.canonical;
}

std::string change_path(const SourceSpec* /*type*/, const std::string& value, const PathChange& change) {
  if (value.empty() || !is_path_spec(value)) return value;
  PathSpec spec = PathSpec::parse(value);
  spec.path = change(spec.path);
  return spec.text();
}

std::string change_path(const ImportanceSpec* /*type*/, const std::string& value, const PathChange& change) {
  const bool is_plain = is_present(value) || value.starts_with("text:") || value.starts_with('/') ||
                        value.starts_with("./") || value.starts_with("../");
  const std::size_t after_glob = is_plain ? 0 : value.find('=') + 1;
  return value.substr(0, after_glob) +
         change_path(static_cast<SourceSpec*>(nullptr), value.substr(after_glob), change);
}

std::string with_levels_inlined(const std::string& spec) {
  return lower_case(spec).find("file=") == std::string::npos ? spec : value_text(load_format(spec));
}

void OptionValue<std::vector<Optimizer>>::read(const OptionField& /*field*/, const Words& words,
                                               std::vector<Optimizer>& values) {
  values = words.empty() ? std::vector<Optimizer>() : parse_optimizers(words);
}

Words OptionValue<std::vector<Optimizer>>::text(const std::vector<Optimizer>& values) {
  Words specs(values.size());
  std::ranges::transform(values, specs.begin(), &Optimizer::spec);
  return specs;
}

OptionFields EngineOptions::fields() {
  return {option(backend, "backend", "NAME", join_as_prose(backend_names(), "or"))
              .one_of(backend_names())
              .incidental(),
          option(threads, "threads", "N", "Default: one for each core").within(1, kMostThreads).incidental()};
}

OptionFields source_fields(SourceSpec& source, Count& seed) {
  return {positional(source, "source", kSourceHelp).links(kSourceLink), seed_field(seed)};
}

OptionField seed_field(Count& seed, const char* help) {
  return option(seed, "seed", "N", help).within(0, UINT64_MAX);
}

OptionField summary_field(bool& summary, const char* help) {
  return option(summary, "summary", "", help).incidental();
}

OptionField importance_field(std::optional<ImportanceSpec>& importance) {
  return option(importance, "importance", "FILE",
                "Weight the errors by an imatrix, a dump of activations or QuantScope's own file")
      .links(kImportanceLink);
}

OptionField optimizer_field(std::vector<Optimizer>& optimizers, const std::string& by_default) {
  Words names;
  for (const OptimizerEntry& entry : optimizer_registry()) names.push_back(entry.name);
  return option(optimizers, "optimizer", "SPEC",
                join(names, ", ") +
                    ". Options: " + options_synopsis(parse_optimizer("adam8").entry().options) +
                    ". May repeat. Default: " + by_default)
      .shown_as("Optimizers");
}

OptionFields selection_fields(Rules& rules) {
  return {option(rules.include, "include", "GLOB", "Only the tensors that match; may repeat"),
          option(rules.exclude, "exclude", "GLOB", "Leave out the tensors that match; may repeat")};
}

OptionField keep_field(Rules& rules) {
  return option(rules.keep, "keep", "GLOB",
                "Totals leave the tensors that match at source precision; may repeat");
}

OptionField presets_field(Rules& rules) {
  return option(rules.use_presets, "no-presets", "", "Ignore the rules that the model's config.json implies")
      .inverted();
}

OptionFields layout_fields(Rules& rules) {
  return {option(rules.axes, "axis", "GLOB=N",
                 "Take axis N as the output axis of the tensors that match; may repeat"),
          presets_field(rules)};
}

OptionFields rule_fields(Rules& rules) {
  return OptionFields{keep_field(rules)} + selection_fields(rules) + layout_fields(rules);
}

}  // namespace quantscope
