#include "engine/workspace/workspace_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/checkpoints/source_spec.h"
#include "engine/core/error.h"
#include "engine/devices/backend_choice.h"
#include "engine/formats/registry.h"
#include "engine/io/file_kind.h"
#include "engine/io/json/json_text.h"
#include "engine/workspace/saved_run.h"
#include "engine/workspace/table_json.h"

namespace quantscope {
namespace {

namespace fs = std::filesystem;

constexpr Count kWorkspaceVersion = 1;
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

std::string rules_json(const Rules& rules) {
  return json_object(
      {{"include", json_texts(rules.include)},
       {"exclude", json_texts(rules.exclude)},
       {"keep", json_texts(rules.keep)},
       {"axes",
        json_row(json_each(rules.axes, [](const AxisRule& rule) { return json_bytes(rule.text()); }))},
       {"use_presets", json_truth(rules.use_presets)}});
}

Rules read_rules(const JsonFields& fields) {
  Rules rules{fields.texts("include"),
              fields.texts("exclude"),
              fields.texts("keep"),
              {},
              fields.truth("use_presets")};
  for (const std::string& rule : fields.texts("axes"))
    fields.check([&] { rules.axes.push_back(AxisRule::parse(rule)); });
  return rules;
}

std::string links_json(const Links& links) {
  JsonMembers members;
  for (const LinkRole role : kLinkRoles) {
    const auto& [spec, digest, modified] = links[role];
    if (spec.empty()) continue;
    members.emplace_back(kLinkKeys[role], json_object({{"spec", json_bytes(spec)},
                                                       {"digest", json_text(digest)},
                                                       {"modified", json_count(modified)}}));
  }
  return json_object(members);
}

Links read_links(const JsonFields& fields) {
  Links links;
  for (const LinkRole role : kLinkRoles) {
    if (!fields.has(kLinkKeys[role])) continue;
    const JsonFields link = fields.object(kLinkKeys[role]);
    links[role] = {link.text("spec"), link.text("digest"), link.optional_count("modified")};
  }
  return links;
}

void add_choices(JsonMembers& members, const SavedChoices& choices) {
  Words formats(choices.formats.size());
  for (std::size_t i = 0; i < formats.size(); ++i)
    formats[i] =
        json_object({{"spec", json_bytes(choices.formats[i])}, {"colour", json_count(choices.colours[i])}});
  members.insert(members.end(), {{"inputs", links_json(choices.links)},
                                 {"formats", json_lines(formats)},
                                 {"current_format", json_count(choices.current_format)},
                                 {"rules", rules_json(choices.rules)},
                                 {"backend", json_text(choices.backend)},
                                 {"tensor", choices.tensor ? json_bytes(*choices.tensor) : "null"}});
}

SavedChoices read_choices(const JsonFields& fields) {
  SavedChoices choices{.links = read_links(fields.object("inputs")),
                       .rules = read_rules(fields.object("rules")),
                       .backend = fields.text("backend")};
  if (std::ranges::count(backend_names(), choices.backend) == 0)
    fields.reject(fmt::format("there is no backend '{}'", choices.backend));
  if (choices.links[kSourceLink].spec.empty()) fields.reject("its inputs have no source");
  for (const JsonFields& format : fields.some_objects("formats")) {
    choices.formats.push_back(format.text("spec"));
    choices.colours.push_back(format.count("colour"));
    format.check([&] { parse_format(choices.formats.back()); });
  }
  choices.current_format = fields.place("current_format", choices.formats.size());
  if (fields.has("tensor")) choices.tensor = fields.text("tensor");
  return choices;
}

std::string settings_json(const std::map<std::string, PageSettings>& pages) {
  JsonMembers written;
  for (const auto& [page, settings] : pages) {
    JsonMembers members;
    for (const auto& [key, values] : settings) members.emplace_back(key, json_texts(values));
    written.emplace_back(page, json_object(members));
  }
  return json_object(written);
}

std::string result_json(const SavedResult& result, const std::stop_token& stop) {
  const auto each_table = [&](const SavedTable& table) { return table_json(table, stop); };
  return json_object({{"page", json_text(result.page)},
                      {"made", json_text(result.made)},
                      {"made_by", json_text(result.made_by)},
                      {"kept", json_truth(result.is_kept)},
                      {"inputs", links_json(result.inputs)},
                      {"finding", json_bytes(result.finding)},
                      {"notes", json_bytes(result.notes)},
                      {"tables", json_lines(json_each(result.tables, each_table))},
                      {"run", result.run ? run_json(*result.run) : "null"}});
}

SavedResult read_result(const JsonFields& fields) {
  SavedResult result{fields.text("page"),    fields.text("made"),  fields.text("made_by"),
                     fields.text("finding"), fields.text("notes"), fields.truth("kept")};
  for (const JsonFields& table : fields.some_objects("tables")) result.tables.push_back(read_table(table));
  result.inputs = read_links(fields.object("inputs"));
  if (fields.has("run"))
    result.run = std::make_shared<const SavedRun>(read_run(result.page, fields.object("run")));
  return result;
}

std::string too_large(Count bytes) {
  return fmt::format("a workspace may have {} bytes, and this has {}", limits::kWorkspaceBytes, bytes);
}

}  // namespace

SavedWorkspace read_workspace(const fs::path& path) {
  const InputFile file(path);
  if (file.size() == 0) file.fail("damaged: the file is empty");
  if (file.size() > limits::kWorkspaceBytes) file.fail(too_large(file.size()));
  const JsonValue root = JsonValue::parse_object(file.read_text({0, file.size()}), file, file.size());
  if (root[kWorkspaceKey].is_null()) file.fail("this JSON is not a workspace");
  require_version(file, "workspace", root[kWorkspaceKey].count(), kWorkspaceVersion);

  const JsonFields fields(root, file, "the workspace");
  SavedWorkspace workspace{read_choices(fields), fields.text("page")};
  const JsonFields pages = fields.object("settings");
  for (const std::string& page : pages.keys()) {
    const JsonFields stored = pages.object(page.c_str());
    PageSettings& settings = workspace.settings[page];
    for (const std::string& key : stored.keys()) settings[key] = stored.texts(key.c_str());
  }
  for (const JsonFields& result : fields.objects("results")) workspace.results.push_back(read_result(result));
  if (fields.has("copy_of")) workspace.copy_of = fields.text("copy_of");

  const fs::path folder = real_path(path).parent_path();
  fields.check([&] {
    change_paths(workspace, [&](const std::string& stored) { return absolute_path(folder / stored); });
  });
  return workspace;
}

std::optional<SavedWorkspace> check_workspace_target(const fs::path& path, const Paths& inputs) {
  check_writable(path, inputs);
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || fs::is_empty(path, ignored)) return std::nullopt;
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
  change_paths(workspace, [folder = real_path(path).parent_path()](const std::string& each) {
    return relative_to(folder, each);
  });
  JsonMembers members = {{kWorkspaceKey, json_count(kWorkspaceVersion)}};
  if (!workspace.copy_of.empty()) members.emplace_back("copy_of", json_bytes(workspace.copy_of));
  add_choices(members, workspace.choices);
  members.emplace_back("page", json_text(workspace.page));
  members.emplace_back("settings", settings_json(workspace.settings));
  members.emplace_back("results", json_lines(json_each(workspace.results, [&](const SavedResult& result) {
                         return result_json(result, stop);
                       })));
  const std::string text = json_object(std::exchange(members, {})) + '\n';
  if (text.size() > limits::kWorkspaceBytes)
    throw Error(
        fmt::format("{}: cannot write: {}; remove some results", path.string(), too_large(text.size())));
  save_file(text, path, inputs);
}

}  // namespace quantscope
