// Needs an NVIDIA GPU, and is skipped without one.
#include <cstdio>

#include "tests/support/programs.h"

int main() try {
  constexpr int kSkipped = 77;
  const quantscope::test::Outcome outcome = quantscope::test::run_cli({"selftest", "--backend", "cuda"});
  std::fputs(outcome.output + outcome.errors.toUtf8(), stdout);
  return outcome.errors.contains("is unavailable") ? kSkipped : outcome.exit_code;
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
