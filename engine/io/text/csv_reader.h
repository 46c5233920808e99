#pragma once

#include <string>
#include <vector>

#include "engine/io/input_file.h"

namespace quantscope {

// Some named columns of a small CSV file, as we write it or as a spreadsheet saves it again: with commas,
// semicolons or tabs, decimal commas, a byte order mark, and lines above the header.
class CsvColumns {
 public:
  // Throws, saying that the file is not `kind`, when no line has all of the names or no row follows it.
  CsvColumns(const std::filesystem::path& path, std::vector<std::string> names, const std::string& kind);

  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  [[nodiscard]] const std::string& text(std::size_t row, const std::string& name) const;
  // These throw with the line and the value.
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
  std::vector<Record> rows_;  // their fields are in the order of the names
};

}  // namespace quantscope
