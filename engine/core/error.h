#pragma once

#include <stdexcept>
#include <string>

namespace quantscope {

// Bad input or a failed operation. The message is one line that names the culprit and the cause.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message);
};

// Nothing more can be read from a source until it is opened again.
class SourceChanged : public Error {
 public:
  using Error::Error;
};

class Cancelled : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

// What to tell the user about any exception.
std::string describe(const std::exception& failure);

// The operating system's words for the current errno.
std::string last_system_error();

}  // namespace quantscope
