#include "engine/checkpoints/load_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/checkpoints/open_source.h"
#include "engine/core/error.h"
#include "engine/core/tensor_view.h"
#include "engine/core/text.h"
#include "engine/formats/codebooks.h"
#include "engine/formats/registry.h"

namespace quantscope {

std::string read_levels(const std::string& path, std::vector<std::filesystem::path>* files) {
  constexpr Count kMostRead = 4096;  // enough to say that there are too many
  const auto source = open_source(path);
  const Catalog& catalog = source->catalog();
  if (catalog.tensors.size() != 1 || catalog.tensors[0].content != TensorInfo::Content::floats)
    throw Error(path + ": a codebook's file must hold one tensor of floats, or one list of numbers");
  // The user never sees this file's notes, so an ambiguity must be an error.
  if (const Notice* doubt = find_notice(catalog.notes, NoticeKind::ambiguous))
    throw Error(fmt::format("{}: {} Mend the file, or type the levels", path, doubt->text));
  const TensorView view(*source, 0);
  const std::vector<float> values = read_floats(view, {0, std::min(view.size(), kMostRead)});
  if (files != nullptr) *files = catalog.files;
  try {
    return fmt::format("{}", fmt::join(normalised_levels({values.begin(), values.end()}), ","));
  } catch (const Error& failure) {
    throw Error(path + ": " + failure.what());
  }
}

Format load_format(const std::string& spec) {
  std::vector<std::string> parts = split(spec, ':');
  const auto file = std::ranges::find_if(
      parts, [](const std::string& part) { return lower_case(trim(part)).starts_with("file="); });
  if (file == parts.end()) return parse_format(spec);
  const std::vector<OptionInfo>& options = FormatSpec::parse(parts[0]).entry->options;
  if (std::ranges::count(options, kLevelsOption, &OptionInfo::key) == 0) return parse_format(spec);
  // The path may have colons of its own, up to what looks like the next option.
  const auto end = std::find_if(file + 1, parts.end(), [&](const std::string& part) {
    return part.find('=') != std::string::npos && part.find('/') == std::string::npos;
  });
  const std::string path = join({file, end}, ":").substr(file->find('=') + 1);
  std::vector<std::filesystem::path> files;
  *file = fmt::format("{}={}", kLevelsOption, read_levels(path, &files));
  parts.erase(file + 1, end);
  Format format = parse_format(join(parts, ":"));
  format.spec = spec;
  format.files = std::move(files);
  return format;
}

std::vector<std::filesystem::path> codebook_files(const std::vector<std::string>& specs) {
  std::vector<std::filesystem::path> files;
  for (const std::string& spec : specs) {
    if (lower_case(spec).find("file=") != std::string::npos)
      std::ranges::copy(load_format(spec).files, std::back_inserter(files));
  }
  return files;
}

std::vector<Format> load_formats(const std::vector<std::string>& specs) {
  std::vector<Format> formats(specs.size());
  std::ranges::transform(specs, formats.begin(), load_format);
  return formats;
}

}  // namespace quantscope
