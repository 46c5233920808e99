#include "engine/io/torch/distributed_checkpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "engine/io/limits.h"
#include "engine/io/tensor_parts.h"
#include "engine/io/torch/chunked_reader.h"
#include "engine/io/torch/torch_file.h"
#include "engine/io/torch/torch_storage.h"

namespace quantscope {
namespace {

// One chunk, and the part of a .distcp file that holds it.
struct SavedChunk {
  Shape offsets;
  Shape sizes;
  SharedFile file;
  Range bytes;
};

StoredTensor open_saved_chunk(const SavedChunk& chunk, const std::string& name) {
  const auto part = std::make_shared<const InputFile>(chunk.file, chunk.bytes);
  const ZipArchive archive(part);
  std::vector<StoredTensor> tensors;
  if (find_torch_pickle(archive) != nullptr) tensors = read_torch_zip(part, archive).tensors;
  if (tensors.size() != 1 || tensors[0].info.shape != chunk.sizes)
    part->fail(fmt::format("damaged: a chunk of tensor '{}' is not what .metadata describes", name));
  tensors[0].info.name = name;
  return std::move(tensors[0]);
}

// A checkpoint may have 100,000 chunks, so each is opened only when its values are first needed.
RangeReader lazy_chunk_reader(SavedChunk chunk, const TensorInfo& whole) {
  struct Opened {
    std::mutex mutex;
    RangeReader read;
  };
  return [chunk = std::move(chunk), name = whole.name, type = whole.stored_type,
          opened = std::make_shared<Opened>()](Range values, void* out) {
    if (const std::scoped_lock lock(opened->mutex); !opened->read) {
      const StoredTensor saved = open_saved_chunk(chunk, name);
      if (saved.info.stored_type != type || !saved.info.remark.empty())
        chunk.file->fail(fmt::format("damaged: the chunks of tensor '{}' differ in type", name));
      opened->read = row_major_reader(saved);
    }
    opened->read(values, out);
    chunk.file->check_unchanged();
  };
}

class DistributedMetadata {
 public:
  DistributedMetadata(const SharedFile& file, const Pickle& pickle) : shard_{file}, pickle_(pickle) {}

  Shard read() && {
    const Value& root = pickle_[pickle_.root()];
    const Value& places = member(root, "storage_data");
    const Value& tensors = member(root, "state_dict_metadata");
    if (!places.has_keys || !tensors.has_keys)
      shard_.file->fail("damaged: it does not list a distributed checkpoint's tensors and their files");
    for (std::size_t i = 0; i < places.items.size(); i += 2) {
      const Value& index = pickle_.item(places, i);
      const std::string& name = member(index, "fqn").text;
      count_work(name.size());
      if (const Value& offsets = member(index, "offset"); offsets.kind != Value::Kind::other)
        places_[{name, counts(offsets, name)}] = &pickle_.item(places, i + 1);
    }
    for (std::size_t i = 0; i < tensors.items.size(); i += 2) {
      // Other entries are pickled objects, such as a step number.
      const Value& entry = pickle_.item(tensors, i + 1);
      if (!pickle_[entry.callable].text.ends_with("TensorStorageMetadata")) continue;
      check_tensor_count(*shard_.file, shard_.tensors.size() + 1);
      shard_.tensors.push_back(tensor(pickle_.item(tensors, i).text, entry));
    }
    return std::move(shard_);
  }

 private:
  using Value = Pickle::Value;

  // A pickle can repeat a long name or a long list cheaply.
  void count_work(Count bytes) {
    work_ += bytes + limits::kRank;
    if (work_ > limits::kHeaderBytes)
      shard_.file->fail(
          fmt::format("its list of chunks is longer than the limit of {} bytes", limits::kHeaderBytes));
  }

  const Value& member(const Value& object, std::string_view name) {
    constexpr std::size_t kMostMembers = 64;
    const Value& state = pickle_[object.state];
    return pickle_[state.items.size() <= 2 * kMostMembers ? pickle_.find(state, name) : Pickle::kNone];
  }

  [[nodiscard]] Shape counts(const Value& size, const std::string& name) const {
    return counts_in(pickle_, size, *shard_.file, name);
  }

  [[noreturn]] void fail(const std::string& name, const char* cause) const {
    shard_.file->fail(fmt::format("damaged: tensor '{}' {}", name, cause));
  }

