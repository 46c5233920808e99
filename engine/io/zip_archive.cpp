#include "engine/io/zip_archive.h"

#include <fmt/core.h>
#include <zip.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "engine/io/limits.h"
#include "engine/io/spool.h"
#include "engine/io/zip_directory.h"

namespace quantscope {

// libzip's handle, which lists the entries and inflates the compressed ones.
class ZipArchive::State {
 public:
  explicit State(SharedFile file) : file_(std::move(file)) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* source = zip_source_file_create(file_->path().c_str(), file_->offset(),
                                                  static_cast<zip_int64_t>(file_->size()), &error);
    if (source != nullptr) archive_.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
    if (!archive_) zip_source_free(source);
    const int code = zip_error_code_zip(&error);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    file_->check_unchanged();  // libzip has opened the path again, and must have found the same file
    if (archive_) return;
    if (code == ZIP_ER_NOZIP) {
      file_->fail(fmt::format(
          "truncated: this zip archive ends after {} bytes, before the directory that would give its size; "
          "download or copy it again",
          file_->size()));
    }
    fail("its directory", cause);
  }

  [[nodiscard]] zip_t* archive() const { return archive_.get(); }
  [[nodiscard]] const SharedFile& file() const { return file_; }

  [[nodiscard]] zip_stat_t facts_of(Count index) {
    zip_stat_t facts;
    if (zip_stat_index(archive(), index, 0, &facts) != 0) fail("its directory", zip_strerror(archive()));
    return facts;
  }

  void read_inflated(const Entry& entry, Range bytes, void* out) {
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find(inflations_, entry.index, &Inflation::index);
    if (found == inflations_.end()) {
      // Each thread may be reading two tensors. Beyond that, the least recently used entry is dropped.
      if (inflations_.size() >= 2 * std::thread::hardware_concurrency() + 2) inflations_.pop_back();
      found = inflations_.emplace(inflations_.begin(), entry.index, open(entry));
    }
    inflations_.splice(inflations_.begin(), inflations_, found);
    try {
      inflate_to(*found, entry, bytes.end);
    } catch (...) {
      inflations_.pop_front();
      throw;
    }
    found->spool.read(bytes, out);
  }

  [[noreturn]] void fail(const std::string& part, const std::string& cause) const {
    file_->check_unchanged();
    file_->fail(
        fmt::format("cannot read {} in this zip archive: {}; download or save it again", part, cause));
  }

 private:
  struct Closer {
    void operator()(zip_file_t* entry) const { zip_fclose(entry); }
    void operator()(zip_t* archive) const { zip_discard(archive); }
  };
  using OpenEntry = std::unique_ptr<zip_file_t, Closer>;

  struct Inflation {
    Inflation(Count entry, OpenEntry opened) : index(entry), stream(std::move(opened)) {}

    Count index;
    OpenEntry stream;
    Spool spool;
  };

  OpenEntry open(const Entry& entry) {
    OpenEntry opened(zip_fopen_index(archive(), entry.index, 0));
    if (!opened) fail(entry.name, zip_strerror(archive()));
    return opened;
  }

  void inflate_to(Inflation& inflation, const Entry& entry, Count end) {
    constexpr Count kAtOnce = Count{1} << 18U;
    std::string buffer;
    while (inflation.spool.size() < end) {
      buffer.resize(std::min(kAtOnce, end - inflation.spool.size()));
      const zip_int64_t got = zip_fread(inflation.stream.get(), buffer.data(), buffer.size());
      if (got <= 0)
        fail(entry.name, got < 0 ? zip_file_strerror(inflation.stream.get()) : "it ends too early");
      inflation.spool.append(buffer.data(), static_cast<Count>(got));
      // Reading past the end makes libzip compare the checksum.
      if (inflation.spool.size() == entry.size && zip_fread(inflation.stream.get(), buffer.data(), 1) != 0)
        fail(entry.name, "its checksum or its size is wrong");
    }
  }

  SharedFile file_;
  std::mutex mutex_;
  std::unique_ptr<zip_t, Closer> archive_;
  std::list<Inflation> inflations_;  // the most recently used comes first
};

ZipArchive::ZipArchive(const SharedFile& file) {
  const Range directory = find_zip_directory(*file);
  state_ = std::make_shared<State>(file);
  const auto count = static_cast<Count>(zip_get_num_entries(state_->archive(), 0));
  check_tensor_count(*file, count);
  const std::vector<Count> headers = zip_header_offsets(file, directory);
  if (headers.size() != count) state_->fail("its directory", "Zip archive inconsistent");
  for (Count index = 0; index < count; ++index) {
    const zip_stat_t facts = state_->facts_of(index);
    entries_.push_back({facts.name, facts.size, index, headers[index]});
  }
}

RangeReader ZipArchive::bytes_of(const Entry& entry) const {
  if (entry.size == 0) return [](Range, void*) {};
  const zip_stat_t facts = state_->facts_of(entry.index);
  const InputFile& file = *state_->file();
  if (facts.encryption_method != ZIP_EM_NONE)
    file.fail(entry.name + " in this zip archive is encrypted; unpack it first");
  if (facts.comp_method == ZIP_CM_STORE) {
    if (entry.size > file.size()) fail_as_truncated(file, entry.size);
    // The local header is read on first use, so that opening an archive does not seek to every entry.
    return [shared = state_->file(), header = entry.header_offset, size = entry.size,
            offset = std::make_shared<std::atomic<Count>>(0)](Range bytes, void* out) {
      if (*offset == 0) *offset = zip_data_offset(*shared, header, size);
      shared->read({*offset + bytes.begin, *offset + bytes.end}, out);
    };
  }
  constexpr Count kBestDeflateRatio = 1032;
  if (entry.size > limits::kInflatedBytes ||
      entry.size / kBestDeflateRatio > std::min<Count>(facts.comp_size, file.size())) {
    file.fail(fmt::format("{} claims to inflate from {} to {} bytes; the limits are {} times, and {} bytes",
                          entry.name, facts.comp_size, entry.size, kBestDeflateRatio,
                          limits::kInflatedBytes));
  }
  return [state = state_, entry](Range bytes, void* out) { state->read_inflated(entry, bytes, out); };
}

}  // namespace quantscope
