#include "engine/analyses/training/text_training.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/quality/model_text.h"
#include "engine/backends/cpu/cpu_backend.h"
#include "engine/core/machine.h"
#include "engine/core/text.h"
#include "engine/io/text/plain_text.h"
#include "engine/training/problems/generated_language.h"
#include "engine/training/training_log.h"

namespace quantscope {
namespace {

constexpr Count kMostTrainingBytes = 16'000'000;
constexpr Count kMostTrainingTokens = 1'000'000;
// A model with more parameters keeps all threads busy alone, and its memory is worth sharing.
constexpr Count kLargeModel = 10'000'000;

TextTraining from_scratch(const TextTrainingOptions& options, Context& command) {
  if (options.tokens)
    throw UsageError("--tokens needs a model; from scratch, the tokens are the bytes of --text");
  TextTraining training = usual_text_training(false);
  TextTask& task = training.task;
  task.shape = {options.layers.value_or(task.shape.layers), options.width.value_or(task.shape.width)};
  if (task.shape.width % ScratchShape::kHeadSize != 0)
    throw UsageError(
        fmt::format("the width must be a multiple of {}, not {}", ScratchShape::kHeadSize, task.shape.width));
  task.context = options.context.value_or(task.context);
  training.subject = fmt::format("A new Llama with {} of width {}, on ", counted(task.shape.layers, "layer"),
                                 task.shape.width);
  if (!options.text) {
    task.tokens = generated_text();
    training.subject += "a generated language";
    training.entropy = kGeneratedEntropy;
    training.notes.emplace_back(NoticeKind::synthetic, "The text is generated.");
    return training;
  }
  command.protect(Paths{*options.text});
  const InputFile file(*options.text);
  for (const char byte : read_plain_text(file, kMostTrainingBytes))
    task.tokens.push_back(static_cast<unsigned char>(byte));
  if (file.size() > kMostTrainingBytes)
    training.notes.emplace_back("Only the first " + short_bytes(kMostTrainingBytes) +
                                " of the text are used.");
  training.subject += "the bytes of " + printable(options.text->filename().string());
  return training;
}

TextTraining fine_tuning(const TextTrainingOptions& options, Context& command) {
  if (options.layers || options.width)
    throw UsageError("--layers and --width size a new model, so they do not go with a model of your own");
  const auto source = command.source(*options.model, 0);
  const TextOptions text{options.text, options.tokens};
  TextTraining training = usual_text_training(true);
  TextTask& task = training.task;
  task.context = options.context.value_or(task.context);
  task.model = load_language_model(source, task.context);
  ModelText reader(source->catalog(), command);
  task.tokens = reader.leading_tokens(text, kMostTrainingTokens, task.model->graph.vocabulary);
  task.start_token = reader.start_token(text);
  training.subject = fmt::format("{}, fine-tuned on {}", title_of(source->catalog()), printable(text.name()));
  training.warnings = task.model->warnings;
  training.notes = with_origin(source->catalog(), {});
  if (!options.text && !options.tokens)
    training.notes.emplace_back("The built-in text is short and model-written.");
  if (task.tokens.size() == kMostTrainingTokens)
    training.notes.emplace_back("Only the first " + with_thousands(kMostTrainingTokens) +
                                " tokens of the text are used.");
  return training;
}

}  // namespace

TextTraining usual_text_training(bool fine_tunes) {
  if (!fine_tunes) return {.usual_steps = 600, .usual_rate = 0.003, .unit = "nats a byte"};
  const TextOptions text;
  return {.task = {.context = text.context, .batch = 2, .windows = text.windows},
          .usual_steps = 20,
          .usual_rate = 5e-5,
          .unit = "nats a token"};
}

OptionField record_field(std::optional<Count>& record_every) {
  return option(record_every, "record-every", "N",
                "Updates between two rows. Default: up to 70 rows, and fewer for a large model")
      .within(1, kMostTrainingSteps);
}

OptionFields TextTrainingOptions::fields() {
  return {
      positional(model, "model",
                 "A language model to fine-tune on the text. Without one, a small Llama starts from scratch")
          .links(kSourceLink),
      option(text, "text", "FILE",
             "A text to train on; its last tenth is held out. Default: a generated language, or for a model "
             "the built-in text")
          .shown_as("Text"),
      option(tokens, "tokens", "FILE", "For a model, token ids as .npy in the place of a text")
          .without({"text"}),
      option(context, "context", "N", "Tokens in a window (default 64, or 512 for a model)")
          .within(4, 262'144)
          .shown_as("Context"),
      option(batch, "batch", "N", "Windows in an update (default 16, or 2 for a model)")
          .within(1, 100'000)
          .shown_as("Batch"),
      option(windows, "windows", "N", "The most held-out windows to score (default 128, or 8 for a model)")
          .within(1, 100'000)
          .shown_as("Held out", "The most held-out windows to score"),
      option(layers, "layers", "N", "Of the small Llama (default 2)").within(1, 128).shown_as("Layers"),
      option(width, "width", "N", "Of the small Llama, a multiple of 32 (default 128)")
          .within(32, 16'384)
          .shown_as("Width")};
}

std::string TextTrainingOptions::first_given() const {
  TextTrainingOptions copy = *this;
  for (const OptionField& field : copy.fields()) {
    if (!field.text().empty()) return field.spelling();
  }
  return {};
}

TextTraining TextTrainingOptions::prepare(Context& command) const {
  TextTraining training = model ? fine_tuning(*this, command) : from_scratch(*this, command);
  TextTask& task = training.task;
  task.batch = batch.value_or(task.batch);
  task.windows = windows.value_or(task.windows);
  if (task.tokens.size() < task.least_tokens())
    throw Error(
        fmt::format("{} has {}, but a window of {} to train on and one to hold out need {}; give a longer "
                    "text or a shorter context",
                    text || tokens || model ? TextOptions{text, tokens}.name() : "the generated text",
                    counted(task.tokens.size(), model ? "token" : "byte"), task.context,
                    with_thousands(task.least_tokens())));
  Execution execution(cpu_backend(), 1);
  training.parameters = Transformer(task.model_for(0), execution).parameter_count();
  training.notes.emplace_back(
      fmt::format("{} parameters learn from batches of {}×{} tokens. The held-out loss is on {} from the end "
                  "of the text, which is never trained on.",
                  short_count(training.parameters), task.batch, task.context,
                  counted(task.held_out_windows(), "window")));
  return training;
}

Schedule TextTraining::schedule(Count steps, Count seeds, std::optional<Count> record_every) const {
  const bool is_large = parameters > kLargeModel;
  // An update costs about three forward passes, and a record two on each window that it scores.
  const Count affordable = steps * 3 * task.batch / (4 * (task.batch + task.held_out_windows()));
  if (is_large && !record_every) record_every = round_interval(steps, std::clamp<Count>(affordable, 2, 70));
  return {.steps = steps, .seeds = seeds, .record_every = record_every, .shares_problem = is_large};
}

void TextTraining::require_memory(std::span<const TrainingVariant> variants, const Schedule& schedule,
                                  Execution& execution) const {
  const Transformer transformer(task.model_for(0), execution);
  double quantized = 0;
  double input_values = 0;
  for (const QuantizedTensor& tensor : transformer.layer_matrices()) {
    quantized += static_cast<double>(tensor.size());
    input_values += static_cast<double>(tensor.columns) * static_cast<double>(task.batch * task.context);
  }
  const double array = sizeof(float) * static_cast<double>(parameters);
  // A problem has gradients and activations, and its runs share two rounded copies of the matrices.
  const double problem = array + static_cast<double>(transformer.working_bytes(task.batch * task.context)) +
                         2 * sizeof(float) * quantized;
  double bytes =
      problem * static_cast<double>(schedule.shares_problem || schedule.baseline ? 1 : variants.size()) +
      (schedule.baseline ? array : 0);
  for (const TrainingVariant& variant : variants) {
    bytes += array + static_cast<double>(state_size(variant.optimizer, parameters).total());
    bytes += variant.weights ? Oscillations::kBytesPerWeight * quantized : 0;
    bytes += variant.inputs ? sizeof(float) * input_values : 0;
  }
  bytes *= static_cast<double>(schedule.seeds);
  if (const Count free = available_memory(); bytes > static_cast<double>(free))
    throw Error(
        fmt::format("{} of {} parameters would need about {} of memory, and {} is free; ask for fewer runs "
                    "or seeds, or a smaller model, batch or context",
                    counted(variants.size() * schedule.seeds, "run"), short_count(parameters),
                    short_bytes(static_cast<Count>(std::min(bytes, 1e19))), short_bytes(free)));
}

}  // namespace quantscope
