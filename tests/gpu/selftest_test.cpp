// Is skipped only where the system offers no NVIDIA GPU. Where it offers one, a build without CUDA fails, and
// so do an old driver and a broken GPU.
#include <QDir>
#include <cstdio>

#include "tests/support/programs.h"

namespace {

// A driver makes a device file for each GPU. Under WSL, Windows lends its driver as a library instead.
bool system_has_gpu() {
  return !QDir("/dev").entryList({"nvidia[0-9]*"}, QDir::System | QDir::Files).isEmpty() ||
         QFile::exists("/usr/lib/wsl/lib/libcuda.so.1");
}

}  // namespace

int main() try {
  constexpr int kSkipped = 77;
  const quantscope::test::Outcome outcome = quantscope::test::run_cli({"selftest", "--backend", "cuda"});
  std::fputs(outcome.output + outcome.errors.toUtf8(), stdout);
  // The system is asked afterwards, because the first use of a GPU may be what makes its device file.
  return outcome.exit_code == 1 && !system_has_gpu() ? kSkipped : outcome.exit_code;
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
