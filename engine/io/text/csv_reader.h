#pragma once

#include <string>
#include <vector>

#include "engine/io/input_file.h"

namespace quantscope {

// Reads the named columns of a CSV file of up to 16 MiB, as we write it or as a spreadsheet saves it again.
// It accepts commas, semicolons or tabs, decimal commas, UTF-16, and lines above the header.
class CsvColumns {
 public:
  // The names must be in lower case. Throws, saying that the file is not `kind`, if no line has all of them
  // or no row follows that line. A field of an `optional` column is empty where the file lacks it.
  CsvColumns(const std::filesystem::path& path, std::vector<std::string> names, const std::string& kind,
             const std::vector<std::string>& optional = {});

  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  [[nodiscard]] const std::string& text(std::size_t row, const std::string& name) const;
  // These throw an error that gives the line and the value if the field is not such a number.
  [[nodiscard]] Count count(std::size_t row, const std::string& name) const;
  [[nodiscard]] double positive_number(std::size_t row, const std::string& name) const;

  struct Record {
    Count line = 0;
    std::vector<std::string> fields;
  };

 private:
  bool take_rows(const std::vector<Record>& records);
  [[noreturn]] void reject(std::size_t row, const std::string& name, const char* expected) const;

  InputFile file_;
  std::vector<std::string> names_;
  std::size_t required_;      // the first so many of the names
  std::vector<Record> rows_;  // their fields are in the order of the names
};

}  // namespace quantscope
