// A command as data. Only the parser knows the argument library, which is slow to compile.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/core/count.h"
#include "engine/core/notice.h"
#include "engine/workspace/saved_workspace.h"

namespace quantscope::cli {

// Exit code 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Parameter {
  enum class Kind : std::uint8_t { flag, value, repeated };

  std::string name;  // --option, or SOURCE for a positional one
  Kind kind;
  std::string value_name;
  std::string help;
  std::vector<std::string> choices;  // any value, if empty
};

// What a command has given, for --save.
struct Outcome {
  Table table;
  std::vector<std::string> remarks;
  Notices notes;
  std::shared_ptr<const SavedRun> run;
  Paths inputs;
};

class Arguments {
 public:
  Arguments(std::map<std::string, std::vector<std::string>> given, std::stop_token interrupt)
      : given_(std::move(given)), interrupt_(std::move(interrupt)) {}

  [[nodiscard]] bool has(const std::string& name) const { return given_.contains(name); }
  [[nodiscard]] std::vector<std::string> all(const std::string& name,
                                             std::vector<std::string> fallback = {}) const;
  [[nodiscard]] std::string text(const std::string& name, const std::string& fallback = "") const;
  [[nodiscard]] std::optional<Count> count(const std::string& name, Count least = 0,
                                           Count most = INT64_MAX) const;
  [[nodiscard]] std::vector<Count> counts(const std::string& name, Count least, Count most) const;
  [[nodiscard]] std::optional<double> number(const std::string& name) const;
  [[nodiscard]] std::vector<double> numbers(const std::string& name) const;
  void refuse_together(const std::string& name, const std::vector<std::string>& others) const;
  [[nodiscard]] const std::stop_token& interrupt() const { return interrupt_; }
  [[nodiscard]] Outcome& outcome() const { return *outcome_; }

 private:
  std::map<std::string, std::vector<std::string>> given_;
  std::stop_token interrupt_;
  std::shared_ptr<Outcome> outcome_ = std::make_shared<Outcome>();
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::vector<Parameter>> parameters;  // in groups, so that commands can share some
  std::vector<std::string> examples;               // the arguments after the command's name
  std::function<void(const Arguments&)> run;       // none where one of its own commands must follow
  std::vector<Command> commands;

  [[nodiscard]] std::vector<Parameter> all_parameters() const;
};

Command list_command();
Command analyze_command();
Command inspect_command();
Command compare_command();
Command formats_command();
Command survey_command();
Command plan_command();
Command export_command();
Command ste_command();
Command adam_command();
Command memory_command();
Command bench_command();
Command selftest_command();

std::vector<Command> all_commands();

}  // namespace quantscope::cli
