// Which backend runs what.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "engine/compute/backend.h"
#include "engine/formats/format.h"

namespace quantscope {

// The values that --backend takes, `auto` first.
const std::vector<std::string>& backend_names();

// So many values in host memory or a file, each to be measured under these formats.
struct Work {
  Count values = 0;
  std::vector<Format> formats;
};

struct BackendChoice {
  const Backend* backend;
  std::string note;  // why it is the processor where the card was wanted
};

// The card is opened, and checked against the reference, when it is first wanted.
class Backends {
 public:
  using CardOpener = std::function<std::unique_ptr<Backend>()>;
  // The seconds that a value takes under all of the formats.
  using Stopwatch = std::function<double(const Backend&, const std::vector<Format>&, int threads)>;

  Backends(CardOpener open_card, Stopwatch stopwatch)
      : open_card_(std::move(open_card)), stopwatch_(std::move(stopwatch)) {}

  // Throws, with the cause, when the name is unknown or names a card that cannot be used.
  BackendChoice choose(std::string_view name, const Work& work = {}, int threads = 0);

  struct CardState {
    const Backend* usable = nullptr;
    std::string problem;  // why there is none
  };
  CardState card_state();
  const Backend* card() { return card_state().usable; }

 private:
  BackendChoice choose_faster(const Work& work, int threads);

  CardOpener open_card_;
  Stopwatch stopwatch_;
  std::mutex mutex_;
  std::unique_ptr<Backend> card_;
  std::string problem_;
  // By the number of values. A close race run again might flip, and results are cached by backend.
  std::map<Count, bool> card_won_;
};

// Those of this machine.
Backends& backends();

// Times a short analysis of values in host memory, transfers included.
double seconds_per_value(const Backend& backend, const std::vector<Format>& formats, int threads);

}  // namespace quantscope
