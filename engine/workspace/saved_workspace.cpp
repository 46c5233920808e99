#include "engine/workspace/saved_workspace.h"

#include <ctime>
#include <set>

#include "engine/checkpoints/source_spec.h"
#include "engine/core/machine.h"
#include "engine/core/text.h"
#include "engine/core/version.h"
#include "engine/workspace/commands.h"

namespace quantscope {
namespace {

constexpr const char* kIsoTime = "%FT%TZ";

std::string time_text(const std::tm& parts, const char* pattern) {
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &parts)};
}

void change_paths(Links& links, const PathChange& change) {
  for (const LinkRole role : kLinkRoles) links[role].spec = with_path(role, links[role].spec, change);
}

}  // namespace

const std::string& SavedResult::page() const {
  return find_command(command().command)->page;
}

bool SavedResult::is_run() const {
  return find_command(command().command)->is_run && !is_abridged;
}

std::string SavedResult::origin() const {
  Words parts;
  for (const LinkRole role : {kSourceLink, kComparedLink}) {
    if (!inputs[role].spec.empty()) parts.push_back(short_spec(inputs[role].spec));
  }
  for (const auto& [name, unit] : {std::pair("tensor", ""), {"problem", ""}, {"bits", " bits"}}) {
    if (command().arguments.contains(name)) parts.push_back(join(command().arguments.at(name), ", ") + unit);
  }
  if (std::tm time{}; strptime(made.c_str(), kIsoTime, &time) != nullptr) {
    const std::time_t seconds = timegm(&time);
    parts.push_back(time_text(*localtime_r(&seconds, &time), "%F %R"));
  }
  return printable(join(parts, " · "));
}

std::string SavedResult::caveat(const Links& open) const {
  Words sentences;
  for (const LinkRole role : kLinkRoles) {
    const Link& used = inputs[role];
    if (used.spec.empty() || used == open[role]) continue;
    sentences.push_back(used.spec == open[role].spec
                            ? difference_between(used, open[role], "this result was made")
                            : "This is of " + used.spec + ", which is not open now.");
  }
  return printable(trim(join(sentences, " ")));
}

SavedResult new_result(SharedResult result) {
  SavedResult saved{std::move(result), utc_time(), version()};
  saved.folders = folders_of(saved);
  return saved;
}

Words paths_in(const SavedResult& saved) {
  Words paths(saved.result->inputs.begin(), saved.result->inputs.end());
  const auto add = [&](const std::string& path) { return paths.emplace_back(path); };
  for (const LinkRole role : kLinkRoles) with_path(role, saved.inputs[role].spec, add);
  for (const NamedTable& table : saved.result->tables) with_paths(table.command, add);
  return paths;
}

Words folders_of(const SavedResult& saved) {
  std::set<std::string, std::greater<>> folders(saved.folders.begin(), saved.folders.end());
  for (const std::string& path : paths_in(saved)) folders.insert(path.substr(0, path.rfind('/') + 1));
  std::erase_if(folders,
                [](const std::string& folder) { return !folder.starts_with('/') || folder.size() < 3; });
  return {folders.begin(), folders.end()};
}

void change_paths(SavedResult& saved, const PathChange& change) {
  change_paths(saved.inputs, change);
  const auto changed = std::make_shared<Result>(*saved.result);
  for (NamedTable& table : changed->tables) table.command = with_paths(table.command, change);
  saved.result = changed;
}

void change_paths(SavedWorkspace& workspace, const PathChange& change) {
  change_paths(workspace.choices.links, change);
  for (auto& [page, settings] : workspace.settings) {
    if (find_command(page) != nullptr) settings = with_paths({page, settings}, change).arguments;
  }
  for (SavedResult& result : workspace.results) change_paths(result, change);
  if (!workspace.copy_of.empty()) workspace.copy_of = change(workspace.copy_of);
}

}  // namespace quantscope
