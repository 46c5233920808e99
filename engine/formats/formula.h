// A gradient that is written as an expression, and compiled into a program for the vector kernels.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/option_fields.h"

namespace quantscope {

// What a formula can refer to. docs/estimators.md defines each.
enum class Symbol : std::uint8_t { g, x, s, u, q, lo, hi, gap, delta, k };
inline constexpr std::array<const char*, 10> kSymbolNames = {"g",  "x",  "s",   "u",     "q",
                                                             "lo", "hi", "gap", "delta", "k"};

// They are ordered by their number of operands.
enum class Operation : std::uint8_t {
  symbol,
  number,
  negate,
  abs,
  sign,
  sqrt,
  exp,
  log,
  tanh,
  add,
  subtract,
  multiply,
  divide,
  power,
  min,
  max,
  less,
  at_most,
  greater,
  at_least,
  equal,
  unequal,
  both,
  either,
  choose
};

struct Instruction {
  Operation operation;
  Symbol symbol = Symbol::g;
  float number = 0;

  // Returns how many values it takes from the stack. It then puts one back.
  [[nodiscard]] std::size_t operands() const {
    return operation < Operation::negate   ? 0
           : operation < Operation::add    ? 1
           : operation < Operation::choose ? 2
                                           : 3;
  }
};

// A mistake in a formula. `place` counts bytes of its text, and is empty at the end if something is missing.
class FormulaError : public UsageError {
 public:
  FormulaError(const std::string& reason, Range its_place) : UsageError(reason), place(its_place) {}

  Range place;
};

class Formula {
 public:
  static constexpr std::size_t kLongest = 2000;  // in bytes

  // Throws FormulaError. Only the gradient for the step may use k.
  explicit Formula(std::string text, bool is_for_step = true);

  [[nodiscard]] const std::string& text() const { return text_; }
  // The instructions are in postfix order.
  [[nodiscard]] const std::vector<Instruction>& program() const { return program_; }
  [[nodiscard]] bool uses(Symbol symbol) const { return used_[static_cast<std::size_t>(symbol)]; }
  // Returns whether the symbol is a factor of the whole, so that it can be applied afterwards.
  [[nodiscard]] bool has_factor(Symbol symbol) const { return factors_[static_cast<std::size_t>(symbol)]; }
  [[nodiscard]] bool is_only(Symbol symbol) const { return program_.size() == 1 && uses(symbol); }
  [[nodiscard]] bool is_zero() const;

 private:
  std::string text_;
  std::vector<Instruction> program_;
  std::array<bool, kSymbolNames.size()> used_{};
  std::array<bool, kSymbolNames.size()> factors_{};
};

}  // namespace quantscope
