// A command line as a workspace holds it: the command's words, its sources, and then its options.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace quantscope {

using Words = std::vector<std::string>;
// By the name of a command's option, or by a plain word for what only the window has.
using PageSettings = std::map<std::string, Words>;

// A value that begins with a dash is joined to its option.
void add_option(Words& command, const std::string& option, const std::string& value);

// Its sources are under SOURCE, and a flag has the value "on".
PageSettings options_of(const Words& command);

using PathChange = std::function<std::string(const std::string& path)>;
// Of SOURCE or an option. A value that names no path stays as it is.
std::string with_path(const std::string& option, const std::string& value, const PathChange& change);
Words with_paths(const Words& command, const PathChange& change);
PageSettings with_paths(PageSettings settings, const PathChange& change);

}  // namespace quantscope
