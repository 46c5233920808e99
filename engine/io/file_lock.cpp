#include "engine/io/file_lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>

#include "engine/core/error.h"
#include "engine/core/job_control.h"

namespace quantscope {
namespace {

FileStamp stamp_in(const struct stat& status) {
  // Unsigned arithmetic, because a file may claim any date.
  return {status.st_ino, static_cast<Count>(status.st_size),
          static_cast<std::int64_t>(static_cast<Count>(status.st_mtim.tv_sec) * 1'000'000'000U +
                                    static_cast<Count>(status.st_mtim.tv_nsec))};
}

// Unlike flock(), a lock on a range of bytes also works over NFS and SMB. The byte lies beyond any file's
// end, because SMB keeps readers out of a locked range.
bool is_locked_by_another(int descriptor) {
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = off_t{1} << 40U, .l_len = 1};
  return fcntl(descriptor, F_OFD_SETLK, &range) != 0 &&
         (errno == EAGAIN || errno == EACCES || errno == EINTR);
}

}  // namespace

std::optional<FileStamp> stamp_of(const std::filesystem::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(stamp_in(status)) : std::nullopt;
}

std::optional<FileStamp> stamp_of(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? std::optional(stamp_in(status)) : std::nullopt;
}

FileLock::FileLock(const std::filesystem::path& path, const std::stop_token& stop) {
  while ((descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK)) >= 0) {
    // The last holder may have replaced the file between our opening and our locking it.
    if (!is_locked_by_another(descriptor_) && stamp_of(descriptor_) == stamp_of(path)) return;
    close(descriptor_);
    if (stop.stop_requested()) throw Cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  if (errno != ENOENT) throw Error(path.string() + ": cannot write: " + last_system_error());
}

FileLock::~FileLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace quantscope
