// A result within a workspace's file, with every cell and point as it was.
#pragma once

#include "engine/io/json/json_fields.h"
#include "engine/io/json/json_rows.h"
#include "engine/io/json/json_writer.h"
#include "engine/results/result.h"

namespace quantscope {

// The rows and the figures of a workspace's results, which are nearly all of a large file. They are converted
// as the parser finishes each, and leave only a reference in the tree.
class ResultBulk {
 public:
  // This is the parser's JsonTaker.
  bool take(std::string_view path, Json& value);

  // These take an object of that tree, and throw if it is damaged.
  [[nodiscard]] Table table(const JsonFields& fields) const;
  Figure release_figure(const JsonFields& fields);

 private:
  // The last is still being filled.
  std::vector<std::shared_ptr<JsonRows>> rows_ = {std::make_shared<JsonRows>()};
  std::vector<Figure> figures_;
};

// Adds the result's members to the object that is open.
void write_result(JsonWriter& out, const Result& result);
// Throws unless the tables' commands exist and the figures can be drawn.
Result read_result(const JsonFields& fields, ResultBulk& bulk);

// The parts that all versions of the file share.
Json arguments_json(const Arguments& arguments);
Arguments read_stored_arguments(const JsonFields& fields);
// Rejects the object unless the command exists and has these options.
void require_command(const JsonFields& fields, const Invocation& command);

}  // namespace quantscope
