// Turns a text into a model's tokens, as Hugging Face's `tokenizers` does.
#pragma once

#include <filesystem>
#include <span>
#include <stop_token>

#include "engine/core/tensor_source.h"
#include "engine/io/stored_tensor.h"
#include "engine/model/tokenizer/byte_pairs.h"
#include "engine/model/tokenizer/text_steps.h"

namespace quantscope {

// A token that is found in the text as a whole, before the rest is split.
struct AddedToken {
  std::string text;
  Token token;
  bool is_normalized = false;  // It is sought after the text has been normalized.
  bool strips_left = false;    // It takes in the white space on that side.
  bool strips_right = false;
  bool is_special = false;  // It steers the model, and is no part of a text.
};

struct Tokenizer {
  static constexpr Count kLargestVocabulary = 2'000'000;

  std::vector<std::string> pieces;  // by token
  std::vector<AddedToken> added;
  std::vector<Normalizer> normalizers;
  std::vector<Splitter> splitters;
  BytePairs pairs;
  Tokens first;  // These begin and end every text.
  Tokens last;
  bool is_byte_level = false;
  std::vector<std::filesystem::path> files;

  // The text must be valid UTF-8.
  [[nodiscard]] Tokens encode(std::string_view text, const std::stop_token& stop = {}) const;
  // These are its first steps. The second takes a normalized text, and whether that begins the whole.
  [[nodiscard]] std::string normalized(std::string text) const;
  [[nodiscard]] std::vector<std::string> words_of(std::string_view text, bool is_first) const;
  // Returns the text of each token. A character that is spread over several tokens goes to the last of them.
  [[nodiscard]] std::vector<std::string> texts_of(std::span<const Token> tokens) const;
};

// Reads the tokenizer.json beside a model, or a GGUF file's vocabulary. A generated model's tokens are bytes.
// Throws if there is no tokenizer, or if it is not of a kind that we run.
Tokenizer load_tokenizer(const Catalog& model);

// The two readers behind it.
Tokenizer read_json_tokenizer(const InputFile& file);
Tokenizer read_gguf_tokenizer(const SharedFile& file);

// Returns the name of the pre-tokenizer with which llama.cpp splits a text as this byte-level tokenizer does.
std::optional<std::string> gguf_pre_tokenizer(const Tokenizer& tokenizer);

}  // namespace quantscope
