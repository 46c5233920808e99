#include "engine/io/text/printed_array.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/text.h"
#include "engine/io/limits.h"
#include "engine/io/text/text_cells.h"

namespace quantscope {
namespace {

constexpr std::string_view kArrayMarks = "[](), \t";

class ArrayWalk {
 public:
  ArrayWalk(const InputFile& file, const std::function<void(double)>& take) : file_(file), take_(take) {}

  void add_line(Count number, std::string_view line) {
    line_ = number;
    while (!line.empty()) {
      const std::string_view word = line.substr(0, line.find_first_of(kArrayMarks));
      if (line[0] == '[') open();
      if (line[0] == ']') close();
      if (!word.empty()) add_word(word);
      line.remove_prefix(std::max<std::size_t>(word.size(), 1));
    }
  }

  Shape finish() {
    if (open_.size() > 1) fail("a bracket is never closed");
    if (open_[0] > 1) shape_.insert(shape_.begin(), open_[0]);
    return shape_;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    file_.fail(fmt::format("line {}: {}", line_, cause));
  }

  void open() {
    if (open_.size() > limits::kRank) fail(fmt::format("nested deeper than the limit of {}", limits::kRank));
    ++open_.back();
    open_.push_back(0);
  }

  void close() {
    const std::size_t depth = open_.size() - 1;
    if (depth == 0 || open_.back() == 0 || depth > shape_.size())
      fail("a pair of brackets is empty or stray");
    Count& extent = shape_[depth - 1];
    if (extent == 0) extent = open_.back();
    if (extent != open_.back())
      fail(fmt::format("a list has {}, but the first has {}; give every row the same number",
                       counted(open_.back(), "item"), extent));
    open_.pop_back();
  }

  // Words outside the brackets, such as `tensor` and `dtype=float32`, are ignored.
  void add_word(std::string_view word) {
    const std::size_t depth = open_.size() - 1;
    const std::optional<double> value = number_in_cell(word, {});
    if (depth == 0 && !value) return;
    if (word == "...") fail("the printout leaves values out; save the array with numpy.save or torch.save");
    if (!value) fail(fmt::format("'{}' is not a number; mend or remove it", word.substr(0, 40)));
    if (shape_.empty()) shape_.resize(depth);
    if (depth == 0 || depth != shape_.size())
      fail(fmt::format("'{}' is not as deep in brackets as the first number", word.substr(0, 40)));
    ++open_.back();
    take_(*value);
  }

  const InputFile& file_;
  const std::function<void(double)>& take_;
  Count line_ = 0;
  Shape shape_;
  std::vector<Count> open_ = {0};  // the count of items at the top level, then in each open list
};

}  // namespace

bool is_printed_array(const InputFile& file, TextEncoding encoding) {
  constexpr std::size_t kEnough = 400;
  std::string head;
  for (TextLines lines(file, encoding); head.size() < kEnough && lines.next();) {
    if (!is_empty_line(lines.text())) head += std::string(trim(lines.text()).substr(0, kEnough)) + ' ';
  }
  const std::size_t bracket = head.find('[');
  const std::size_t first = head.find_first_not_of("[ \t", bracket);
  if (first == std::string::npos || (bracket > 0 && head[bracket - 1] != '(')) return false;
  return number_in_cell(head.substr(first, head.find_first_of(kArrayMarks, first) - first), {}).has_value();
}

Shape read_printed_array(const InputFile& file, TextEncoding encoding,
                         const std::function<void(double)>& take) {
  ArrayWalk walk(file, take);
  for (TextLines lines(file, encoding); lines.next();) {
    if (!is_empty_line(lines.text())) walk.add_line(lines.number(), lines.text());
  }
  return walk.finish();
}

}  // namespace quantscope
