#include "engine/io/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <utility>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/results/csv.h"

namespace quantscope {

namespace fs = std::filesystem;

namespace {

constexpr const char* kOwnDescriptors = "/proc/self/fd";

// The links in a process's folder of descriptors lead to open files, and not to names that could be replaced.
bool is_descriptor(const fs::path& resolved) {
  const fs::path folder = resolved.parent_path();
  return folder.filename() == "fd" && folder.string().starts_with("/proc/");
}

// Follows symbolic links, even to a file that does not exist yet, but stops at a descriptor.
fs::path resolved_target(const fs::path& named, std::error_code& failure) {
  constexpr int kMostLinks = 40;
  fs::path path = fs::absolute(named, failure);
  for (int links = 0; !failure && links < kMostLinks; ++links) {
    path = fs::weakly_canonical(path.parent_path(), failure) / path.filename();
    std::error_code ignored;
    if (failure || is_descriptor(path) || !fs::is_symlink(path, ignored)) return path;
    path = path.parent_path() / fs::read_symlink(path, failure);
  }
  if (!failure) failure = std::make_error_code(std::errc::too_many_symbolic_link_levels);
  return path;
}

// Returns the number of the descriptor that the path names, if it is one of this process.
std::optional<int> own_descriptor(const fs::path& named) {
  std::error_code ignored;
  const fs::path path = resolved_target(named, ignored);
  const std::optional<Count> number = parse_count(path.filename().string());
  if (!number || *number > INT_MAX || !is_descriptor(path) ||
      !path.string().starts_with(fs::canonical("/proc/self", ignored).string() + '/'))
    return std::nullopt;
  return static_cast<int>(*number);
}

}  // namespace

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || is_descriptor(resolved_target(path, ignored));
}

OutputFile::OutputFile(fs::path target, const Paths& inputs, EarlierOutputTest is_earlier)
    : named_(std::move(target)) {
  std::error_code failure;
  if (named_.empty()) throw Error("the name of the output file is empty");
  if (named_ == "-") fail("this output needs a file; standard output is /dev/stdout");
  if (fs::is_directory(named_, failure)) fail("it is a folder");
  for (const fs::path& input : inputs) {
    if (fs::equivalent(named_, input, failure)) fail("it is one of the inputs");
  }
  if (is_stream(named_)) {
    open_stream();
  } else {
    target_ = resolved_target(named_, failure);
    if (failure) fail(failure.message());
    if (const std::string harm = harm_of_writing(target_, inputs, is_earlier); !harm.empty()) fail(harm);
    open_temporary();
  }
  if (stream_ == nullptr) fail(last_system_error());
}

void OutputFile::open_stream() {
  const std::optional<int> descriptor = own_descriptor(named_);
  if (!descriptor) {
    std::error_code ignored;
    stream_ = std::fopen(named_.c_str(), fs::is_regular_file(named_, ignored) ? "ae" : "we");
    return;
  }
  // Opening the path again would lose the position that the shell has left, which a copy shares.
  const int flags = fcntl(*descriptor, F_GETFL);
  if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) fail("it is not open for writing");
  stream_ = fdopen(fcntl(*descriptor, F_DUPFD_CLOEXEC, 0), "w");
}

void OutputFile::open_temporary() {
  std::error_code failure;
  const fs::file_status old = fs::status(target_, failure);
  if (fs::exists(old) && access(target_.c_str(), W_OK) != 0) fail(last_system_error());

  // An unnamed file leaves nothing behind if the process is killed, but not every file system offers one.
  const int unnamed = access(kOwnDescriptors, X_OK) != 0
                          ? -1
                          : open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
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
  if (waiting_ != nullptr) std::fclose(waiting_);
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail(last_system_error());
}

void OutputFile::reserve(Count bytes) {
  if (target_.empty() && waiting_ == nullptr) {
    const char* folder = std::getenv("TMPDIR");
    std::string name =
        std::string(folder != nullptr && *folder != 0 ? folder : "/var/tmp") + "/quantscope-XXXXXX";
    const int spool = mkostemp(name.data(), O_CLOEXEC);
    if (spool < 0) fail("it needs a temporary file in TMPDIR: " + last_system_error());
    unlink(name.c_str());
    waiting_ = std::exchange(stream_, fdopen(spool, "w+"));
    if (stream_ == nullptr) fail(last_system_error());
  }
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
  stamp_ = stamp_of(fileno(stream_)).value_or(FileStamp());
}

void OutputFile::send_spooled() {
  std::string piece(std::size_t{1} << 20U, '\0');
  while (const std::size_t got = std::fread(piece.data(), 1, piece.size(), stream_)) {
    if (std::fwrite(piece.data(), 1, got, waiting_) != got) break;
  }
  if (std::ferror(stream_) != 0 || std::ferror(waiting_) != 0 || std::fflush(waiting_) != 0)
    fail(last_system_error());
}

void OutputFile::close_temporary() {
  if (temporary_.empty()) {
    const std::string open_file = fmt::format("{}/{}", kOwnDescriptors, fileno(stream_));
    name_temporary([&] {
      return linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) fail(last_system_error());
}

void OutputFile::commit() {
  flush();
  if (waiting_ != nullptr) send_spooled();
  if (target_.empty()) return;
  close_temporary();
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(last_system_error());
  temporary_.clear();
}

bool OutputFile::commit_as_new() {
  if (target_.empty()) {
    commit();
    return true;
  }
  flush();
  close_temporary();
  // File systems differ in which of these they offer. After link(), the destructor removes the other name.
  if (link(temporary_.c_str(), target_.c_str()) == 0) return true;
  if (errno == EEXIST) return false;
  if (renameat2(AT_FDCWD, temporary_.c_str(), AT_FDCWD, target_.c_str(), RENAME_NOREPLACE) != 0) {
    if (errno == EEXIST) return false;
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(last_system_error());
  }
  temporary_.clear();
  return true;
}

void OutputFile::fail(const std::string& cause) const {
  throw Error(fmt::format("{}: cannot write: {}", named_.string(), cause));
}

void check_writable(const fs::path& target, const Paths& inputs, EarlierOutputTest is_earlier) {
  // A named pipe is not probed, because its reader would take the closing for the end of the data.
  if (!is_stream(target) || own_descriptor(target)) const OutputFile probe(target, inputs, is_earlier);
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
