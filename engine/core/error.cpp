#include "engine/core/error.h"

#include <cerrno>
#include <new>
#include <system_error>

#include "engine/core/text.h"

namespace quantscope {

Error::Error(const std::string& message) : std::runtime_error(printable(message)) {}

std::string describe(const std::exception& failure) {
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) return "out of memory";
  return printable(failure.what());
}

std::string last_system_error() {
  return std::generic_category().message(errno);
}

}  // namespace quantscope
