// What a command gives. The command line, the window, the reports and the library all render this one value.
#pragma once

#include "engine/core/notice.h"
#include "engine/core/option_fields.h"
#include "engine/results/figure.h"
#include "engine/results/table.h"

namespace quantscope {

struct NamedTable {
  std::string name;    // A page finds the table by it, and it is the stem of a saved file.
  Invocation command;  // The command that prints this table.
  Table table;         // It has no columns where the command prints none.
};

// Sets of figures that are too many to make beforehand. A workspace does not store them.
struct FigureMenu {
  Words names;
  std::function<std::vector<Figure>(std::size_t which)> make;
};

struct Result {
  std::string finding;             // The answer, in sentences.
  Notices warnings;                // What should make the user doubt that answer.
  Notices notes;                   // What it rests on.
  std::vector<NamedTable> tables;  // The one that was asked for comes first.
  std::vector<Figure> figures;
  std::string backend;                        // The backend that computed it, if one did.
  std::string extent;                         // How much work it was, such as "124 M values".
  bool is_partial = false;                    // The work is still going on.
  std::vector<std::filesystem::path> inputs;  // The files that it was read from, which no output may replace.
  FigureMenu more_figures;

  // These return an empty one when there is none of that name.
  [[nodiscard]] const NamedTable& table(const std::string& name) const;
  [[nodiscard]] const Figure& figure(const std::string& name, const std::string& group = {}) const;
  // Moves the table of this name to the front.
  void lead_with(const std::string& name);
  // Adds the tables and the figures of another result whose names this one lacks.
  void complete_with(const Result& other);
};
using SharedResult = std::shared_ptr<const Result>;

}  // namespace quantscope
