#include "engine/workspace/report_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <set>

#include "engine/core/text.h"
#include "engine/core/version.h"
#include "engine/results/csv.h"
#include "engine/results/svg.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/path_hider.h"

namespace quantscope {

std::string_view report_css();

namespace {

constexpr std::size_t kMostReportedRows = 40;

void hide_paths(Figure& figure, const PathHider& hider) {
  const auto hide = [&](std::string& text) { text = hider.known(text); };
  hide(figure.caption);
  if (auto* bars = std::get_if<StackedBars>(&figure.plot)) std::ranges::for_each(bars->bars, hide);
  if (auto* plot = std::get_if<XyPlot>(&figure.plot)) {
    for (Series& series : plot->series) hide(series.name);
    for (Annotation& annotation : plot->annotations) hide(annotation.text);
  }
}

// Line ends stay, since findings have them.
std::string element(const char* tag, const std::string& text, const char* style = "") {
  if (text.empty() && tag[0] != 't') return {};
  Words lines = split(text, '\n');
  std::ranges::transform(lines, lines.begin(), escaped_markup);
  return fmt::format("<{0}{1}>{2}</{0}>", tag, *style == 0 ? "" : fmt::format(" class=\"{}\"", style),
                     join(lines, "\n"));
}

std::string file_link(const std::string& name) {
  return fmt::format(R"(<a href="{0}">{0}</a>)", name);
}

// A data URL needs no base64, only its special characters escaped.
std::string data_url(const std::string& svg) {
  std::string url = "data:image/svg+xml,";
  for (const char c : svg) {
    const bool is_plain = c >= ' ' && std::string_view("%#&<>\"\x7f").find(c) == std::string_view::npos;
    is_plain ? url += c : url += fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return url;
}

std::string rows_html(const Table& table) {
  std::string html;
  for (std::size_t line = 0; line <= std::min(table.rows, kMostReportedRows); ++line) {
    html += "<tr>";
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      const Column& column = table.columns[at];
      if (column.detail) continue;
      html += element(line == 0 ? "th" : "td",
                      line == 0 ? column.title : display_text(table.cell(line - 1, at), column.style),
                      column.style == Column::Style::text ? "" : "number");
    }
    html += "</tr>\n";
  }
  return "<div class=\"rows\"><table>" + html + "</table></div>";
}

class ReportFiles {
 public:
  ReportFiles(std::filesystem::path folder, std::stop_token stop)
      : folder_(std::move(folder)), stop_(std::move(stop)) {}

  void add_section(const SavedResult& saved, const FigureStyles& styles) {
    const Result& result = *saved.result;
    const PathHider hider(saved);
    const std::string heading =
        fmt::format("{}. {}", ++number_, find_command(saved.command().command)->title);
    const std::string origin = hider.known(saved.origin());
    Notices doubts = result.warnings;
    // The summary must not pass off generated data as a model's.
    if (const Notice* synthetic = find_notice(result.notes, NoticeKind::synthetic))
      doubts.insert(doubts.begin(), *synthetic);
    const std::string answer = element("p", hider.known(result.finding), "finding") +
                               element("p", hider.known(join(texts_of(doubts), " ")), "warning");
    summary_ += fmt::format("<li><a href=\"#s{}\">{}</a> {}{}</li>\n", number_, escaped_markup(heading),
                            element("span", origin, "muted"), answer);

    Notices notes = result.notes;
    std::erase_if(notes, [](const Notice& note) { return note.kind == NoticeKind::synthetic; });
    sections_ += fmt::format("<section id=\"s{}\">{}{}{}{}\n<div class=\"figures\">", number_,
                             element("h2", heading), element("p", origin, "muted"), answer,
                             element("p", hider.any(join(texts_of(notes), " ")), "muted"));
    for (Figure figure : result.figures) {
      if (!figure.has_data()) continue;
      const FigureStyle style = styles.contains(key_of(figure)) ? styles.at(key_of(figure)) : FigureStyle();
      hide_paths(figure, hider);
      add_figure(figure, style,
                 figure.group.empty() && figure.finding != result.finding ? hider.known(figure.finding) : "");
    }
    sections_ += "</div>\n";
    for (const NamedTable& table : result.tables) add_table(table, hider, &table == result.tables.data());
    sections_ += "</section>\n";
  }

