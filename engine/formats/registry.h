// Every format by name. Menus, help and tests loop over this.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/spec.h"
#include "engine/formats/format.h"

namespace quantscope {

// The option of a user's own codebook, which a file can stand in for.
inline constexpr const char* kLevelsOption = "levels";

struct FormatEntry {
  std::string name;
  std::string family;
  std::string description;
  std::vector<OptionInfo> options;
  std::function<Format::Storage(const OptionValues&)> build;
  std::vector<std::string> surveyed = {
      ""};  // what follows the name in each spec that a survey has by default
};

const std::vector<FormatEntry>& format_registry();

// A spec taken apart: its entry, and a value for each of the entry's options.
struct FormatSpec {
  const FormatEntry* entry;
  OptionValues values;

  static FormatSpec parse(std::string_view spec);
  [[nodiscard]] std::string text() const { return compose_spec(entry->name, values, entry->options); }
};

Format parse_format(std::string_view spec);
std::vector<Format> parse_formats(const std::vector<std::string>& specs);
const std::vector<std::string>& default_format_specs();
std::vector<std::string> surveyed_format_specs();

}  // namespace quantscope
