#include "engine/io/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <utility>

#include "engine/core/error.h"
#include "engine/results/csv.h"

namespace quantscope {

namespace fs = std::filesystem;

namespace {

constexpr const char* kOwnDescriptors = "/proc/self/fd";

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

}  // namespace

OutputFile::OutputFile(fs::path target, const Paths& inputs) : named_(std::move(target)) {
  std::error_code ignored;
  if (named_.empty()) throw Error("the name of the output file is empty");
  if (named_ == "-") fail("this output needs a file; standard output is /dev/stdout");
  for (const fs::path& input : inputs) {
    if (fs::equivalent(named_, input, ignored)) fail("it is one of the inputs");
  }
  if (fs::is_directory(named_, ignored)) fail("it is a folder");
  if (is_stream(named_)) {
    stream_ = std::fopen(named_.c_str(), "we");
  } else {
    open_temporary();
  }
  if (stream_ == nullptr) fail(last_system_error());
}

void OutputFile::open_temporary() {
  std::error_code failure;
  target_ = fs::weakly_canonical(named_, failure);
  if (failure) fail(failure.message());
  const fs::file_status old = fs::status(target_, failure);
  if (fs::exists(old) && access(target_.c_str(), W_OK) != 0) fail(last_system_error());

  // An unnamed file leaves nothing behind if the process is killed, but not every file system offers one.
  const int unnamed = access(kOwnDescriptors, X_OK) != 0
                          ? -1
                          : open(fs::absolute(target_, failure).parent_path().c_str(),
                                 O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (unnamed >= 0) {
    stream_ = fdopen(unnamed, "w");
  } else {
    name_temporary([&] { return (stream_ = std::fopen(temporary_.c_str(), "wxe")) != nullptr; });
  }
  if (stream_ != nullptr && fs::exists(old)) fchmod(fileno(stream_), static_cast<mode_t>(old.permissions()));
}

void OutputFile::name_temporary(const std::function<bool()>& create) {
  static std::atomic<int> serial = 0;
  while (true) {
    temporary_ = target_.parent_path() / fmt::format(".quantscope-{}-{}.tmp", getpid(), serial++);
    if (create()) return;
    temporary_.clear();
    if (errno != EEXIST) fail(last_system_error());
  }
}

OutputFile::~OutputFile() {
  if (stream_ != nullptr) std::fclose(stream_);
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail(last_system_error());
}

void OutputFile::reserve(Count bytes) {
  if (target_.empty()) fail("a checkpoint cannot go to a pipe or a device");
  // Allocating the space reveals a full disk before the work is done. Some file systems can only set the
  // size.
  const auto size = static_cast<off_t>(bytes);
  if (fallocate(fileno(stream_), 0, 0, size) != 0 &&
      (errno != EOPNOTSUPP || ftruncate(fileno(stream_), size) != 0))
    fail(last_system_error());
}

void OutputFile::write_at(Count offset, const void* data, Count bytes) {
  for (Count done = 0; done < bytes;) {
    const ssize_t written = pwrite(fileno(stream_), static_cast<const char*>(data) + done, bytes - done,
                                   static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) fail(last_system_error());
    done += std::max<ssize_t>(written, 0);
  }
}

void OutputFile::flush() {
  if (std::fflush(stream_) != 0 || (!target_.empty() && fsync(fileno(stream_)) != 0))
    fail(last_system_error());
}

void OutputFile::commit() {
  flush();
  if (target_.empty()) return;
  if (temporary_.empty()) {
    const std::string open_file = fmt::format("{}/{}", kOwnDescriptors, fileno(stream_));
    name_temporary([&] {
      return linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (std::fclose(std::exchange(stream_, nullptr)) != 0 ||
      std::rename(temporary_.c_str(), target_.c_str()) != 0)
    fail(last_system_error());
  temporary_.clear();
}

void OutputFile::fail(const std::string& cause) const {
  throw Error(fmt::format("{}: cannot write: {}", named_.string(), cause));
}

void check_writable(const fs::path& target, const Paths& inputs) {
  // A pipe is not probed, because its reader would take the closing for the end of the data.
  if (!is_stream(target)) const OutputFile probe(target, inputs);
}

void save_file(std::string_view bytes, const fs::path& target, const Paths& inputs) {
  OutputFile file(target, inputs);
  file.write(bytes);
  file.commit();
}

void save_csv(const Table& table, const fs::path& target, const Paths& inputs, const std::stop_token& stop) {
  OutputFile file(target, inputs);
  write_csv(table, [&](std::string_view line) {
    if (stop.stop_requested()) throw Cancelled();
    file.write(line);
  });
  file.commit();
}

}  // namespace quantscope
