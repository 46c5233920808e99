#include "engine/checkpoints/load_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/checkpoints/open_source.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/error.h"
#include "engine/core/tensor_view.h"
#include "engine/core/text.h"
#include "engine/formats/codebooks.h"
#include "engine/formats/registry.h"
#include "engine/io/text/text_layout.h"

namespace quantscope {
namespace {

// In a table of two columns, one that counts 0, 1, 2 and so on holds the codes. This leaves the other.
void drop_column_of_codes(std::vector<float>& table) {
  for (const std::size_t codes : {0, 1}) {
    std::vector<float> levels;
    for (std::size_t row = 0; 2 * row < table.size() && table[2 * row + codes] == static_cast<float>(row);
         ++row)
      levels.push_back(table[2 * row + 1 - codes]);
    if (levels.size() < 3 || 2 * levels.size() != table.size()) continue;
    table = std::move(levels);
    return;
  }
}

}  // namespace

FileLevels read_levels(const std::string& path) {
  constexpr Count kMostRead = 4096;  // enough to say that there are too many
  const auto source = open_source(path);
  const Catalog& catalog = source->catalog();
  if (catalog.tensors.size() != 1 || catalog.tensors[0].content != TensorInfo::Content::floats)
    throw Error(path + ": a codebook's file must hold one tensor of floats, or one list of numbers");
  // One level more or fewer makes another format, so an ambiguity is an error.
  if (const Notice* doubt = find_notice(catalog.notes, NoticeKind::ambiguous))
    throw Error(fmt::format("{}: {} Mend the file, type the levels, or give file=text:OPTION=VALUE:PATH",
                            path, doubt->text));
  const TensorView view(*source, 0);
  std::vector<float> values = read_floats(view, {0, std::min(view.size(), kMostRead)});
  if (catalog.is_text && view.info().shape.size() == 2 && view.columns() == 2) drop_column_of_codes(values);
  try {
    const std::vector<float> levels = normalised_levels({values.begin(), values.end()});
    FileLevels read{fmt::format("{}", fmt::join(levels, ",")), catalog.files};
    if (catalog.is_text)
      read.note = fmt::format("The codebook {} has {}. {}", short_spec(path), counted(levels.size(), "level"),
                              join(texts_of(catalog.notes), " "));
    return read;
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
    const std::size_t equals = part.find('=');
    return equals != std::string::npos && part.find('/') == std::string::npos &&
           std::ranges::count(text_options(), part.substr(0, equals), &OptionInfo::key) == 0;
  });
  const std::string path = join({file, end}, ":").substr(file->find('=') + 1);
  FileLevels read = read_levels(path);
  *file = fmt::format("{}={}", kLevelsOption, read.levels);
  parts.erase(file + 1, end);
  Format format = parse_format(join(parts, ":"));
  format.spec = spec;
  format.files = std::move(read.files);
  format.note = std::move(read.note);
  return format;
}

std::vector<Format> formats_from_files(const std::vector<std::string>& specs) {
  std::vector<Format> formats;
  for (const std::string& spec : specs) {
    if (lower_case(spec).find("file=") != std::string::npos) formats.push_back(load_format(spec));
  }
  return formats;
}

std::vector<Format> load_formats(const std::vector<std::string>& specs) {
  std::vector<Format> formats(specs.size());
  std::ranges::transform(specs, formats.begin(), load_format);
  return formats;
}

}  // namespace quantscope
