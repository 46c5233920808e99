// Runs a model and its variants over windows of tokens, a layer at a time. Memory follows the width of the
// model, and not its depth or the length of the text.
#pragma once

#include <set>

#include "engine/model/run_layer.h"
#include "engine/model/token_scores.h"

namespace quantscope {

using WeightGroup = std::set<WeightId>;

// One way of running a model. A list of variants begins with the original.
struct ModelVariant {
  std::shared_ptr<const LanguageModel> model;
  Recipe recipe;
  Hook hook;
  // Each group is run too, as the original with only these weights and their sites taken from this variant.
  // Those weights must have the original's shapes.
  std::vector<WeightGroup> groups;
};

// Returns the matrix whose input a site is, or which gives its keys or values.
WeightId weight_behind(const LanguageModel& model, const Site& site);

// Returns the number of tokens that all variants have.
Count shared_vocabulary(const std::vector<ModelVariant>& variants);

// Returns about the most memory of a backend that running the model takes.
Count most_run_bytes(const LanguageModel& model);

struct VariantScores {
  TokenScores whole;
  std::vector<TokenScores> groups;
};

// `tokens` holds whole windows of the models' context, and only ids that all of them have.
std::vector<VariantScores> score_variants(const std::vector<ModelVariant>& variants,
                                          std::span<const Token> tokens, Execution& execution);

// Returns how many multiplications that takes. A run counts its progress in these, and its caller expects
// them.
double scoring_multiplications(const std::vector<ModelVariant>& variants, Count tokens);

// Runs the model only for its hook, which sees the input of the output layer too. No logits are formed.
void observe_model(const ModelVariant& variant, std::span<const Token> tokens, Execution& execution);
double observing_multiplications(const LanguageModel& model, Count tokens);

}  // namespace quantscope
