#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace quantscope::test {

// One for each parser.
const std::vector<std::string>& fuzz_targets();

// Opens the bytes with that parser and reads from each tensor. Returns the error that refused them, or
// nothing; anything but such an error is a finding.
std::string feed_reader(const std::string& target, std::string_view bytes);

}  // namespace quantscope::test
