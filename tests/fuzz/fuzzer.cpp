// The libFuzzer program. The name that it is called by is the parser that it feeds.
#include <cerrno>
#include <cstdint>

#include "tests/fuzz/feed_reader.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string target = program_invocation_short_name;
  quantscope::test::feed_reader(target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