  std::filesystem::path finish(const std::string& title) {
    // The page comes last, so a folder that has it is whole.
    add("index.html")
        .write(fmt::format("<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width, "
                           "initial-scale=1\">\n{}\n<style>\n{}</style></head>\n"
                           "<body>{}<p class=\"muted\">QuantScope {}</p>\n<section "
                           "id=\"summary\"><h2>Summary</h2><ul>\n{}</ul></section>\n{}</body></html>\n",
                           element("title", title), report_css(), element("h1", title), version(), summary_,
                           sections_));
    for (OutputFile& file : files_) file.flush();
    for (OutputFile& file : files_) file.commit();
    return folder_ / "index.html";
  }

 private:
  OutputFile& add(const std::string& name) {
    if (stop_.stop_requested()) throw Cancelled();
    return files_.emplace_back(folder_ / name, Paths());
  }

  // A stem may come from a workspace's file, so only its plain characters are taken.
  std::string new_name(const std::string& stem, const char* suffix) {
    std::string start = fmt::format("{:02}-{}", number_, lower_case(stem).substr(0, 60));
    std::ranges::replace_if(
        start, [](char c) { return c != '_' && (c < '0' || c > '9') && (c < 'a' || c > 'z'); }, '-');
    std::string name = start + suffix;
    for (int again = 2; !names_.insert(name).second; ++again)
      name = fmt::format("{}-{}{}", start, again, suffix);
    return name;
  }

  void add_figure(const Figure& figure, const FigureStyle& style, const std::string& remark) {
    const std::string name = new_name(figure.name, ".svg");
    const std::string svg = svg_of(figure, style);
    add(name).write(svg);
    sections_ +=
        fmt::format("<figure><img alt=\"{}: {}\" src=\"{}\"><figcaption>{}{}</figcaption></figure>\n",
                    escaped_markup(figure.title), escaped_markup(figure.caption), data_url(svg),
                    element("p", remark), file_link(name));
  }

  void add_table(const NamedTable& named, const PathHider& hider, bool is_open) {
    const auto file_name = [](const std::string& path) {
      return std::filesystem::path(path).filename().string();
    };
    Invocation shown = with_paths(named.command, file_name);
    for (auto& [option, values] : shown.arguments) {
      for (std::string& value : values) value = hider.known(value);
    }
    const std::string command = element("pre", command_text(shown));
    if (named.table.columns.empty()) return void(sections_ += command);
    Table table = named.table;
    table.cell = [&](std::size_t row, std::size_t column) {
      Cell cell = named.table.cell(row, column);
      if (auto* text = std::get_if<std::string>(&cell)) *text = hider.known(std::move(*text));
      return cell;
    };
    const std::string name = new_name(named.name, ".csv");
    OutputFile& file = add(name);
    write_csv(table, [&](std::string_view line) { file.write(line); });
    sections_ += fmt::format(
        "<details{}><summary>{} · {}{}</summary>{}{}</details>\n", is_open ? " open" : "", file_link(name),
        table.rows > kMostReportedRows ? fmt::format("the first {} of ", kMostReportedRows) : "",
        counted(table.rows, "row"), command, rows_html(table));
  }

  std::filesystem::path folder_;
  std::stop_token stop_;
  int number_ = 0;
  std::string summary_;
  std::string sections_;
  std::set<std::string> names_;
  std::list<OutputFile> files_;
};

}  // namespace

std::filesystem::path write_report_files(const std::string& title, const std::vector<SavedResult>& sections,
                                         const FigureStyles& styles, const std::filesystem::path& folder,
                                         const std::stop_token& stop) {
  ReportFiles files(folder, stop);
  for (const SavedResult& section : sections) files.add_section(section, styles);
  return files.finish(title);
}

}  // namespace quantscope
