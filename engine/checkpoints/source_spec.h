#pragma once

#include <string>

#include "engine/core/spec.h"

namespace quantscope {

// A path, or `text:OPTION=VALUE:...:PATH` taken apart.
struct PathSpec {
  std::string path;
  OptionValues text_options;  // empty for a plain path

  static PathSpec parse(const std::string& spec);
  [[nodiscard]] std::string text() const;
};

inline constexpr std::string_view kSeededSample = "sample:seed=";

// False for the forms that name no path.
bool is_path_spec(const std::string& spec);
// Without dots or a last slash, so that one place has one spelling. Symbolic links stay where they can.
std::string absolute_path(const std::string& path);
// It opens the same source from any folder.
std::string absolute_spec(const std::string& spec);
// Short enough for a title: a path's last part, or the spec.
std::string short_spec(const std::string& spec);

}  // namespace quantscope
