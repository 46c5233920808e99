#include "engine/core/machine.h"

#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <fstream>

#include <csignal>
#include "engine/core/text.h"

namespace quantscope {
namespace {

// Returns the value of a key in a file of `key: value` lines, or an empty string.
std::string field_of(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return {};
}

}  // namespace

std::string processor_name() {
  static const std::string name = field_of("/proc/cpuinfo", "model name");
  return name.empty() ? "unknown processor" : name;
}

std::string system_name() {
  constexpr std::string_view kKey = "PRETTY_NAME=";
  std::string release;
  std::ifstream file("/etc/os-release");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(kKey)) release = replace_all(line.substr(kKey.size()), "\"", "") + ", ";
  }
  utsname kernel{};
  uname(&kernel);
  return release + kernel.sysname + ' ' + kernel.release;
}

std::string utc_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

void prepare_process() {
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then fails the write, which is reported
  // Unless TZ is set, the C library looks at the zone's file again for the date of every entry of a zip
  // archive.
  setenv("TZ", ":/etc/localtime", 0);
  // A model folder keeps all of its files open at once.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65'536));
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

Count available_memory() {
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  Count bytes = address_space.rlim_cur;
  if (const auto kilobytes = parse_count(split(field_of("/proc/meminfo", "MemAvailable"), ' ').front())) {
    bytes = std::min(bytes, *kilobytes * 1024);
  }
  if (Count limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) bytes = std::min(bytes, limit);
  return bytes;
}

}  // namespace quantscope
