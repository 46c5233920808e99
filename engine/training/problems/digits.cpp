#include "engine/training/problems/digits.h"

#include "engine/core/text.h"

namespace quantscope {

std::string_view digits_csv();  // the build embeds resources/data/digits.csv

void DigitImages::add(const DigitImages& from, Count image) {
  const auto first = from.pixels.begin() + static_cast<std::ptrdiff_t>(image * kPixels);
  pixels.insert(pixels.end(), first, first + kPixels);
  labels.push_back(from.labels[image]);
}

const Digits& digits() {
  static const Digits parsed = [] {
    Digits all;
    for (const std::string& line : split(trim(digits_csv()), '\n')) {
      DigitImages& part = (all.training.size() + all.test.size()) % 5 == 0 ? all.test : all.training;
      const std::vector<std::string> fields = split(trim(line), ',');
      for (Count i = 0; i < DigitImages::kPixels; ++i)
        part.pixels.push_back(static_cast<float>(parse_count(fields.at(i)).value()) / 16);
      part.labels.push_back(static_cast<int>(parse_count(fields.back()).value()));
    }
    return all;
  }();
  return parsed;
}

}  // namespace quantscope
