// A report's folder: every table as CSV, every chart as SVG, and one HTML page that needs neither.
#pragma once

#include <QStringList>

#include "engine/workspace/saved_workspace.h"

namespace quantscope::ui {

struct SavedFigure {
  QString file_stem;
  QString description;
  QByteArray svg;
};

struct ReportSection {
  QString title;
  QString origin;
  QStringList findings;
  QString notes;
  std::vector<SavedFigure> figures;
  std::vector<SavedTable> tables;
};

struct Report {
  QString title;
  std::vector<ReportSection> sections;
};

// Into that folder if it is empty or new, and otherwise into a new one within it, so nothing is replaced.
// Gives the page's path.
std::filesystem::path write_report(const Report& report, const std::filesystem::path& chosen,
                                   const std::stop_token& stop);

}  // namespace quantscope::ui
