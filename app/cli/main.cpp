#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "app/cli/output.h"
#include "app/cli/parser.h"
#include "engine/core/error.h"
#include "engine/core/machine.h"
#include "engine/core/text.h"

namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr int kInterrupted = 130;

// A signal asks the work to stop, so that it unwinds and removes any half-written file.
std::stop_token stop_on_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const std::stop_source source;
  std::thread([signals, source] {
    int received = 0;
    sigwait(&signals, &received);
    source.request_stop();
    // If the program is still running after this pause, it is probably blocked, for example on a full pipe.
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    _exit(kInterrupted);
  }).detach();
  return source.get_token();
}

int report(const std::string& message, int code) {
  std::fputs(fmt::format("quantscope-cli: {}\n", message).c_str(), stderr);
  return code;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace quantscope;
  using namespace quantscope::cli;
  try {
    prepare_process();
    const std::stop_token interrupt = stop_on_signals();
    if (const std::optional<Invocation> invocation = parse_command_line(argc, argv))
      run_and_print(*invocation, interrupt);
    return 0;
  } catch (const Cancelled& stopped) {
    return report(stopped.what(), kInterrupted);
  } catch (const UsageError& failure) {
    return report(describe(failure) + " (see --help)", kBadUsage);
  } catch (const std::exception& failure) {
    return report(describe(failure), kFailure);
  }
}
