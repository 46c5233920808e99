#include "engine/workspace/path_hider.h"

#include <algorithm>

#include "engine/core/text.h"

namespace quantscope {
namespace {

constexpr std::size_t kNowhere = std::string::npos;
constexpr std::string_view kCodebookFile = "file=";

// Returns the place of the next slash that could begin an absolute path.
std::size_t next_path(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find('/', from); at != kNowhere; at = text.find('/', at + 1)) {
    const bool follows_gap = at == 0 || std::string_view(" \n'\"=:(").find(text[at - 1]) != kNowhere;
    if (follows_gap && at + 1 < text.size() && text[at + 1] != ' ' && text[at + 1] != '/') return at;
  }
  return kNowhere;
}

// A path may have spaces, so it can reach as far as the next path or the end of the line.
std::string_view reach_of_path(std::string_view text, std::size_t first) {
  return text.substr(first, std::min(next_path(text, first + 1), text.find('\n', first)) - first);
}

// Removes the folders from the paths that follow `lead`. Such a path is taken to end with its clause.
std::string without_folders(std::string text, std::string_view lead) {
  for (std::size_t at = 0; (at = next_path(text, at)) != kNowhere; ++at) {
    if (!std::string_view(text).substr(0, at).ends_with(lead)) continue;
    std::string_view path = reach_of_path(text, at);
    for (const char* end : {". ", ": ", "; ", "' "}) path = path.substr(0, path.find(end));
    text.erase(at, path.rfind('/') + 1);
  }
  return text;
}

}  // namespace

PathHider::PathHider(const SavedResult& saved) {
  for (const std::string& folder : folders_of(saved)) folders_.insert({folder, printable(folder)});
  Words names;
  for (const std::string& path : paths_in(saved)) {
    const std::string name = std::filesystem::path(path).filename().string();
    if (!name.empty() && name != ".") names.insert(names.end(), {'/' + name, '/' + printable(name)});
  }
  const Result& result = *saved.result;
  find_folders(result.finding, names);
  for (const Notices* notices : {&result.warnings, &result.notes}) {
    for (const Notice& notice : *notices) find_folders(notice.text, names);
  }
  // A cell that names a codebook has nothing but options after the path.
  for (const NamedTable& named : result.tables) {
    const Table& table = named.table;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      for (std::size_t row = 0; table.columns[column].style == Column::Style::text && row < table.rows;
           ++row) {
        const Cell cell = table.cell(row, column);
        const auto* text = std::get_if<std::string>(&cell);
        const std::size_t first = text != nullptr ? next_path(*text, text->find(kCodebookFile)) : kNowhere;
        if (first != kNowhere) folders_.insert(text->substr(first, text->rfind('/') + 1 - first));
      }
    }
  }
  folders_.erase("/");
}

void PathHider::find_folders(const std::string& text, const Words& names) {
  for (std::size_t at = 0; (at = next_path(text, at)) != kNowhere; ++at) {
    const std::string_view path = reach_of_path(text, at);
    for (const std::string& name : names) {
      if (const std::size_t slash = path.rfind(name); slash != kNowhere)
        folders_.emplace(path.substr(0, slash + 1));
    }
  }
}

std::string PathHider::known(std::string text) const {
  if (text.find('/') == kNowhere) return text;
  for (const std::string& folder : folders_) {
    for (std::size_t at = 0; (at = text.find(folder, at)) != kNowhere;) text.erase(at, folder.size());
  }
  return without_folders(std::move(text), kCodebookFile);
}

std::string PathHider::any(const std::string& text) const {
  return without_folders(known(text), "");
}

}  // namespace quantscope
