#include "engine/analyses/plan/plan_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/export/llama_quantize.h"
#include "engine/checkpoints/load_format.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"

namespace quantscope {
namespace {

std::vector<std::string> runtime_specs(const std::string& runtime) {
  if (runtime == "all") return surveyed_format_specs();
  if (runtime == kCompressedTensors) return compressed_tensors_specs();
  if (runtime == kBitsandbytes) return {"nf4:scale=dq", "nf4", "fp4", "int8:block=row", "bf16", "f16"};
  if (runtime != kLlamaCpp)
    throw Error(fmt::format("unknown runtime '{}'; the runtimes are {}", runtime,
                            join_as_prose(plan_runtime_names())));
  std::vector<std::string> specs = {"f16"};
  for (const std::string& spec : surveyed_format_specs()) {
    if (parse_format(spec).is_gguf()) specs.push_back(spec);
  }
  return specs;
}

void add_new_format(std::vector<Format>& formats, const Format& format) {
  if (std::ranges::count(formats, format.canonical, &Format::canonical) == 0) formats.push_back(format);
}

// Throws unless every plan under these settings can be loaded.
void require_loadable(const PlanSettings& settings, const Runtime& runtime) {
  const std::vector<Format> formats = settings.formats();
  for (const Format& format : formats) runtime.require(format);
  if (formats.size() > 1 && !runtime.mixes_formats())
    throw Error(runtime.name() + " gives all quantized layers one format");
  const std::vector<TensorInfo>& tensors = runtime.model().catalog().tensors;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const PlanRule* rule = settings.rule_for(tensors[i]);
    if (rule == nullptr || !rule->treatment.format || tensors[i].shape.size() < 2 ||
        !tensors[i].is_parameter())
      continue;
    if (const std::string problem = runtime.obstacle(i, *rule->treatment.format); !problem.empty())
      throw Error(fmt::format("{} cannot load '{}' as {}: {}", runtime.name(), tensors[i].name,
                              rule->treatment.text(), problem));
  }
}

}  // namespace

// A spec may contain equals signs, so the glob ends at the first one.
PlanRule PlanRule::parse(const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::string pattern(trim(text.substr(0, equals)));
  if (equals == std::string::npos || pattern.empty())
    throw Error(
        fmt::format("rule '{}': expected GLOB=SPEC, GLOB=keep or GLOB=ignore, such as *embed*=q8_0", text));
  const std::string spec(trim(text.substr(equals + 1)));
  const std::string word = lower_case(spec);
  if (word == kKeepWord || word == kIgnoreWord) return {pattern, {.is_ignored = word == kIgnoreWord}};
  try {
    return {pattern, {std::make_shared<const Format>(load_format(spec))}};
  } catch (const Error& failure) {
    throw Error(fmt::format("rule '{}': {}", text, failure.what()));
  }
}

bool PlanRule::matches(const TensorInfo& tensor) const {
  return glob_matches(pattern, tensor.name) || glob_matches(pattern, stack_name(tensor));
}

std::vector<Format> PlanSettings::formats() const {
  std::vector<Format> all = candidates;
  for (const PlanRule& rule : rules) {
    if (rule.treatment.format) add_new_format(all, *rule.treatment.format);
  }
  return all;
}

const std::vector<std::string>& plan_runtime_names() {
  static const std::vector<std::string> names = {"all", kBitsandbytes, kLlamaCpp, kCompressedTensors};
  return names;
}

std::string default_runtime(const Catalog& catalog) {
  return catalog.is_gguf ? kLlamaCpp : plan_runtime_names().front();
}

PlanSettings plan_settings(const Catalog& catalog, const std::string& runtime,
                           const std::vector<std::string>& specs) {
  PlanSettings settings{.may_keep = specs.empty(),
                        .obeys_llama_quantize = catalog.is_gguf && runtime == kLlamaCpp};
  for (const std::string& spec : specs.empty() ? runtime_specs(runtime) : specs) {
    if (lower_case(trim(spec)) == kKeepWord) {
      settings.may_keep = true;
    } else {
      add_new_format(settings.candidates, load_format(spec));
    }
  }
  return settings;
}

const PlanRule* PlanSettings::rule_for(const TensorInfo& tensor) const {
  const auto found =
      std::find_if(rules.rbegin(), rules.rend(), [&](const PlanRule& each) { return each.matches(tensor); });
  return found != rules.rend() ? &*found : nullptr;
}

bool PlanSettings::forbids(const Catalog& catalog, std::size_t tensor, const Format& format) const {
  if (runtime) return !runtime->obstacle(tensor, format).empty();
  return obeys_llama_quantize && !llama_quantize_holds(catalog.tensors[tensor], format);
}

PlanSettings runtime_settings(std::shared_ptr<const Runtime> runtime) {
  return {
      .candidates = parse_formats(runtime->planned_specs()), .may_keep = true, .runtime = std::move(runtime)};
}

void apply_runtime(PlanSettings& settings, const std::string& runtime,
                   const std::shared_ptr<const TensorSource>& source, bool has_own_formats) {
  if (runtime == plan_runtime_names().front() || architecture_name(source->catalog()).empty()) return;
  try {
    PlanSettings limited = settings;
    limited.runtime =
        open_runtime(runtime, std::make_shared<const LanguageModel>(load_language_model(source, 1)));
    if (!has_own_formats) limited.candidates = parse_formats(limited.runtime->planned_specs());
    require_loadable(limited, *limited.runtime);
    append(limited.warnings, limited.runtime->warnings());
    settings = std::move(limited);
  } catch (const Error& failure) {
    // The other two names also stand for a set of formats that any model may be planned with.
    if (runtime == kCompressedTensors) throw;
    settings.warnings.emplace_back(
        fmt::format("This plan cannot be exported for {}, and its size is not that of a file: {}.", runtime,
                    failure.what()));
  }
}

}  // namespace quantscope
