#include "engine/training/problems/generated_language.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/checkpoints/synthetic/distributions.h"

namespace quantscope {
namespace {

// Returns the numbers below `count` in a random order.
std::vector<Count> shuffled(Count count, std::size_t stream) {
  const std::vector<double> keys = random_shares({0, stream_for(Draw::problem, stream)}, {0, count});
  std::vector<Count> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Count number) { return keys[number]; });
  return order;
}

}  // namespace

Tokens generated_text() {
  constexpr Count kLetters = 26;
  constexpr Count kWords = 256;
  constexpr Count kLength = 500'000;  // in words
  const std::vector<Count> spellings = shuffled(kLetters * kLetters * kLetters, 0);
  // A word's successors are neighbours in one shuffled ring, so they differ, and every word can be reached.
  const std::vector<Count> starts = shuffled(kWords, 1);
  const std::vector<Count> ring = shuffled(kWords, 2);
  Tokens text;
  Count word = 0;
  for (const double share : random_shares({0, stream_for(Draw::problem, 3)}, {0, kLength})) {
    const Count choice = share < 0.5 ? 0 : share < 0.75 ? 1 : share < 0.875 ? 2 : 3;
    word = ring[(starts[word] + choice) % kWords];
    for (const Count place : {Count{1}, kLetters, kLetters * kLetters})
      text.push_back(static_cast<Token>('a' + spellings[word] / place % kLetters));
    text.push_back(' ');
  }
  return text;
}

}  // namespace quantscope
