#include "engine/io/zip_archive.h"

#include <fmt/core.h>
#include <zip.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "engine/io/limits.h"
#include "engine/io/spool.h"

namespace quantscope {

// libzip reads through our file, so that one which changes gives the same errors as any other.
class ZipArchive::State {
 public:
  explicit State(SharedFile file) : file_(std::move(file)) {
    zip_error_init(&error_);
    zip_source_t* source = zip_source_function_create(serve, this, &error_);
    archive_.reset(source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, &error_) : nullptr);
    if (archive_) return;
    zip_source_free(source);
    if (zip_error_code_zip(&error_) == ZIP_ER_NOZIP && !failure_) {
      file_->fail(fmt::format(
          "truncated: this zip archive ends after {} bytes, before the directory that would give its size; "
          "download or copy it again",
          file_->size()));
    }
    const std::string cause = zip_error_strerror(&error_);
    zip_error_fini(&error_);
    fail("its directory", cause);
  }

  [[nodiscard]] zip_t* archive() const { return archive_.get(); }
  [[nodiscard]] const SharedFile& file() const { return file_; }

  [[nodiscard]] zip_stat_t facts_of(Count index) {
    zip_stat_t facts;
    if (zip_stat_index(archive(), index, 0, &facts) != 0) fail("its directory", zip_strerror(archive()));
    return facts;
  }

  // libzip does not tell where an entry's bytes begin, but it shows it by reading the first.
  Count offset_of(Count index) {
    const std::scoped_lock lock(mutex_);
    offsets_.resize(std::max<Count>(offsets_.size(), index + 1));
    if (offsets_[index] > 0) return offsets_[index];
    const zip_stat_t facts = facts_of(index);
    const Entry entry{facts.name, facts.size, index};
    char first = 0;
    const OpenEntry opened = open(entry, ZIP_FL_COMPRESSED);
    if (zip_fread(opened.get(), &first, 1) != 1) fail(entry.name, zip_file_strerror(opened.get()));
    if (entry.size > file_->size() - last_read_at_)
      fail_as_truncated(*file_, last_read_at_ + std::min(entry.size, kMaxElements));
    return offsets_[index] = last_read_at_;
  }

  void read_inflated(const Entry& entry, Range bytes, void* out) {
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find(inflations_, entry.index, &Inflation::index);
    if (found == inflations_.end()) {
      // Every thread may be at work on two tensors.
      if (inflations_.size() >= 2 * std::thread::hardware_concurrency() + 2) inflations_.pop_back();
      found = inflations_.emplace(inflations_.begin(), entry.index, open(entry, 0));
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

  OpenEntry open(const Entry& entry, zip_flags_t flags) {
    OpenEntry opened(zip_fopen_index(archive(), entry.index, flags));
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

  [[noreturn]] void fail(const std::string& part, const std::string& cause) {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    file_->check_unchanged();
    file_->fail(
        fmt::format("cannot read {} in this zip archive: {}; download or save it again", part, cause));
  }

  // libzip takes an entry's header in several small reads.
  void read_through_window(Range bytes, void* out) {
    constexpr Count kWindowBytes = 1024;
    if (bytes.size() >= kWindowBytes) return file_->read(bytes, out);
    if (bytes.begin < window_from_ || bytes.end > window_from_ + window_.size()) {
      window_ = file_->read_text({bytes.begin, std::min(bytes.begin + kWindowBytes, file_->size())});
      window_from_ = bytes.begin;
    }
    window_.copy(static_cast<char*>(out), bytes.size(), bytes.begin - window_from_);
  }

  zip_int64_t read_for_libzip(void* out, Count wanted) {
    const Count bytes = std::min(wanted, file_->size() - position_);
    try {
      if (!archive_) directory_bytes_ += bytes;
      if (directory_bytes_ > limits::kHeaderBytes)
        file_->fail(fmt::format("its directory is larger than the limit of {} bytes", limits::kHeaderBytes));
      read_through_window({position_, position_ + bytes}, out);
    } catch (...) {
      failure_ = std::current_exception();  // it cannot pass through C
      zip_error_set(&error_, ZIP_ER_READ, 0);
      return -1;
    }
    last_read_at_ = std::exchange(position_, position_ + bytes);
    return static_cast<zip_int64_t>(bytes);
  }

  static zip_int64_t serve(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    State& self = *static_cast<State*>(state);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_READ: return self.read_for_libzip(data, length);
      case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(self.position_);
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&self.error_, data, length);
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t target =
            zip_source_seek_compute_offset(self.position_, self.file_->size(), data, length, &self.error_);
        if (target >= 0) self.position_ = static_cast<Count>(target);
        return target >= 0 ? 0 : -1;
      }
      case ZIP_SOURCE_STAT: {
        auto* facts = static_cast<zip_stat_t*>(data);
        facts->size = self.file_->size();
        facts->valid |= ZIP_STAT_SIZE;
        return sizeof *facts;
      }
      default: return 0;
    }
  }

  SharedFile file_;
  zip_error_t error_{};
  Count position_ = 0;
  Count last_read_at_ = 0;
  Count directory_bytes_ = 0;
  Count window_from_ = 0;
  std::string window_;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::unique_ptr<zip_t, Closer> archive_;
  std::vector<Count> offsets_;       // by entry, once it has been read
  std::list<Inflation> inflations_;  // the latest first
};

ZipArchive::ZipArchive(const SharedFile& file) : state_(std::make_shared<State>(file)) {
  const auto count = static_cast<Count>(zip_get_num_entries(state_->archive(), 0));
  check_tensor_count(*file, count);
  for (Count index = 0; index < count; ++index) {
    const zip_stat_t facts = state_->facts_of(index);
    entries_.push_back({facts.name, facts.size, index});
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
    return [state = state_, index = entry.index](Range bytes, void* out) {
      const Count offset = state->offset_of(index);
      state->file()->read({offset + bytes.begin, offset + bytes.end}, out);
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
