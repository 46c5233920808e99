// The text on which a model is run: the options that choose it, and its tokens.
#pragma once

#include "engine/analyses/context.h"
#include "engine/model/language_model.h"
#include "engine/model/tokenizer/token.h"

namespace quantscope {

struct Tokenizer;

// A text that a language model wrote for this project. It never changes, so that figures stay comparable.
std::string_view built_in_text();

struct TextOptions {
  std::optional<std::filesystem::path> text;
  std::optional<std::filesystem::path> tokens;
  Count context = 512;
  Count windows = 8;

  OptionFields fields();
  // Returns the file's name, or "the built-in text".
  [[nodiscard]] std::string name() const;
};

// A second text, from which scales or importance are taken.
struct CalibrationOptions {
  static constexpr Count kUsualWindows = 32;

  std::optional<std::filesystem::path> text;  // A name that ends in .npy holds token ids.
  Count windows = kUsualWindows;

  OptionFields fields(const char* help);
  // There must be a text.
  [[nodiscard]] TextOptions as_text(Count context) const;
};

OptionFields model_fields(SourceSpec& model);
OptionField context_field(Count& context);
OptionField text_field(std::optional<std::filesystem::path>& text);

struct TextWindows {
  Tokens tokens;  // of one window after another
  Count context = 0;
  std::string name;  // of the file, or "the built-in text"
  bool is_built_in = false;

  [[nodiscard]] Count count() const { return tokens.size() / context; }
  // Returns a phrase such as "8 windows of 512 tokens from book.txt".
  [[nodiscard]] std::string description() const;
};

// Loads the model's tokenizer when it is first needed, and tells the context of every file that it reads.
class ModelText {
 public:
  ModelText(const Catalog& model, Context& context) : model_(model), context_(context) {}

  // Returns all tokens of a file, or of the built-in text.
  Tokens tokenize(const std::optional<std::filesystem::path>& text);
  // Returns the first `most` tokens of the text or of the token ids, or all if there are fewer.
  Tokens leading_tokens(const TextOptions& options, Count most, Count vocabulary);
  // Returns the token that the tokenizer puts before a text, if there is one and the text is not given as
  // ids.
  std::optional<Token> start_token(const TextOptions& options);
  // Cuts the start of the text into windows. Throws if it has too few, unless `takes_fewer` is set and it has
  // one.
  TextWindows windows(const TextOptions& options, Count vocabulary, bool takes_fewer = false);
  // There must be a calibration text. If it has fewer windows than are asked for, this adds a warning.
  TextWindows calibration_windows(const CalibrationOptions& options, const LanguageModel& model,
                                  Notices& warnings);
  // Returns the text from which these formats of activations take their static scales, if they have any and
  // there is such a text. It adds a note that says where those scales come from.
  std::optional<TextWindows> scale_windows(const CalibrationOptions& options, const LanguageModel& model,
                                           const std::vector<Format>& formats, Notices& notes);
  // Without a tokenizer that we can read, these are the ids in brackets.
  Words texts_of(const Tokens& tokens);

 private:
  const Tokenizer& tokenizer();
  Tokens first_tokens(const std::filesystem::path& text, Count wanted);

  const Catalog& model_;
  Context& context_;
  std::shared_ptr<const Tokenizer> tokenizer_;
};

}  // namespace quantscope
