#include "engine/workspace/command_words.h"

#include <algorithm>
#include <array>
#include <optional>

#include "engine/checkpoints/model_folder.h"
#include "engine/checkpoints/source_spec.h"

namespace quantscope {
namespace {

struct CommandPart {
  std::string option;  // empty for one of the command's own words
  std::optional<std::string> value;
};

std::vector<CommandPart> parts_of(const Words& command) {
  std::vector<CommandPart> parts;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string& word = command[i];
    const std::size_t equals = word.find('=');
    if (i == 0 || (i == 1 && (command[0] == "ste" || (command[0] == "adam" && word == "state")))) {
      parts.push_back({"", word});
    } else if (!word.starts_with("--")) {
      parts.push_back({"SOURCE", word});
    } else if (equals != std::string::npos) {
      parts.push_back({word.substr(0, equals), word.substr(equals + 1)});
    } else if (i + 1 < command.size() && !command[i + 1].starts_with("--")) {
      parts.push_back({word, command[++i]});
    } else {
      parts.push_back({word});
    }
  }
  return parts;
}

}  // namespace

void add_option(Words& command, const std::string& option, const std::string& value) {
  if (value.starts_with('-')) {
    command.push_back(option + '=' + value);
  } else {
    command.insert(command.end(), {option, value});
  }
}

PageSettings options_of(const Words& command) {
  PageSettings options;
  for (const auto& [option, value] : parts_of(command)) {
    if (!option.empty()) options[option].push_back(value.value_or("on"));
  }
  return options;
}

std::string with_path(const std::string& option, const std::string& value, const PathChange& change) {
  constexpr std::array kSources = {"SOURCE", "--compare", "--gradients", "--upstream-file"};
  constexpr std::array kFiles = {"--baseline", "--plan", "--output"};
  if (value.empty()) return value;
  if (std::ranges::count(kFiles, option) > 0) return change(value);
  if (option == "--importance") {
    const bool is_plain = is_present(value) || value.starts_with("text:") || value.starts_with('/') ||
                          value.starts_with("./") || value.starts_with("../");
    const std::size_t after_glob = is_plain ? 0 : value.find('=') + 1;
    return value.substr(0, after_glob) + with_path("SOURCE", value.substr(after_glob), change);
  }
  if (std::ranges::count(kSources, option) == 0 || !is_path_spec(value)) return value;
  PathSpec spec = PathSpec::parse(value);
  spec.path = change(spec.path);
  return spec.text();
}

Words with_paths(const Words& command, const PathChange& change) {
  Words changed;
  for (const auto& [option, value] : parts_of(command)) {
    if (!value) {
      changed.push_back(option);
    } else if (option.starts_with("--")) {
      add_option(changed, option, with_path(option, *value, change));
    } else {
      changed.push_back(with_path(option, *value, change));
    }
  }
  return changed;
}

PageSettings with_paths(PageSettings settings, const PathChange& change) {
  for (auto& [option, values] : settings) {
    for (std::string& value : values) value = with_path(option, value, change);
  }
  return settings;
}

}  // namespace quantscope
