// Preloaded into a program, it kills it once a file has been written and before that is in place.
#include <csignal>

extern "C" int fsync(int /*descriptor*/) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  return std::raise(SIGKILL);
}
