// Runs any command of quantscope-cli, and returns its result. Later versions only add to this header.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

namespace quantscope::api {

// A command's options, by their names without dashes: {{"source", {"model/"}}, {"format", {"nf4", "int8"}}}.
// A positional one is named in lower case, and a flag takes the value "on".
using Options = std::map<std::string, std::vector<std::string>>;

// A cell is empty, a whole number, a real number or text.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;

struct Table {
  std::string name;
  std::vector<std::string> columns;  // As in the CSV.
  std::vector<std::vector<Cell>> rows;
};

struct Figure {
  std::string name;
  std::string title;
  std::string svg;  // A whole file.
};

struct Result {
  std::string finding;
  // Show both to your user. A failed `selftest` is a warning, and throws nothing.
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
  std::vector<Table> tables;  // The one that the command line prints comes first.
  std::vector<Figure> figures;
  std::string backend;
};

struct Control {
  bool wants_figures =
      false;  // Also gives the figures and the further tables of a report, which can take longer.
  std::stop_token stop;
  std::function<void(double)> progress;  // The share done, from 0 to 1. It is called from any thread.
};

// Returns the names that run() takes, such as "analyze" and "ste train".
std::vector<std::string> commands();

// Blocks until the command is done. It takes every option but `csv`. Bad input throws a std::runtime_error
// that names the cause, and a stop throws another std::exception.
Result run(const std::string& command, const Options& options = {}, const Control& control = {});

}  // namespace quantscope::api
