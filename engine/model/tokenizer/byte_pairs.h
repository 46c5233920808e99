// Byte-pair encoding, which starts from a word's characters and merges neighbours, the best-ranked pair
// first.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>

#include "engine/model/tokenizer/token.h"

namespace quantscope {

class BytePairs {
 public:
  // What becomes of a character that is no piece. It is left out if none of these applies.
  bool falls_back_to_bytes = false;  // It becomes pieces such as <0xE2>.
  std::optional<Token> unknown;
  bool fuses_unknown = false;  // Several in a row become one unknown token.
  // With this, a word that is a piece becomes that piece, whatever the merges would give.
  bool ignores_merges = false;

  void add_piece(const std::string& piece, Token token) { pieces_.insert_or_assign(piece, token); }
  // A lower rank is merged sooner. Returns false unless both sides and their concatenation are pieces.
  bool add_merge(const std::string& left, const std::string& right, float rank);

  [[nodiscard]] std::optional<Token> find(const std::string& piece) const;
  // Returns the left token, the right token and the result of each merge, the best-ranked first.
  [[nodiscard]] std::vector<std::array<Token, 3>> ranked_merges() const;
  // Appends the word's tokens.
  void encode(const std::string& word, Tokens& tokens) const;

 private:
  struct Merge {
    float rank;
    Token result;
  };

  [[nodiscard]] Tokens characters_of(const std::string& word) const;

  std::unordered_map<std::string, Token> pieces_;
  std::unordered_map<std::uint64_t, Merge> merges_;  // by both tokens
};

}  // namespace quantscope
