// Writes JSON a piece at a time, for a document whose tree would be too large to build.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "engine/io/json/json_file.h"
#include "engine/results/table.h"

namespace quantscope {

// The caller opens and closes objects and arrays in order, and the writer adds the commas. Texts and numbers
// are spelled as by json_bytes() and json_number().
class JsonWriter {
 public:
  explicit JsonWriter(std::function<void(std::string_view)> sink) : sink_(std::move(sink)) {}

  // Begins an object with '{' or an array with '['.
  void open(char bracket);
  void close(char bracket);
  // Begins a member. The key must need no escaping.
  JsonWriter& key(std::string_view name);
  // Adds all the members of a small object to the one that is open.
  void members(const Json& object);

  void text(const std::string& value);
  void number(double value);
  void whole(std::int64_t value);
  // Writes `true`, `false` or `null`.
  void word(std::string_view literal);
  // Writes a row of a table as an array.
  void row(const Table& table, std::size_t index);
  // Hands the rest of the text to the sink.
  void flush();

  // If this is set, it is shown each text that has a slash, and may therefore hold a path.
  std::function<void(const std::string& text)> on_path;

 private:
  void show_paths(const Json& json) const;

  std::function<void(std::string_view)> sink_;
  std::string pending_;
  bool needs_comma_ = false;
};

}  // namespace quantscope
