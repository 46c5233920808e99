#include "engine/io/zip_directory.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/io/byte_cursor.h"
#include "engine/io/limits.h"

namespace quantscope {
namespace {

constexpr Count kInZip64Field = 0xFFFFFFFF;  // stands in for a value that needs 64 bits

// Returns the little-endian field of `width` bytes. Bytes past the record's end count as zeros.
Count zip_field(std::string_view record, Count offset, Count width) {
  Count value = 0;
  if (offset < record.size()) record.copy(reinterpret_cast<char*>(&value), width, offset);
  return value;
}

// Returns fewer bytes if the file ends sooner.
std::string zip_record(const InputFile& file, Count offset, Count bytes) {
  offset = std::min(offset, file.size());
  return file.read_text({offset, offset + std::min(bytes, file.size() - offset)});
}

// `entry` is the fixed part of a directory entry, and `extra` its extra fields.
Count local_header_offset(std::string_view entry, std::string_view extra) {
  const Count offset = zip_field(entry, 42, 4);
  for (Count at = 0; offset == kInZip64Field && at < extra.size(); at += 4 + zip_field(extra, at + 2, 2)) {
    if (zip_field(extra, at, 2) != 1) continue;
    // The Zip64 field first holds whichever of the two sizes did not fit.
    for (const Count size_at : {20, 24}) at += zip_field(entry, size_at, 4) == kInZip64Field ? 8 : 0;
    return zip_field(extra, at + 4, 8);
  }
  return offset;
}

}  // namespace

Range find_zip_directory(const InputFile& file) {
  constexpr Count kLocatorBytes = 20;
  constexpr Count kTailBytes = kLocatorBytes + 22 + 65'536;  // with the end record and the longest comment
  constexpr std::string_view kEndMagic = "PK\5\6";
  const std::string tail = zip_record(file, file.size() - std::min(file.size(), kTailBytes), kTailBytes);
  Range directory;
  Count claimed = 0;
  // Data and comments may hold the magic too. libzip reads every directory so claimed, so all count to the
  // limit.
  for (Count at = tail.find(kEndMagic); at != std::string::npos; at = tail.find(kEndMagic, at + 1)) {
    Count size = zip_field(tail, at + 12, 4);
    Count offset = zip_field(tail, at + 16, 4);
    if (at >= kLocatorBytes && tail.compare(at - kLocatorBytes, 4, "PK\6\7") == 0) {
      const std::string zip64_end = zip_record(file, zip_field(tail, at - kLocatorBytes + 8, 8), 56);
      size = zip_field(zip64_end, 40, 8);
      offset = zip_field(zip64_end, 48, 8);
    }
    if (zip_record(file, offset, 4) != "PK\1\2" || size > file.size() - offset) continue;
    claimed += size;
    if (claimed > limits::kHeaderBytes)
      file.fail(fmt::format("its directory is larger than the limit of {} bytes", limits::kHeaderBytes));
    directory = {offset, offset + size};
  }
  return directory;
}

std::vector<Count> zip_header_offsets(const SharedFile& file, Range directory) {
  std::vector<Count> offsets;
  ByteCursor cursor(*file, bytes_of_file(file, directory.begin), directory.size(), "its directory");
  while (cursor.position() < directory.size()) {
    const std::string entry = cursor.text(46);
    cursor.skip(zip_field(entry, 28, 2));  // the name
    offsets.push_back(local_header_offset(entry, cursor.text(zip_field(entry, 30, 2))));
    cursor.skip(zip_field(entry, 32, 2));  // the comment
  }
  return offsets;
}

Count zip_data_offset(const InputFile& file, Count header_offset, Count bytes) {
  constexpr Count kFixedBytes = 30;
  const std::string header = zip_record(file, header_offset, kFixedBytes);
  // The name and the extra fields follow. PyTorch pads the latter, here only, to align the data.
  const Count offset = std::min(header_offset, kMaxElements) + kFixedBytes + zip_field(header, 26, 2) +
                       zip_field(header, 28, 2);
  if (offset > file.size() || bytes > file.size() - offset) fail_as_truncated(file, offset + bytes);
  return offset;
}

}  // namespace quantscope
