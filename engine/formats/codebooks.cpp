#include "engine/formats/codebooks.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/math/codes.h"

namespace quantscope {
namespace {

[[noreturn]] void fail_as_codebook(const std::string& cause) {
  throw Error(fmt::format(
      "{}; a codebook has 2 to {} different finite numbers, as in levels=-1,-0.3,0,0.3,1 or file=PATH", cause,
      math::kCodebookSize));
}

// True for text such as `-0,5 0 0,5`, whose commas could be either decimal marks or separators.
bool may_have_decimal_commas(const std::string& text) {
  if (text.find(',') == std::string::npos) return false;
  const std::vector<std::string> words = split(trim(text), ' ');
  return words.size() > 1 && text.find('.') == std::string::npos &&
         std::ranges::none_of(words, [](const std::string& word) {
           return word.starts_with(',') || word.ends_with(',') || std::ranges::count(word, ',') > 1;
         });
}

}  // namespace

math::Codebook make_codebook(const std::vector<float>& levels) {
  math::Codebook codebook{.size = static_cast<int>(levels.size())};
  std::vector<int> order(levels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int code) { return std::pair(levels[code], code); });
  for (std::size_t i = 0; i < math::kCodebookSize; ++i) {
    const std::size_t used = std::min(i, levels.size() - 1);
    codebook.levels[i] = levels[used];
    codebook.codes[i] = order[used];
    codebook.midpoints[i] = i + 1 < levels.size() ? (levels[order[i]] + levels[order[i + 1]]) / 2 : INFINITY;
  }
  codebook.zero_code = codebook.codes[math::codebook_rank(0, codebook)];
  return codebook;
}

std::vector<float> normalised_levels(std::vector<double> numbers) {
  if (numbers.empty()) fail_as_codebook("the codebook is empty");
  double largest = 0;
  for (const double number : numbers) {
    if (!std::isfinite(number)) fail_as_codebook(fmt::format("the level {} is not finite", number));
    largest = std::max(largest, std::abs(number));
  }
  std::ranges::sort(numbers);
  std::vector<float> levels;
  for (const double number : numbers) {
    const float level = static_cast<float>(largest > 0 ? number / largest : 0) + 0.0F;
    if (levels.empty() || level != levels.back()) levels.push_back(level);
  }
  if (levels.size() < 2 || levels.size() > math::kCodebookSize)
    fail_as_codebook("the codebook has " + counted(levels.size(), "different level"));
  return levels;
}

std::vector<float> parse_levels(std::string_view typed) {
  std::string text(typed);
  for (const auto& [from, to] : {std::pair<std::string_view, std::string_view>("−", "-"), {"\u00A0", " "}}) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos;)
      text.replace(at, from.size(), to);
  }
  std::ranges::replace_if(
      text, [](char mark) { return std::string_view("[]()\t\r\n").find(mark) != std::string_view::npos; },
      ' ');
  const bool has_semicolons = text.find(';') != std::string::npos;
  if (!has_semicolons && may_have_decimal_commas(text))
    fail_as_codebook("these commas may be decimal marks; part such numbers with semicolons");
  std::ranges::replace(text, ',', has_semicolons ? '.' : ' ');
  std::ranges::replace(text, ';', ' ');
  std::vector<double> numbers;
  for (const std::string& word : split(text, ' ')) {
    if (word.empty()) continue;
    const std::optional<double> number = parse_finite(word.substr(word.starts_with('+') ? 1 : 0));
    if (!number) fail_as_codebook(fmt::format("the level '{}' is not a finite number", word));
    numbers.push_back(*number);
  }
  return normalised_levels(std::move(numbers));
}

}  // namespace quantscope
