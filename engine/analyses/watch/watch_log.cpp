#include "engine/analyses/watch/watch_log.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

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

// Returns the record's first step, if it begins a run. `record` comes with the tensors of the one before.
std::optional<Count> read_watch_record(const JsonFields& fields, WatchRecord& record) {
  const auto number_of = [](const Json& value) { return json_as<double>(value).value_or(NAN); };
  record.step = fields.get<Count>("step");
  if (fields.has("tensors")) record.tensors = std::make_shared<const Words>(fields.get<Words>("tensors"));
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
  if (!is_watch_log(path)) file.fail("this is not a log that quantscope.torch.watch has written");
  if (file.size() > kMostWatchLogBytes)
    file.fail(fmt::format("a log may have {} bytes, and this has {}", kMostWatchLogBytes, file.size()));
  std::ifstream lines(path, std::ios::binary);
  std::string line;
  std::getline(lines, line);
  require_version(file, "log", json_as<Count>(json_member(parse_json_object(line, file), kWatchLogKey)),
                  kWatchLogVersion);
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
  append_text([](bool) { return std::string(); });
}

void WatchLogWriter::append(const WatchRecord& record, Count run_start) {
  append_text([&](bool is_new_file) {
    Json json = {{"step", record.step}};
    if (!written_tensors_) json["run_start"] = run_start;
    if (is_new_file || !written_tensors_ || *written_tensors_ != *record.tensors)
      json["tensors"] = json_each(*record.tensors, json_bytes);
    if (!record.warnings.empty()) json["warnings"] = json_each(record.warnings, json_bytes);
    json["series"] = json_each(record.series, series_json);
    return json.dump() + '\n';
  });
  written_tensors_ = record.tensors;
}

void WatchLogWriter::append_text(const std::function<std::string(bool)>& make_text) const {
  const auto fail = [&](const std::string& cause) {
    throw Error(path_.string() + ": cannot write: " + cause);
  };
  std::error_code failure;
  const bool is_new = !std::filesystem::exists(path_, failure) ||
                      (std::filesystem::is_regular_file(path_, failure) && std::filesystem::is_empty(path_));
  if (!is_new && !is_watch_log(path_)) fail("it is there, and is not the log of a training run");
  std::string text = Json{{kWatchLogKey, kWatchLogVersion}}.dump() + '\n';
  if (!is_new) {
    // A crash may have left the last line unfinished.
    const InputFile existing(path_);
    text = existing.read_text({existing.size() - 1, existing.size()}) == "\n" ? "" : "\n";
  }
  text += make_text(is_new);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path_.c_str(), "ae"), std::fclose);
  // Without a buffer the line is one write, so the lines of several processes do not mix.
  if (!file || std::setvbuf(file.get(), nullptr, _IONBF, 0) != 0 ||
      std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      fdatasync(fileno(file.get())) != 0)
    fail(last_system_error());
}

}  // namespace quantscope
