// Turns a format, a plan or a mixture into the model that a runtime will load. `evaluate` and `export` both
// go through these functions, so the model that was measured is the model that is written.
#pragma once

#include "engine/analyses/quality/model_text.h"
#include "engine/calibration/methods/method.h"
#include "engine/checkpoints/runtimes/mixtures.h"
#include "engine/checkpoints/runtimes/runtime.h"
#include "engine/core/text.h"

namespace quantscope {

// The member of these two is an optional, or a vector if the option may repeat.
template <class Member>
OptionField method_field(Member& member, const std::string& more = {}) {
  return option(member, "method", "NAME",
                "How codes are chosen: " + join_as_prose(method_names(), "or") +
                    ". Default: gptq with a calibration text, and else nearest" + more)
      .one_of(method_names())
      .shown_as("Method", "How codes and scales are chosen. All but nearest need a calibration text");
}

template <class Member>
OptionField mixture_field(Member& member, const std::string& more = {}) {
  return option(member, "mixture", "NAME",
                "The types that llama-quantize gives under this name, such as Q4_K_M" + more)
      .one_of(mixture_names())
      .shown_as("Mixtures", "The mixtures of types that llama-quantize knows by name");
}

// Throws if the method needs a calibration text and there is none.
Method chosen_method(const std::optional<std::string>& name, const CalibrationOptions& calibration);

// The options of a command that applies one method.
struct MethodOptions {
  std::optional<std::string> name;
  CalibrationOptions calibration;
  Count context = TextOptions().context;

  OptionFields fields();
  [[nodiscard]] Method chosen() const { return chosen_method(name, calibration); }
};

// Returns whether the method changes anything in how this recipe is applied.
bool calibrates(Method method, const Recipe& recipe);

// Gives the format to all that the rules select and that the runtime quantizes. Throws if it could not load
// that.
Recipe runtime_recipe(const Runtime& runtime, const Format& format, const Rules& rules, Notices& notes);

// Returns a mixture's recipe without what the rules keep. `runtime` may be null.
Recipe ruled_mixture(const LanguageModel& model, const Runtime* runtime, const std::string& name,
                     Method method, const Rules& rules);

// A recipe, as far as it has to be applied before the model can be run or written.
struct PreparedModel {
  std::shared_ptr<const LanguageModel> model;  // whose source has the codes that a method has chosen
  Recipe recipe;                               // the whole of it
  Recipe rest;                                 // what is still to be rounded to the nearest code
  Notices warnings;
};

// `runtime` may be null. `tokens` are those of the calibration text.
PreparedModel prepare_model(const std::shared_ptr<const LanguageModel>& model, Recipe recipe,
                            const Runtime* runtime, Method method, std::span<const Token> tokens,
                            Execution& execution);

}  // namespace quantscope
