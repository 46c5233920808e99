// Parses and normalises the specs that name sources.
#pragma once

#include <string>

#include "engine/core/spec.h"

namespace quantscope {

// A parsed spec that is either a plain path or `text:OPTION=VALUE:...:PATH`.
struct PathSpec {
  std::string path;
  OptionValues text_options;  // empty for a plain path

  static PathSpec parse(const std::string& spec);
  [[nodiscard]] std::string text() const;
};

inline constexpr std::string_view kSeededSample = "sample:seed=";
// It begins the name of tensors that a caller has passed from its own memory.
inline constexpr std::string_view kInMemory = "memory:";

// False for `sample`, `sample-lm`, `random:`, `hf:` and `memory:` specs.
bool is_path_spec(const std::string& spec);
bool is_memory_spec(const std::string& spec);
// Throws the error for such a spec in any other process than the one that had the tensors.
[[noreturn]] void fail_as_not_saved(const std::string& spec);
// Returns an absolute path without `.`, `..` or a final slash, so that one place has one spelling. A symbolic
// link is resolved only if `..` follows it.
std::string absolute_path(const std::string& path);
// Returns a spec that opens the same source from any working directory.
std::string absolute_spec(const std::string& spec);
// Returns a name that is short enough for a title: a path's last part, a repository's name, or else the spec.
std::string short_spec(const std::string& spec);

}  // namespace quantscope
