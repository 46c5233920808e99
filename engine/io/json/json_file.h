// Reading and writing JSON with nlohmann-json. A source file that uses a Json includes <nlohmann/json.hpp>
// itself.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <type_traits>
#include <vector>

#include "engine/io/input_file.h"
#include "engine/io/limits.h"

namespace quantscope {

// An object keeps its members in the order of insertion, which an exported header needs. Finding a key takes
// linear time, so iterate over a large object. Adding a member may copy the others, so fill a large member
// last.
using Json = nlohmann::ordered_json;

// Returns the whole file. Throws if it is larger than limits::kHeaderBytes.
std::string read_json_text(const InputFile& file);

// Lets a reader take the bulk of a large document while it is parsed, so that the whole tree never exists. It
// is called for each array and object as that ends. `path` has the keys of the members that lead to it, and
// "#" for each item of an array, each after a slash: "/tables/#/rows". It may change the value, and returns
// true to leave an item out of its array.
using JsonTaker = std::function<bool(std::string_view path, Json& value)>;

// Parses text that came from `file`, which errors name. Comments are allowed, and members are sorted by key.
// Throws unless the text is an object of at most `most_values` values, within limits::kNesting.
Json parse_json_object(const std::string& text, const InputFile& file,
                       Count most_values = limits::kJsonValues);
// Parses a whole file in the same way, and holds only a piece of its text at a time.
Json parse_large_json_object(const InputFile& file, Count most_values, const JsonTaker& take);

// Returns null if `object` has no such member, or is not an object.
const Json& json_member(const Json& object, const std::string& key);

// Returns nothing if the value is of another type. T is bool, Count, double or std::string. The last two also
// read what json_number() and json_bytes() write.
template <class T>
std::optional<T> json_as(const Json& value);
template <>
std::optional<bool> json_as(const Json& value);
template <>
std::optional<Count> json_as(const Json& value);
template <>
std::optional<double> json_as(const Json& value);
template <>
std::optional<std::string> json_as(const Json& value);

// Returns a string for a file that other programs read. Throws if the name is not UTF-8.
Json json_name(const std::string& name);
// Returns a string, or {"hex": "…"} if the text is not UTF-8.
Json json_bytes(const std::string& text);
// Returns null for NaN or no number, and ["inf"] or ["-inf"] for an infinity.
Json json_number(std::optional<double> number);
// Returns null for no count.
Json json_count(std::optional<Count> count);

// Returns `write(item)` for each item, as a vector that converts to a JSON array.
template <class Items, class Write>
auto json_each(const Items& items, const Write& write) {
  std::vector<std::invoke_result_t<Write, const typename Items::value_type&>> written;
  written.reserve(items.size());
  for (const auto& item : items) written.push_back(write(item));
  return written;
}

// Throws unless `found` is a version from 1 to `newest`. `kind` names the file in the message, such as
// "plan".
void require_version(const InputFile& file, std::string_view kind, std::optional<Count> found, Count newest);

}  // namespace quantscope
