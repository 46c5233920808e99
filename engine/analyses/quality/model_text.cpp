#include "engine/analyses/quality/model_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/checkpoints/layouts/code_readers.h"
#include "engine/core/text.h"
#include "engine/io/text/plain_text.h"
#include "engine/model/tokenizer/tokenizer.h"
#include "engine/quantize/activation_format.h"

namespace quantscope {
namespace {

constexpr Count kMostTextBytes = 64'000'000;
constexpr Count kLongestContext = 262'144;
constexpr Count kMostWindows = 100'000;

// Returns the first ids of a file that holds one array.
Tokens read_token_ids(const TensorSource& source, Count wanted) {
  const Catalog& catalog = source.catalog();
  StoredTensor ids{catalog.tensors.empty() ? TensorInfo() : catalog.tensors.front(), nullptr,
                   [&source](Range values, void* out) { source.read(0, values, out); }};
  if (catalog.tensors.size() != 1 || (ids.info.elements > 0 && !holds_numbers(ids.info)))
    throw Error(catalog.label + ": a file of tokens must hold one array of whole numbers");
  std::vector<float> numbers(std::min(ids.info.elements, wanted));
  if (!numbers.empty()) float_reader(ids)({0, numbers.size()}, numbers.data());
  Tokens tokens;
  for (const float number : numbers) {
    if (number != std::floor(number) || number < 0 || number >= Tokenizer::kLargestVocabulary)
      throw Error(fmt::format("{}: {} is no token's id", catalog.label, number));
    tokens.push_back(static_cast<Token>(number));
  }
  return tokens;
}

}  // namespace

OptionFields TextOptions::fields() {
  return {
      text_field(text),
      option(tokens, "tokens", "FILE", "Token ids as .npy, in the place of a text")
          .without({"text"})
          .shown_as("Token ids"),
      context_field(context),
      option(windows, "windows", "N", fmt::format("Windows from the start of the text (default {})", windows))
          .within(1, kMostWindows)
          .shown_as("Windows")};
}

std::string TextOptions::name() const {
  return tokens || text ? (tokens ? tokens : text)->filename().string() : "the built-in text";
}

OptionFields CalibrationOptions::fields(const char* help) {
  return {option(text, "calibration", "FILE", help).shown_as("Calibration"),
          option(windows, "calibration-windows", "N", "Windows from the start of that text (default 32)")
              .within(1, kMostWindows)
              .shown_as("Its windows", "Windows from the start of the calibration text")};
}

TextOptions CalibrationOptions::as_text(Count context) const {
  TextOptions options{.context = context, .windows = windows};
  (text->extension() == ".npy" ? options.tokens : options.text) = text;
  return options;
}

OptionFields model_fields(SourceSpec& model) {
  return {
      positional(model, "model", "A model's folder, a GGUF file, hf:OWNER/NAME or sample-lm (the default)")
          .links(kSourceLink)};
}

OptionField context_field(Count& context) {
  return option(context, "context", "N", "Tokens in a window (default 512)")
      .within(4, kLongestContext)
      .shown_as("Context");
}

OptionField text_field(std::optional<std::filesystem::path>& text) {
  return option(text, "text", "FILE",
                "A text in UTF-8 or UTF-16. Default: a built-in text that a language model wrote")
      .shown_as("Text");
}

std::string TextWindows::description() const {
  return fmt::format("{} of {} tokens from {}{}", counted(count(), "window"), with_thousands(context),
                     printable(name), is_built_in ? ", which is model-written" : "");
}

const Tokenizer& ModelText::tokenizer() {
  if (tokenizer_) return *tokenizer_;
  try {
    tokenizer_ = std::make_shared<const Tokenizer>(load_tokenizer(model_));
  } catch (const Error& failure) {
    throw Error(fmt::format("{}; tokenize the text yourself, and give the ids with --tokens FILE.npy",
                            failure.what()));
  }
  context_.protect(tokenizer_->files);
  return *tokenizer_;
}

Tokens ModelText::tokenize(const std::optional<std::filesystem::path>& text) {
  if (!text) return tokenizer().encode(built_in_text());
  context_.protect(Paths{*text});
  const InputFile file(*text);
  if (file.size() > kMostTextBytes)
    file.fail("it is larger than the limit of " + short_bytes(kMostTextBytes));
  return tokenizer().encode(read_plain_text(file, file.size()), context_.control.stop);
}

Tokens ModelText::first_tokens(const std::filesystem::path& text, Count wanted) {
  // The tokens just before a cut could differ from those of the whole text, so more are read than are needed.
  constexpr Count kSpareTokens = 256;
  context_.protect(Paths{text});
  const InputFile file(text);
  for (Count bytes = 6 * (wanted + kSpareTokens);; bytes *= 2) {
    if (std::min(bytes, file.size()) > 4 * kMostTextBytes)
      file.fail("these windows need more of it than the limit of " + short_bytes(4 * kMostTextBytes));
    Tokens tokens = tokenizer().encode(read_plain_text(file, bytes), context_.control.stop);
    if (bytes >= file.size() || tokens.size() >= wanted + kSpareTokens) return tokens;
  }
}

Tokens ModelText::leading_tokens(const TextOptions& options, Count most, Count vocabulary) {
  Tokens tokens =
      options.tokens
          ? read_token_ids(*context_.side_source({std::filesystem::absolute(*options.tokens)}, 0), most)
      : options.text ? first_tokens(*options.text, most)
                     : tokenize(std::nullopt);
  tokens.resize(std::min<Count>(tokens.size(), most));
  if (const auto highest = std::ranges::max_element(tokens);
      highest != tokens.end() && *highest >= vocabulary)
    throw Error(fmt::format("{} has the token {}, but the model's vocabulary ends at {}", options.name(),
                            *highest, vocabulary - 1));
  return tokens;
}

std::optional<Token> ModelText::start_token(const TextOptions& options) {
  return options.tokens || tokenizer().first.empty() ? std::nullopt
                                                     : std::optional(tokenizer().first.front());
}

TextWindows ModelText::windows(const TextOptions& options, Count vocabulary, bool takes_fewer) {
  const std::optional<std::filesystem::path>& file = options.tokens ? options.tokens : options.text;
  const Count wanted = options.windows * options.context;
  TextWindows found{leading_tokens(options, wanted, vocabulary), options.context, options.name(), !file};
  if (found.count() < (takes_fewer ? 1 : options.windows))
    throw Error(fmt::format("{} has {}, which fill {} of {}; {} would need {}, so {}",
                            file ? file->string() : found.name, counted(found.tokens.size(), "token"),
                            counted(found.count(), "window"), options.context,
                            counted(options.windows, "window"), with_thousands(wanted),
                            found.count() > 0 ? "ask for fewer" : "give a longer text or a shorter context"));
  found.tokens.resize(std::min(found.count(), options.windows) * options.context);
  if (const std::optional<Token> start = start_token(options)) {
    for (Count i = 0; i < found.tokens.size(); i += options.context) found.tokens[i] = *start;
  }
  return found;
}

TextWindows ModelText::calibration_windows(const CalibrationOptions& options, const LanguageModel& model,
                                           Notices& warnings) {
  TextWindows found = windows(options.as_text(model.context), model.graph.vocabulary, true);
  if (found.count() < options.windows)
    warnings.emplace_back(
        fmt::format("The calibration text fills only {} of the {} that were asked for. A longer text gives a "
                    "better model.",
                    found.count(), counted(options.windows, "window")));
  return found;
}

std::optional<TextWindows> ModelText::scale_windows(const CalibrationOptions& options,
                                                    const LanguageModel& model,
                                                    const std::vector<Format>& formats, Notices& notes) {
  const bool is_needed = std::ranges::any_of(formats, has_static_scale);
  if (is_needed && options.text) {
    TextWindows found = windows(options.as_text(model.context), model.graph.vocabulary);
    notes.emplace_back("Per-tensor scales within the model are static, from " + found.description() + ".");
    return found;
  }
  if (is_needed)
    notes.emplace_back(
        "With no calibration text, per-tensor scales within the model come from each window itself.");
  if (options.text) context_.protect(Paths{*options.text});
  return std::nullopt;
}

Words ModelText::texts_of(const Tokens& tokens) {
  try {
    return tokenizer().texts_of(tokens);
  } catch (const Error&) {
    Words ids;
    for (const Token token : tokens) ids.push_back(fmt::format("[{}]", token));
    return ids;
  }
}

}  // namespace quantscope
