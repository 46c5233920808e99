#include "tests/support/checks.h"

#include "engine/core/error.h"

namespace quantscope::test {

QString error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& failure) {
    return failure.what();
  }
  return "no error";
}

}  // namespace quantscope::test
