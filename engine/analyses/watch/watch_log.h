// The log of a training run: a line of JSON for each record, after one that gives the version.
#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>

#include "engine/core/notice.h"
#include "engine/core/option_fields.h"

namespace quantscope {

// One metric under one format, estimator or optimizer. NaN stands for no value.
struct WatchSeries {
  std::string metric;  // a column's name
  std::string variant;
  double total = 0;
  std::string verdict;
  std::vector<double> values;  // one for each of the record's tensors
};

struct WatchRecord {
  Count step = 0;
  std::shared_ptr<const Words> tensors;
  std::vector<WatchSeries> series;
  Words warnings;
};

struct WatchLog {
  std::vector<WatchRecord> records;  // by rising step
  Count damaged = 0;                 // whole lines that are no records
  Count superseded = 0;              // records from beyond the step at which a later run began
};

// A last line that is not finished is left out, because it may be being written.
WatchLog read_watch_log(const std::filesystem::path& path, const std::stop_token& stop = {});

class WatchLogWriter {
 public:
  // Begins the log unless it exists. Throws if the path holds any other file.
  explicit WatchLogWriter(const std::filesystem::path& path);

  // The record is on the disk when this returns. `run_start` is the step from which this run began.
  void append(const WatchRecord& record, Count run_start);

 private:
  // Opens the file anew, so that a log that has been removed is begun again.
  void append_text(const std::string& line) const;

  std::filesystem::path path_;
  bool has_begun_ = false;
};

}  // namespace quantscope
