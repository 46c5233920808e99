#pragma once

#include <string>

namespace quantscope {

// Appends a number to a header, in little-endian byte order.
template <class T>
void append_number(std::string& bytes, T number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace quantscope
