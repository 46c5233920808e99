#include "ui/state/report.h"

#include <QDate>
#include <QFile>
#include <QRegularExpression>
#include <QScopeGuard>
#include <QSet>
#include <list>

#include "engine/core/error.h"
#include "engine/core/version.h"
#include "engine/results/csv.h"
#include "ui/models/qt_text.h"
#include "ui/state/command_line.h"

namespace quantscope::ui {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostReportedRows = 40;

QString element(const QString& tag, const QString& text, const QString& style = {}) {
  if (text.isEmpty() && !tag.startsWith('t')) return {};
  return '<' + tag + (style.isEmpty() ? "" : " class=\"" + style + '"') + '>' + text.toHtmlEscaped() + "</" +
         tag + '>';
}

QString link_to_file(const QString& name) {
  return "<a href=\"" + name + "\">" + name + "</a>";
}

QString rows_html(const Table& table) {
  QString html;
  for (std::size_t line = 0; line <= std::min(table.rows, kMostReportedRows); ++line) {
    html += "<tr>";
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      const Column& column = table.columns[at];
      if (column.detail) continue;
      html +=
          element(line == 0 ? "th" : "td",
                  qt_text(line == 0 ? column.title : display_text(table.cell(line - 1, at), column.style)),
                  column.style == Column::Style::text ? "" : "number");
    }
    html += "</tr>\n";
  }
  return "<div class=\"rows\"><table>" + html + "</table></div>";
}

// Nothing appears in the folder before commit().
class ReportFiles {
 public:
  ReportFiles(fs::path folder, std::stop_token stop) : folder_(std::move(folder)), stop_(std::move(stop)) {}

  QString add_section(const ReportSection& section, int number) {
    QString html = QString("<section id=\"s%1\">").arg(number) +
                   element("h2", QString("%1. ").arg(number) + section.title) +
                   element("p", section.origin, "muted");
    for (const QString& finding : section.findings) html += element("p", finding, "finding");
    html += element("p", section.notes, "muted") + "\n<div class=\"figures\">";
    for (const SavedFigure& figure : section.figures) html += add_figure(figure, number);
    html += "</div>\n";
    for (const SavedTable& table : section.tables)
      html += add_table(table, number, &table == section.tables.data());
    return html + "</section>\n";
  }

  OutputFile& add(const QString& name) {
    if (stop_.stop_requested()) throw Cancelled();
    return files_.emplace_back(folder_ / name.toStdString(), Paths());
  }

  void commit() {
    for (OutputFile& file : files_) file.flush();
    for (OutputFile& file : files_) file.commit();
  }

 private:
  // A stem may come from a workspace's file, so only its plain characters are taken.
  QString new_name(int number, const QString& stem, const QString& suffix) {
    static const QRegularExpression other("[^a-z0-9_]+");
    const QString start =
        QString("%1-").arg(number, 2, 10, QChar('0')) + stem.toLower().replace(other, "-").left(60);
    QString name = start + suffix;
    for (int again = 2; names_.contains(name); ++again) name = start + '-' + QString::number(again) + suffix;
    names_.insert(name);
    return name;
  }

  QString add_figure(const SavedFigure& figure, int number) {
    const QString name = new_name(number, figure.file_stem, ".svg");
    add(name).write(figure.svg.toStdString());
    return "<figure><img alt=\"" + figure.description.toHtmlEscaped() +
           "\" src=\"data:image/svg+xml;base64," + figure.svg.toBase64() + "\"><figcaption>" +
           link_to_file(name) + "</figcaption></figure>\n";
  }

  QString add_table(const SavedTable& saved, int number, bool is_open) {
    QString command = element("pre", command_text(saved.command, "quantscope-cli"));
    if (saved.table.columns.empty()) return command;
    const QString name = new_name(number, qt_text(saved.name), ".csv");
    OutputFile& file = add(name);
    write_csv(saved.table, [&](std::string_view line) { file.write(line); });
    const QString rows =
        (saved.table.rows > kMostReportedRows ? QString("the first %1 of ").arg(kMostReportedRows) : "") +
        qt_text(counted(saved.table.rows, "row"));
    return QString(is_open ? "<details open>" : "<details>") + "<summary>" + link_to_file(name) + " · " +
           rows + "</summary>" + command + rows_html(saved.table) + "</details>\n";
  }

  fs::path folder_;
  std::stop_token stop_;
  QSet<QString> names_;
  std::list<OutputFile> files_;
};

fs::path report_folder(const fs::path& chosen) {
  std::error_code ignored;
  if (!fs::exists(chosen, ignored) || fs::is_empty(chosen, ignored)) return chosen;
  fs::path folder = chosen / "quantscope-report";
  for (int again = 2; fs::exists(folder, ignored); ++again)
    folder = chosen / ("quantscope-report-" + std::to_string(again));
  return folder;
}

QString page_head(const Report& report) {
  QFile style(":/report.css");
  QString contents;
  int number = 0;
  for (const ReportSection& section : report.sections)
    contents += QString("<a href=\"#s%1\">%1. ").arg(++number) + section.title.toHtmlEscaped() + "</a>";
  return "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n" +
         element("title", report.title) + "\n<style>\n" +
         (style.open(QFile::ReadOnly) ? style.readAll() : "") + "</style></head>\n<body>" +
         element("h1", report.title) +
         element("p",
                 QString("QuantScope %1 · %2").arg(version(), QDate::currentDate().toString(Qt::ISODate)),
                 "muted") +
         "<nav>" + contents + "</nav>\n";
}

}  // namespace

fs::path write_report(const Report& report, const fs::path& chosen, const std::stop_token& stop) {
  const fs::path folder = report_folder(chosen);
  std::error_code failure;
  const bool is_new = fs::create_directory(folder, failure);
  if (failure) throw Error(folder.string() + ": cannot make the folder: " + failure.message());
  const QScopeGuard remove_if_empty([&] {
    if (is_new) fs::remove(folder, failure);
  });

  ReportFiles files(folder, stop);
  QString html = page_head(report);
  int number = 0;
  for (const ReportSection& section : report.sections) html += files.add_section(section, ++number);
  // It comes last, so a folder that has it is whole.
  files.add("index.html").write(html.toStdString() + "</body></html>\n");
  files.commit();
  return folder / "index.html";
}

}  // namespace quantscope::ui
