// The registry of formats, and the parsing of specs such as `int4:group=128`. Menus, help and tests loop over
// the registry.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/spec.h"
#include "engine/formats/format.h"

namespace quantscope {

// The option that holds the levels of a user's own codebook. load_format() also accepts a file in its place.
inline constexpr const char* kLevelsOption = "levels";
// Every entry has this option, and none of their `build` functions reads it.
inline constexpr const char* kRotateOption = "rotate";

struct FormatEntry {
  std::string name;
  std::string family;
  std::string description;
  std::vector<OptionInfo> options;
  // Gets a value for every option, and throws if they do not make a format.
  std::function<Format::Storage(const OptionValues&)> build;
  // The variants that a survey compares by default. Each is the text that follows the name in a spec.
  std::vector<std::string> surveyed = {""};
};

const std::vector<FormatEntry>& format_registry();

// A parsed spec: its entry, and a value for each of the entry's options, with defaults filled in.
struct FormatSpec {
  const FormatEntry* entry;
  OptionValues values;

  static FormatSpec parse(std::string_view spec);
  // Returns the canonical spec.
  [[nodiscard]] std::string text() const { return compose_spec(entry->name, values, entry->options); }
};

// Throws an error that quotes the spec if it is not valid.
Format parse_format(std::string_view spec);
std::vector<Format> parse_formats(const std::vector<std::string>& specs);
// Returns the formats that are analysed when the user names none.
const std::vector<std::string>& default_format_specs();
// Returns the formats that a survey compares by default.
std::vector<std::string> surveyed_format_specs();

}  // namespace quantscope
