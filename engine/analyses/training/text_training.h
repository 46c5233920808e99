// The options of `--problem text`, and the task that they describe.
#pragma once

#include "engine/analyses/context.h"
#include "engine/training/problems/text_problem.h"
#include "engine/training/trainer.h"

namespace quantscope {

// A task, with its defaults and all that a result says about it.
struct TextTraining {
  TextTask task;
  Count parameters = 0;
  Count usual_steps = 0;
  double usual_rate = 0;
  std::string subject;  // such as "gpt2, fine-tuned on book.txt"
  std::string unit;     // of its losses
  std::optional<double> entropy;
  Notices warnings;
  Notices notes;

  // Returns the trainer's schedule. A costly model is scored less often, and its runs take turns.
  [[nodiscard]] Schedule schedule(Count steps, Count seeds, std::optional<Count> record_every) const;
  // Throws unless the runs fit in the memory that is free.
  void require_memory(std::span<const TrainingVariant> variants, const Schedule& schedule,
                      Execution& execution) const;
};

// Returns the defaults of training from scratch or of fine-tuning, with no model and no text.
TextTraining usual_text_training(bool fine_tunes);

OptionField record_field(std::optional<Count>& record_every);

struct TextTrainingOptions {
  std::optional<SourceSpec> model;
  std::optional<std::filesystem::path> text;
  std::optional<std::filesystem::path> tokens;
  std::optional<Count> context;
  std::optional<Count> batch;
  std::optional<Count> windows;
  std::optional<Count> layers;
  std::optional<Count> width;

  OptionFields fields();
  // Returns the spelling of the first option that is set, or an empty string.
  [[nodiscard]] std::string first_given() const;
  // Opens the model and reads the text.
  [[nodiscard]] TextTraining prepare(Context& command) const;
};

}  // namespace quantscope
