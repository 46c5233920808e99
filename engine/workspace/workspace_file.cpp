#include "engine/workspace/workspace_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "engine/checkpoints/source_spec.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/devices/backend_choice.h"
#include "engine/formats/registry.h"
#include "engine/io/file_kind.h"
#include "engine/io/json/json_fields.h"
#include "engine/workspace/figure_style_json.h"
#include "engine/workspace/result_json.h"
#include "engine/workspace/version_1.h"

namespace quantscope {
namespace {

namespace fs = std::filesystem;

constexpr Count kWorkspaceVersion = 2;
constexpr std::array kLinkKeys = {"source", "compared", "importance"};

fs::path real_path(const fs::path& path) {
  std::error_code failure;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), failure);
  return failure ? fs::absolute(path) : real;
}

// Through the user's symbolic links or past them, whichever climbs less. A link at its end stays, because
// the Hugging Face cache's files lead away from their folder.
std::string relative_to(const fs::path& folder, const std::string& given) {
  const fs::path path = absolute_path(given);
  const auto climbs = [](const fs::path& route) { return std::count(route.begin(), route.end(), ".."); };
  fs::path best = (real_path(path.parent_path()) / path.filename()).lexically_relative(folder);
  if (const fs::path typed = path.lexically_relative(folder); climbs(typed) <= climbs(best)) best = typed;
  return (climbs(best) > 0 ? best : "." / best).string();
}

Json rules_json(const Rules& rules) {
  return {{"include", json_each(rules.include, json_bytes)},
          {"exclude", json_each(rules.exclude, json_bytes)},
          {"keep", json_each(rules.keep, json_bytes)},
          {"axes", json_each(rules.axes, [](const AxisRule& rule) { return json_bytes(rule.text()); })},
          {"use_presets", rules.use_presets}};
}

Rules read_rules(const JsonFields& fields) {
  Rules rules{fields.get<Words>("include"),
              fields.get<Words>("exclude"),
              fields.get<Words>("keep"),
              {},
              fields.get<bool>("use_presets")};
  for (const std::string& rule : fields.get<Words>("axes"))
    fields.check([&] { rules.axes.push_back(AxisRule::parse(rule)); });
  return rules;
}

Json links_json(const Links& links) {
  Json members = Json::object();
  for (const LinkRole role : kLinkRoles) {
    const auto& [spec, digest, modified] = links[role];
    if (spec.empty()) continue;
    members[kLinkKeys[role]] =
        Json{{"spec", json_bytes(spec)}, {"digest", digest}, {"modified", json_count(modified)}};
  }
  return members;
}

Links read_links(const JsonFields& fields) {
  Links links;
  for (const LinkRole role : kLinkRoles) {
    if (!fields.has(kLinkKeys[role])) continue;
    const JsonFields link = fields.object(kLinkKeys[role]);
    links[role] = {link.get<std::string>("spec"), link.get<std::string>("digest"),
                   link.optional<Count>("modified")};
  }
  return links;
}

void add_choices(Json& members, const SavedChoices& choices) {
  members["inputs"] = links_json(choices.links);
  Json& formats = members["formats"] = Json::array();
  for (std::size_t i = 0; i < choices.formats.size(); ++i)
    formats.push_back({{"spec", json_bytes(choices.formats[i])}, {"colour", choices.colours[i]}});
  members["current_format"] = choices.current_format;
  members["rules"] = rules_json(choices.rules);
  members["backend"] = choices.backend;
  members["tensor"] = choices.tensor ? json_bytes(*choices.tensor) : Json();
}

SavedChoices read_choices(const JsonFields& fields) {
  SavedChoices choices{.links = read_links(fields.object("inputs")),
                       .rules = read_rules(fields.object("rules")),
                       .backend = fields.get<std::string>("backend")};
  if (std::ranges::count(backend_names(), choices.backend) == 0)
    fields.reject(fmt::format("there is no backend '{}'", choices.backend));
  if (choices.links[kSourceLink].spec.empty()) fields.reject("its inputs have no source");
  for (const JsonFields& format : fields.nonempty_objects("formats")) {
    choices.formats.push_back(format.get<std::string>("spec"));
    choices.colours.push_back(format.get<Count>("colour"));
    format.check([&] { parse_format(choices.formats.back()); });
  }
  choices.current_format = fields.index("current_format", choices.formats.size());
  if (fields.has("tensor")) choices.tensor = fields.get<std::string>("tensor");
  return choices;
}

Json settings_json(const std::map<std::string, PageSettings>& pages) {
  Json written = Json::object();
  for (const auto& [page, settings] : pages) written[page] = arguments_json(settings);
  return written;
}

void write_saved_result(JsonWriter& out, const SavedResult& saved) {
  // The file gains no absolute path that the result's text does not already have.
  std::set<std::string, std::greater<>> spelled_out;
  out.on_path = [&](const std::string& text) {
    for (const std::string& folder : saved.folders) {
      if (text.find(folder) != std::string::npos || text.find(printable(folder)) != std::string::npos)
        spelled_out.insert(folder);
    }
  };
  out.open('{');
  out.members({{"page", saved.page()},
               {"made", json_bytes(saved.made)},
               {"made_by", json_bytes(saved.made_by)},
               {"kept", saved.is_kept},
               {"abridged", saved.is_abridged},
               {"inputs", links_json(saved.inputs)}});
  write_result(out, *saved.result);
  out.on_path = nullptr;
  out.members({{"folders", json_each(spelled_out, json_bytes)}});
  out.close('}');
}

