// Next-token prediction on a text, with a small Llama that starts from a seed or with the user's own model.
#pragma once

#include "engine/training/problems/transformer.h"

namespace quantscope {

// The size of a model that is trained from scratch. Its tokens are bytes, and each head has 32 values.
struct ScratchShape {
  static constexpr Count kHeadSize = 32;

  Count layers = 2;
  Count width = 128;  // a multiple of kHeadSize
};

struct TextTask {
  std::optional<LanguageModel> model;  // for windows of `context`; without one, training starts from scratch
  ScratchShape shape;
  // The last tenth, or at least one window, is held out. There must be at least least_tokens().
  Tokens tokens;
  std::optional<Token> start_token;  // It takes the first place of every window.
  Count context = 64;
  Count batch = 16;     // windows in an update
  Count windows = 128;  // the most held-out windows that are scored

  [[nodiscard]] Count least_tokens() const { return 2 * (context + 1); }
  [[nodiscard]] Count training_tokens() const;
  [[nodiscard]] Count held_out_windows() const;
  [[nodiscard]] LanguageModel model_for(std::uint64_t seed) const;
  // Draws windows at random places of the training text.
  [[nodiscard]] TokenBatch training_batch(std::uint64_t seed, Count update) const;
  // The held-out windows are spread evenly over their text, and do not overlap.
  [[nodiscard]] TokenBatch held_out_batch(Range wanted) const;
};

// A score's `loss` is on the batch of the next update. The task must outlive the problem.
std::unique_ptr<Problem> make_text_problem(const TextTask& task, std::uint64_t seed, Execution& execution);

}  // namespace quantscope
