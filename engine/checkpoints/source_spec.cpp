#include "engine/checkpoints/source_spec.h"

#include "engine/checkpoints/model_folder.h"
#include "engine/checkpoints/synthetic/sample_lm.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/text/text_layout.h"

namespace quantscope {

PathSpec PathSpec::parse(const std::string& spec) {
  if (!spec.starts_with("text:") || is_present(spec)) return {spec};
  const std::vector<std::string> parts = split(spec, ':');
  auto path = parts.begin() + 1;
  while (path + 1 != parts.end() && path->find('=') != std::string::npos &&
         path->find('/') == std::string::npos)
    ++path;
  return {join({path, parts.end()}, ":"),
          parse_options({parts.begin() + 1, path}, quantscope::text_options(), spec)};
}

std::string PathSpec::text() const {
  const std::string prefix = compose_spec("text", text_options, quantscope::text_options());
  return prefix == "text" ? path : prefix + ':' + path;
}

bool is_path_spec(const std::string& spec) {
  // A file of this name opened before the built-in model existed, and still does.
  if (spec == kSampleLm) return is_present(spec);
  return spec != "sample" && !spec.starts_with(kSeededSample) && !spec.starts_with("hf:") &&
         !spec.starts_with("random:") && !is_memory_spec(spec);
}

bool is_memory_spec(const std::string& spec) {
  return spec.starts_with(kInMemory) && !is_present(spec);
}

void fail_as_not_saved(const std::string& spec) {
  throw Error(short_spec(spec) + " was in the memory of a Python process, and its values were not saved");
}

std::string absolute_path(const std::string& path) {
  std::filesystem::path whole;
  std::error_code ignored;
  for (const std::filesystem::path& part : std::filesystem::absolute(path)) {
    if (part == ".." && std::filesystem::is_symlink(whole, ignored))
      whole = std::filesystem::weakly_canonical(whole, ignored);
    if (part == "..") whole = whole.parent_path();
    if (part != ".." && part != "." && !part.empty()) whole /= part;
  }
  return whole.string();
}

std::string absolute_spec(const std::string& spec) {
  if (!is_path_spec(spec)) return spec;
  PathSpec parsed = PathSpec::parse(spec);
  parsed.path = absolute_path(parsed.path);
  return parsed.text();
}

std::string short_spec(const std::string& spec) {
  if (is_memory_spec(spec)) return spec.substr(kInMemory.size());
  if (!is_path_spec(spec)) return spec.starts_with("hf:") ? spec.substr(3) : spec;
  const std::filesystem::path path = std::filesystem::path(PathSpec::parse(spec).path).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).filename().string();
}

}  // namespace quantscope