  void locate(SavedChunk& chunk, const Value& place, const std::string& name) {
    const std::string& path = member(place, "relative_path").text;
    SharedFile& file = files_[path];
    if (!file) {
      file = open_data_file(*shard_.file, path);
      shard_.data_files.push_back(file->path());
    }
    const Count offset = count_in(member(place, "offset"), *shard_.file, name);
    chunk.file = file;
    chunk.bytes = {offset, offset + count_in(member(place, "length"), *shard_.file, name)};
    if (chunk.bytes.end > file->size()) fail_as_truncated(*file, chunk.bytes.end);
  }

  // Leaves out chunks that are empty or repeated.
  std::vector<SavedChunk> chunks_of(const std::string& name, const Shape& shape, const Value& entry) {
    std::vector<SavedChunk> chunks;
    std::set<Shape> seen;
    for (const Pickle::Ref ref : member(entry, "chunks").items) {
      count_work(name.size());
      SavedChunk chunk{counts(member(pickle_[ref], "offsets"), name),
                       counts(member(pickle_[ref], "sizes"), name)};
      if (chunk.offsets.size() != shape.size() || chunk.sizes.size() != shape.size())
        fail(name, "has a chunk with another number of axes");
      if (element_count(chunk.sizes) == 0 || !seen.insert(chunk.offsets).second) continue;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (chunk.offsets[axis] + chunk.sizes[axis] > shape[axis])
          fail(name, "has a chunk outside its shape");
      }
      const auto place = places_.find({name, chunk.offsets});
      if (place == places_.end()) fail(name, "has a chunk that is in no file");
      locate(chunk, *place->second, name);
      chunks.push_back(std::move(chunk));
    }
    return chunks;
  }

  StoredTensor tensor(const std::string& name, const Value& entry) {
    const SharedFile& file = shard_.file;
    count_work(name.size());
    const Shape shape = counts(member(entry, "size"), name);
    // The dtype comes first in a tuple, or in old versions is an attribute.
    const Value& properties = member(entry, "properties");
    const Value& state = pickle_[properties.state];
    const StoredType declared =
        torch_type((state.has_keys ? member(properties, "dtype") : pickle_.item(state, 0)).text);
    StoredTensor whole{stored_info(*file, name, shape, declared), file};
    const std::vector<SavedChunk> chunks = chunks_of(name, shape, entry);
    Count covered = 0;
    for (const SavedChunk& chunk : chunks) {
      covered += *element_count(chunk.sizes);
      if (covered > whole.info.elements) fail(name, "has chunks that overlap");
    }
    const auto unread = [&](const std::string& reason) {
      mark_undecoded(whole.info, reason);
      return whole;
    };
    if (covered < whole.info.elements) return unread("only some of its shards are in this checkpoint");
    if (chunks.empty()) return whole;
    const Range bytes = chunks[0].bytes;
    if (chunks[0].file->read_text({bytes.begin, std::min(bytes.begin + 4, bytes.end)}) != "PK\3\4")
      return unread("its chunks are compressed, or not in the form that torch.save writes");

    StoredTensor first = open_saved_chunk(chunks[0], name);
    if (chunks.size() == 1) return first;
    if (!first.info.remark.empty())
      return unread("its shards are stored as " + first.info.stored_type + ", which is not decoded");
    const Count value_size = first.info.bytes / first.info.elements;
    whole.info = stored_info(*file, name, shape,
                             {first.info.stored_type, value_size, first.info.content, first.info.dtype});
    std::vector<TensorChunk> boxes;
    boxes.reserve(chunks.size());
    for (const SavedChunk& chunk : chunks)
      boxes.push_back({chunk.offsets, chunk.sizes, lazy_chunk_reader(chunk, whole.info)});
    whole.read = chunked_reader(whole.info, value_size, std::move(boxes), file);
    return whole;
  }

  Shard shard_;
  const Pickle& pickle_;
  std::map<std::pair<std::string_view, Shape>, const Value*>
      places_;  // by a tensor's name and a chunk's offsets
  std::map<std::string, SharedFile> files_;
  Count work_ = 0;
};

}  // namespace

Shard read_distributed_checkpoint(const SharedFile& metadata) {
  ByteCursor cursor(*metadata, bytes_of_file(metadata), metadata->size());
  const Pickle pickle(cursor);
  return DistributedMetadata(metadata, pickle).read();
}

}  // namespace quantscope
