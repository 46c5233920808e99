#include "engine/analyses/plan/plan_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/checkpoints/load_format.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"

namespace quantscope {
namespace {

constexpr const char* kLlamaRuntime = "llama.cpp";

std::vector<std::string> runtime_specs(const std::string& runtime) {
  if (runtime == "all") return surveyed_format_specs();
  if (runtime == "bitsandbytes") return {"nf4:scale=dq", "nf4", "fp4", "int8:block=row", "bf16", "f16"};
  if (runtime != kLlamaRuntime)
    throw Error(
        fmt::format("unknown runtime '{}'; the runtimes are {}", runtime, join_as_prose(runtime_names())));
  std::vector<std::string> specs = {"f16"};
  for (const std::string& spec : surveyed_format_specs()) {
    if (parse_format(spec).is_gguf()) specs.push_back(spec);
  }
  return specs;
}

void add_new_format(std::vector<Format>& formats, const Format& format) {
  if (std::ranges::count(formats, format.canonical, &Format::canonical) == 0) formats.push_back(format);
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

const std::vector<std::string>& runtime_names() {
  static const std::vector<std::string> names = {"all", "bitsandbytes", kLlamaRuntime};
  return names;
}

std::string default_runtime(const Catalog& catalog) {
  return catalog.is_gguf ? kLlamaRuntime : runtime_names().front();
}

PlanSettings plan_settings(const Catalog& catalog, const std::string& runtime,
                           const std::vector<std::string>& specs) {
  PlanSettings settings{.may_keep = specs.empty(),
                        .obeys_llama_quantize = catalog.is_gguf && runtime == kLlamaRuntime};
  for (const std::string& spec : specs.empty() ? runtime_specs(runtime) : specs) {
    if (lower_case(trim(spec)) == kKeepWord) {
      settings.may_keep = true;
    } else {
      add_new_format(settings.candidates, load_format(spec));
    }
  }
  return settings;
}

}  // namespace quantscope