SavedResult read_saved_result(const JsonFields& fields, ResultBulk& bulk, bool is_version_1) {
  SavedResult saved{.made = fields.get<std::string>("made"),
                    .made_by = fields.get<std::string>("made_by"),
                    .is_kept = fields.get<bool>("kept"),
                    .inputs = read_links(fields.object("inputs"))};
  if (is_version_1) {
    read_version_1_result(fields, bulk, saved);
  } else {
    saved.is_abridged = fields.get<bool>("abridged");
    saved.folders = fields.get<Words>("folders");
    saved.result = std::make_shared<const Result>(read_result(fields, bulk));
  }
  return saved;
}

bool is_earlier_workspace(const InputFile& file) {
  return is_workspace_file(file.path());
}

void write_into(OutputFile& file, SavedWorkspace workspace, const fs::path& path,
                const std::stop_token& stop) {
  change_paths(workspace, [folder = real_path(path).parent_path()](const std::string& each) {
    return relative_to(folder, each);
  });
  Count bytes = 1;  // The line's end.
  JsonWriter out([&](std::string_view piece) {
    if (stop.stop_requested()) throw Cancelled();
    bytes += piece.size();
    if (bytes > limits::kWorkspaceBytes)
      throw Error(fmt::format("{}: cannot write: a workspace may have {} bytes; remove some results",
                              path.string(), limits::kWorkspaceBytes));
    file.write(piece);
  });
  Json members = {{kWorkspaceKey, kWorkspaceVersion}};
  if (!workspace.copy_of.empty()) members["copy_of"] = json_bytes(workspace.copy_of);
  add_choices(members, workspace.choices);
  members["page"] = workspace.page;
  members["settings"] = settings_json(workspace.settings);
  if (!workspace.figure_styles.empty())
    members["figure_styles"] = figure_styles_json(workspace.figure_styles);
  out.open('{');
  out.members(members);
  out.key("results").open('[');
  for (const SavedResult& result : workspace.results) write_saved_result(out, result);
  out.close(']');
  out.close('}');
  out.flush();
  file.write("\n");
}

}  // namespace

SavedWorkspace read_workspace(const fs::path& path) {
  const InputFile file(path);
  if (file.size() == 0) file.fail("damaged: the file is empty");
  if (file.size() > limits::kWorkspaceBytes)
    file.fail(
        fmt::format("a workspace may have {} bytes, and this has {}", limits::kWorkspaceBytes, file.size()));
  ResultBulk bulk;
  const Json root = parse_large_json_object(file, file.size(), std::bind_front(&ResultBulk::take, &bulk));
  const JsonFields fields(root, file, "the workspace");
  if (!fields.has(kWorkspaceKey)) file.fail("this JSON is not a workspace");
  require_version(file, "workspace", json_as<Count>(root[kWorkspaceKey]), kWorkspaceVersion);

  SavedWorkspace workspace{read_choices(fields), fields.get<std::string>("page")};
  const JsonFields pages = fields.object("settings");
  const bool is_version_1 = fields.get<Count>(kWorkspaceKey) == 1;
  for (const auto& page : pages.json().items()) {
    const PageSettings settings = read_stored_arguments(pages.object(page.key()));
    workspace.settings[page.key()] = is_version_1 ? migrated_settings(settings) : settings;
  }
  for (const JsonFields& result : fields.objects("results"))
    workspace.results.push_back(read_saved_result(result, bulk, is_version_1));
  if (fields.has("figure_styles"))
    workspace.figure_styles = read_figure_styles(fields.objects("figure_styles"));
  if (fields.has("copy_of")) workspace.copy_of = fields.get<std::string>("copy_of");

  const fs::path folder = real_path(path).parent_path();
  fields.check([&] {
    change_paths(workspace, [&](const std::string& stored) { return absolute_path(folder / stored); });
  });
  return workspace;
}

std::optional<SavedWorkspace> check_workspace_target(const fs::path& path, const Paths& inputs) {
  check_writable(path, inputs, any_file);
  std::error_code ignored;
  if (is_stream(path) || !fs::is_regular_file(path, ignored) || fs::is_empty(path, ignored))
    return std::nullopt;
  try {
    if (!is_workspace_file(path))
      throw Error(path.string() + ": cannot write: it is there, and is not a workspace");
    return read_workspace(path);
  } catch (const Error& failure) {
    throw Error(std::string(failure.what()) + ". It is left as it is: save under another name");
  }
}

void write_workspace(SavedWorkspace workspace, const fs::path& path, const Paths& inputs,
                     const std::stop_token& stop) {
  OutputFile file(path, inputs, is_earlier_workspace);
  write_into(file, std::move(workspace), path, stop);
  file.commit();
}

FileStamp update_workspace(const fs::path& path, const Paths& inputs, const WorkspaceChange& change,
                           const std::stop_token& stop) {
  // A file that does not exist cannot be locked. Of those who race to make it, all but one start again.
  while (true) {
    std::optional<FileLock> lock;
    if (!is_stream(path)) lock.emplace(path, stop);
    SavedWorkspace workspace = change(check_workspace_target(path, inputs));
    OutputFile file(path, inputs, any_file);
    write_into(file, std::move(workspace), path, stop);
    if (lock && lock->has_file()) {
      file.commit();
    } else if (!file.commit_as_new()) {
      continue;
    }
    return file.stamp();
  }
}

}  // namespace quantscope
