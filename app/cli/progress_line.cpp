#include "app/cli/progress_line.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <memory>

namespace quantscope::cli {
namespace {

class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (drawn_ != started_) std::fputs("\r\x1b[K", stderr);
  }

  void show(double share) {
    const Clock::time_point now = Clock::now();
    if (now - drawn_ < std::chrono::milliseconds(200) || share <= 0) return;
    drawn_ = now;
    const double left = std::chrono::duration<double>(now - started_).count() * (1 - share) / share;
    std::fputs(fmt::format("\r\x1b[K{:3.0f} %, {:.0f} s left", share * 100, left).c_str(), stderr);
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_ = started_;
};

}  // namespace

std::function<void(double)> terminal_progress() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [line = std::make_shared<ProgressLine>()](double share) { line->show(share); };
}

}  // namespace quantscope::cli
