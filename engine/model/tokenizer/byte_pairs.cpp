#include "engine/model/tokenizer/byte_pairs.h"

#include <fmt/format.h>

#include <algorithm>
#include <queue>

#include "engine/model/tokenizer/text_steps.h"

namespace quantscope {
namespace {

std::uint64_t pair_key(Token left, Token right) {
  return std::uint64_t{left} << 32U | right;
}

}  // namespace

bool BytePairs::add_merge(const std::string& left, const std::string& right, float rank) {
  const std::optional<Token> first = find(left);
  const std::optional<Token> second = first ? find(right) : std::nullopt;
  const std::optional<Token> result = second ? find(left + right) : std::nullopt;
  if (result) merges_.insert_or_assign(pair_key(*first, *second), Merge{rank, *result});
  return result.has_value();
}

std::optional<Token> BytePairs::find(const std::string& piece) const {
  const auto found = pieces_.find(piece);
  return found != pieces_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::array<Token, 3>> BytePairs::ranked_merges() const {
  std::vector<std::pair<std::uint64_t, Merge>> all(merges_.begin(), merges_.end());
  std::ranges::sort(all, {}, [](const auto& each) { return std::pair(each.second.rank, each.first); });
  std::vector<std::array<Token, 3>> ranked(all.size());
  std::ranges::transform(all, ranked.begin(), [](const auto& each) {
    return std::array{static_cast<Token>(each.first >> 32U), static_cast<Token>(each.first),
                      each.second.result};
  });
  return ranked;
}

Tokens BytePairs::characters_of(const std::string& word) const {
  Tokens tokens;
  bool follows_unknown = false;
  for (std::size_t at = 0; at < word.size(); at += character_length(word[at])) {
    const std::string character = word.substr(at, character_length(word[at]));
    const std::size_t before = tokens.size();
    if (const std::optional<Token> whole = find(character)) tokens.push_back(*whole);
    if (tokens.size() == before && falls_back_to_bytes) {
      for (const unsigned char byte : character) {
        if (const std::optional<Token> own = find(fmt::format("<0x{:02X}>", byte))) tokens.push_back(*own);
      }
      if (tokens.size() != before + character.size()) tokens.resize(before);
    }
    const bool is_unknown = tokens.size() == before;
    if (is_unknown && unknown && !(fuses_unknown && follows_unknown)) tokens.push_back(*unknown);
    follows_unknown = is_unknown;
  }
  return tokens;
}

void BytePairs::encode(const std::string& word, Tokens& tokens) const {
  if (const std::optional<Token> whole = ignores_merges ? find(word) : std::nullopt)
    return tokens.push_back(*whole);
  // A word can be a whole text, so the symbols form a linked list, and the pairs wait in a heap.
  Tokens symbols = characters_of(word);
  constexpr Token kMergedAway = UINT32_MAX;
  const auto end = static_cast<std::uint32_t>(symbols.size());
  std::vector<std::uint32_t> next(end);
  std::vector<std::uint32_t> previous(end);
  using Waiting = std::pair<float, std::uint32_t>;  // a rank, and the place of the pair's left symbol
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting;
  const auto merge_at = [&](std::uint32_t left) -> const Merge* {
    if (left >= end || next[left] == end) return nullptr;
    const auto found = merges_.find(pair_key(symbols[left], symbols[next[left]]));
    return found != merges_.end() ? &found->second : nullptr;
  };
  const auto consider = [&](std::uint32_t left) {
    if (const Merge* merge = merge_at(left)) waiting.emplace(merge->rank, left);
  };
  for (std::uint32_t i = 0; i < end; ++i) {
    previous[i] = i == 0 ? end : i - 1;
    next[i] = i + 1;
    consider(i);
  }
  while (!waiting.empty()) {
    const auto [rank, left] = waiting.top();
    waiting.pop();
    const Merge* merge = merge_at(left);
    if (merge == nullptr || merge->rank != rank) continue;  // One of the two has been merged since.
    symbols[left] = merge->result;
    symbols[next[left]] = kMergedAway;
    next[left] = next[next[left]];
    if (next[left] != end) previous[next[left]] = left;
    consider(previous[left]);
    consider(left);
  }
  for (std::uint32_t i = 0; i < end; i = next[i]) tokens.push_back(symbols[i]);
}

}  // namespace quantscope
