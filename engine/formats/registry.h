// Every format by name. Menus, help and tests loop over this.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/core/spec.h"
#include "engine/formats/format.h"

namespace quantscope {

struct FormatEntry {
  std::string name;
  std::string description;
  std::vector<OptionInfo> options;
  Format (*build)(const OptionValues&);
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

}  // namespace quantscope
