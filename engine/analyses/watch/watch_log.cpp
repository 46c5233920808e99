#include "engine/analyses/watch/watch_log.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/core/text.h"
#include "engine/io/file_kind.h"
#include "engine/io/json/json_fields.h"

namespace quantscope {
namespace {

constexpr Count kWatchLogVersion = 1;
constexpr Count kMostWatchLogBytes = 1'000'000'000;

Json series_json(const WatchSeries& series) {
  Json json = {{"metric", series.metric},
               {"variant", json_bytes(series.variant)},
               {"total", json_number(series.total)}};
  if (!series.verdict.empty()) json["verdict"] = series.verdict;
  json["values"] = json_each(series.values, json_number);
  return json;
}

void require_watch_log(const InputFile& file, Count more_bytes) {
  if (!is_watch_log(file.path()))
    file.fail("this is not the log that quantscope.torch.watch keeps of a training run");
  if (file.size() + more_bytes > kMostWatchLogBytes)
    file.fail(fmt::format("a log may have {} bytes; begin another", kMostWatchLogBytes));
  const std::string head = file.read_text({0, std::min<Count>(file.size(), 4096)});
  require_version(
      file, "log",
      json_as<Count>(json_member(parse_json_object(split(head, '\n').front(), file), kWatchLogKey)),
      kWatchLogVersion);
}

// Returns the step from which its run began, if this is the run's first record. `record` comes with the
// tensors of the one before, so that equal lists are held once.
std::optional<Count> read_watch_record(const JsonFields& fields, WatchRecord& record) {
  const auto number_of = [](const Json& value) { return json_as<double>(value).value_or(NAN); };
  record.step = fields.get<Count>("step");
  if (auto names = fields.get<Words>("tensors"); names != *record.tensors)
    record.tensors = std::make_shared<const Words>(std::move(names));
  record.warnings = fields.optional<Words>("warnings").value_or(Words());
  for (const JsonFields& series : fields.objects("series")) {
    record.series.push_back({series.get<std::string>("metric"), series.get<std::string>("variant"),
                             number_of(json_member(series.json(), "total")),
                             series.optional<std::string>("verdict").value_or(""),
                             json_each(series.list("values"), number_of)});
    if (record.series.back().values.size() != record.tensors->size()) series.reject("its length is wrong");
  }
  return fields.optional<Count>("run_start");
}

}  // namespace

WatchLog read_watch_log(const std::filesystem::path& path, const std::stop_token& stop) {
  const InputFile file(path);
  require_watch_log(file, 0);
  std::ifstream lines(path, std::ios::binary);
  std::string line;
  std::getline(lines, line);
  WatchLog log;
  auto tensors = std::make_shared<const Words>();
  while (std::getline(lines, line)) {
    if (stop.stop_requested()) throw Cancelled();
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      const Json json = parse_json_object(line, file, line.size());
      WatchRecord record{.tensors = tensors};
      const std::optional<Count> run_start = read_watch_record({json, file, "a record"}, record);
      for (; !log.records.empty() && (log.records.back().step >= record.step ||
                                      log.records.back().step > run_start.value_or(UINT64_MAX));
           ++log.superseded)
        log.records.pop_back();
      tensors = record.tensors;
      log.records.push_back(std::move(record));
    } catch (const Error&) {
      log.damaged += lines.eof() ? 0 : 1;
    }
  }
  return log;
}

WatchLogWriter::WatchLogWriter(const std::filesystem::path& path) : path_(std::filesystem::absolute(path)) {
  append_text({});
}

void WatchLogWriter::append(const WatchRecord& record, Count run_start) {
  Json json = {{"step", record.step}};
  if (!has_begun_) json["run_start"] = run_start;
  if (!record.warnings.empty()) json["warnings"] = json_each(record.warnings, json_bytes);
  json["tensors"] = json_each(*record.tensors, json_bytes);
  json["series"] = json_each(record.series, series_json);
  append_text(json.dump() + '\n');
  has_begun_ = true;
}

void WatchLogWriter::append_text(const std::string& line) const {
  std::error_code ignored;
  std::string text = Json{{kWatchLogKey, kWatchLogVersion}}.dump() + '\n' + line;
  if (std::filesystem::exists(path_, ignored) && std::filesystem::file_size(path_, ignored) != 0) {
    const InputFile existing(path_);
    require_watch_log(existing, line.size());
    // A crash may have left the last line unfinished.
    text = (existing.read_text({existing.size() - 1, existing.size()}) == "\n" ? "" : "\n") + line;
  }
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path_.c_str(), "ae"), std::fclose);
  // Without a buffer the line is one write, so the lines of several processes do not mix.
  if (!file || std::setvbuf(file.get(), nullptr, _IONBF, 0) != 0 ||
      std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      fdatasync(fileno(file.get())) != 0)
    throw Error(path_.string() + ": cannot write: " + last_system_error());
}

}  // namespace quantscope
