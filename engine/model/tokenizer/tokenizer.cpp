#include "engine/model/tokenizer/tokenizer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/text/plain_text.h"

namespace quantscope {
namespace {

// Unicode's white space, as UTF-8.
constexpr auto kWhiteSpace = std::to_array<std::string_view>(
    {" ",      "\t",     "\n",     "\v",     "\f",     "\r",     "\u0085", "\u00A0", "\u1680",
     "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006", "\u2007", "\u2008",
     "\u2009", "\u200A", "\u2028", "\u2029", "\u202F", "\u205F", "\u3000"});

std::string_view without_white_space(std::string_view text, bool at_start) {
  const auto is_at_edge = [&](std::string_view space) {
    return at_start ? text.starts_with(space) : text.ends_with(space);
  };
  for (const auto* space = kWhiteSpace.begin();
       (space = std::ranges::find_if(kWhiteSpace, is_at_edge)) != kWhiteSpace.end();)
    at_start ? text.remove_prefix(space->size()) : text.remove_suffix(space->size());
  return text;
}

class AddedTokenFinder {
 public:
  void add(const std::string& text, const AddedToken& token) {
    if (text.empty()) return;
    tokens_[text] = &token;
    lengths_[static_cast<unsigned char>(text[0])].insert(text.size());
  }

  // Appends the added tokens, of which the leftmost and then the longest wins. `encode` gets each text
  // between them, and whether that begins the whole.
  void split(std::string_view text, Tokens& tokens,
             const std::function<void(std::string_view, bool)>& encode) const {
    const char* start = text.data();
    const auto encode_any = [&](std::string_view part) {
      if (!part.empty()) encode(part, part.data() == start);
    };
    for (std::size_t at = 0; at < text.size();) {
      const auto [token, length] = token_at(text.substr(at));
      if (token == nullptr) {
        ++at;
        continue;
      }
      encode_any(token->strips_left ? without_white_space(text.substr(0, at), false) : text.substr(0, at));
      tokens.push_back(token->token);
      text.remove_prefix(std::exchange(at, 0) + length);
      if (token->strips_right) text = without_white_space(text, true);
    }
    encode_any(text);
  }

 private:
  [[nodiscard]] std::pair<const AddedToken*, std::size_t> token_at(std::string_view rest) const {
    for (const std::size_t length : lengths_[static_cast<unsigned char>(rest[0])]) {
      if (const auto found = tokens_.find(rest.substr(0, length)); found != tokens_.end())
        return {found->second, found->first.size()};
    }
    return {};
  }

  std::map<std::string, const AddedToken*, std::less<>> tokens_;
  std::array<std::set<std::size_t, std::greater<>>, 256> lengths_;  // by the first byte
};

std::string bytes_of_piece(const std::string& piece, bool is_byte_level) {
  if (is_byte_level) return characters_as_bytes(piece).value_or(piece);
  if (unsigned char byte = 0; piece.size() == 6 && piece.starts_with("<0x") &&
                              std::from_chars(&piece[3], &piece[5], byte, 16).ptr == &piece[5])
    return {static_cast<char>(byte)};
  return replace_all(piece, kSpaceMark, " ");
}

Tokenizer byte_tokenizer() {
  Tokenizer tokenizer{.splitters = {byte_level_splitter(false)}, .is_byte_level = true};
  for (Token byte = 0; byte < 256; ++byte)
    tokenizer.pairs.add_piece(
        tokenizer.pieces.emplace_back(bytes_as_characters(std::string(1, static_cast<char>(byte)))), byte);
  return tokenizer;
}

}  // namespace

std::string Tokenizer::normalized(std::string text) const {
  for (const Normalizer& normalize : normalizers) text = normalize(std::move(text));
  return text;
}

std::vector<std::string> Tokenizer::words_of(std::string_view text, bool is_first) const {
  std::vector<std::string> words = {std::string(text)};
  for (const Splitter& split : splitters) {
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < words.size(); ++i) split(std::move(words[i]), is_first && i == 0, parts);
    words = std::move(parts);
  }
  return words;
}

Tokens Tokenizer::encode(std::string_view text, const std::stop_token& stop) const {
  AddedTokenFinder before;
  AddedTokenFinder after;
  for (const AddedToken& token : added)
    token.is_normalized ? after.add(normalized(token.text), token) : before.add(token.text, token);

  Tokens tokens = first;
  const auto encode_words = [&](std::string_view part, bool is_first) {
    for (const std::string& word : words_of(part, is_first)) {
      if (stop.stop_requested()) throw Cancelled();
      pairs.encode(word, tokens);
    }
  };
  before.split(text, tokens, [&](std::string_view part, bool begins_text) {
    after.split(normalized(std::string(part)), tokens, [&](std::string_view inner, bool begins_part) {
      encode_words(inner, begins_text && begins_part);
    });
  });
  tokens.insert(tokens.end(), last.begin(), last.end());
  return tokens;
}

std::vector<std::string> Tokenizer::texts_of(std::span<const Token> tokens) const {
  std::vector<std::string> texts;
  texts.reserve(tokens.size());
  std::string waiting;
  for (const Token token : tokens) {
    if (token < pieces.size()) waiting += bytes_of_piece(pieces[token], is_byte_level);
    std::string& text = texts.emplace_back();
    while (!waiting.empty()) {
      const std::size_t valid = valid_utf8_length(waiting);
      if (valid == 0 && waiting.size() < std::min<std::size_t>(character_length(waiting[0]), 4)) break;
      text += valid > 0 ? waiting.substr(0, valid) : "\uFFFD";
      waiting.erase(0, std::max<std::size_t>(valid, 1));
    }
  }
  return texts;
}

Tokenizer load_tokenizer(const Catalog& model) {
  if (model.synthetic && !model.settings.empty()) return byte_tokenizer();
  if (model.is_gguf) return read_gguf_tokenizer(std::make_shared<const InputFile>(model.files.front()));
  const std::filesystem::path path = model.folder / "tokenizer.json";
  std::error_code ignored;
  if (model.folder.empty() || !std::filesystem::exists(path, ignored))
    throw Error(model.label + " has no tokenizer.json");
  return read_json_tokenizer(InputFile(path));
}

}  // namespace quantscope
