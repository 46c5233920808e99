// Lists the files that an analysis reads.
#pragma once

#include <algorithm>

#include "engine/calibration/importance.h"
#include "engine/formats/format.h"
#include "engine/io/output_file.h"

namespace quantscope {

// Returns the source's files, and its folder if that was opened as a whole.
inline Paths files_behind(const Catalog& catalog) {
  Paths files = catalog.files;
  std::error_code ignored;
  if (std::filesystem::is_directory(catalog.label, ignored) && !files.empty()) {
    files.emplace_back(catalog.label + "/.");
  } else if (catalog.is_folder) {
    files.push_back(catalog.folder);
  }
  return files;
}

// Returns the files of the source, the formats and the importance, which no output may replace. `importance`
// may be null.
inline Paths files_behind(const Catalog& catalog, const std::vector<Format>& formats,
                          const Importance* importance) {
  Paths files = files_behind(catalog);
  if (importance != nullptr) std::ranges::copy(importance->files, std::back_inserter(files));
  for (const Format& format : formats) std::ranges::copy(format.files, std::back_inserter(files));
  return files;
}

}  // namespace quantscope
