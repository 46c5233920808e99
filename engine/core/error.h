#pragma once

#include <stdexcept>
#include <string>

namespace quantscope {

// Bad input or a failed operation. The message is one line that names the culprit and the cause.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message);
};

// A source has changed since it was opened, and must be opened again before more can be read.
class SourceChanged : public Error {
 public:
  using Error::Error;
};

// Thrown by an engine call that was stopped through its JobControl.
class Cancelled : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

// Returns a one-line message for the user about any exception.
std::string describe(const std::exception& failure);

// Returns the operating system's message for the current errno.
std::string last_system_error();

}  // namespace quantscope
