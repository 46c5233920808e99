#include "engine/workspace/saved_workspace.h"

#include <array>
#include <ctime>

#include "engine/core/version.h"

namespace quantscope {

namespace {

void change_paths(Links& links, const PathChange& change) {
  for (const LinkRole role : kLinkRoles)
    links[role].spec = with_path(option_of(role), links[role].spec, change);
}

}  // namespace

SavedResult new_result(std::string page) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> made{};
  std::strftime(made.data(), made.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return {std::move(page), made.data(), version()};
}

void change_paths(SavedResult& result, const PathChange& change) {
  change_paths(result.inputs, change);
  for (SavedTable& table : result.tables) table.command = with_paths(table.command, change);
}

void change_paths(SavedWorkspace& workspace, const PathChange& change) {
  change_paths(workspace.choices.links, change);
  for (auto& [page, settings] : workspace.settings) settings = with_paths(std::move(settings), change);
  for (SavedResult& result : workspace.results) change_paths(result, change);
  if (!workspace.copy_of.empty()) workspace.copy_of = change(workspace.copy_of);
}

}  // namespace quantscope
