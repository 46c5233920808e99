#include "engine/io/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "engine/core/error.h"

namespace quantscope {
namespace {

constexpr Count kMostInMemory = Count{4} << 20U;

// /var/tmp is preferred, because /tmp is often held in memory.
std::string spool_folder() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

[[noreturn]] void fail_to_spool() {
  const std::string cause = last_system_error();
  throw Error(spool_folder() + ": cannot keep temporary values there: " + cause +
              "; set TMPDIR to a folder with room");
}

template <class Byte, class Transfer>
void transfer_all(int descriptor, Byte* bytes, Range range, Transfer transfer) {
  while (!range.empty()) {
    const ssize_t done = transfer(descriptor, bytes, range.size(), static_cast<off_t>(range.begin));
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) fail_to_spool();
    bytes += done;
    range.begin += static_cast<Count>(done);
  }
}

}  // namespace

Spool::~Spool() {
  if (tail_ >= 0) close(tail_);
}

void Spool::append(const void* data, Count bytes) {
  const Count in_memory = std::min(bytes, kMostInMemory - head_.size());
  head_.append(static_cast<const char*>(data), in_memory);
  if (in_memory == bytes) return;
  if (tail_ < 0) {
    std::string path = spool_folder() + "/quantscope-XXXXXX";
    tail_ = mkostemp(path.data(), O_CLOEXEC);
    if (tail_ < 0) fail_to_spool();
    unlink(path.c_str());
  }
  transfer_all(tail_, static_cast<const char*>(data) + in_memory,
               {tail_bytes_, tail_bytes_ + bytes - in_memory}, pwrite);
  tail_bytes_ += bytes - in_memory;
}

void Spool::read(Range bytes, void* out) const {
  const Count in_memory =
      bytes.begin < head_.size() ? head_.copy(static_cast<char*>(out), bytes.size(), bytes.begin) : 0;
  if (in_memory < bytes.size())
    transfer_all(tail_, static_cast<char*>(out) + in_memory,
                 {bytes.begin + in_memory - head_.size(), bytes.end - head_.size()}, pread);
}

}  // namespace quantscope
