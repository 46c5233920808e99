#include "engine/formats/formula.h"

#include <fmt/core.h>
#include <muParser.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>

#include "engine/core/text.h"

namespace quantscope {
namespace {

// muparser only parses. Its own evaluation is in doubles and one value at a time, so a formula would be slow,
// and would round unlike its built-in twin. Each function is a stub that tells which operation it stands for.
template <Operation kOperation, class... Operands>
double stub(Operands... /*operands*/) {
  return static_cast<double>(kOperation);
}

const std::vector<std::pair<const char*, mu::fun_type1>> kFunctionsOfOne = {
    {"abs", stub<Operation::abs, double>},   {"sign", stub<Operation::sign, double>},
    {"sqrt", stub<Operation::sqrt, double>}, {"exp", stub<Operation::exp, double>},
    {"log", stub<Operation::log, double>},   {"tanh", stub<Operation::tanh, double>}};

const std::map<mu::ECmdCode, Operation> kOperators = {
    {mu::cmADD, Operation::add},    {mu::cmSUB, Operation::subtract}, {mu::cmMUL, Operation::multiply},
    {mu::cmDIV, Operation::divide}, {mu::cmPOW, Operation::power},    {mu::cmLT, Operation::less},
    {mu::cmLE, Operation::at_most}, {mu::cmGT, Operation::greater},   {mu::cmGE, Operation::at_least},
    {mu::cmEQ, Operation::equal},   {mu::cmNEQ, Operation::unequal},  {mu::cmLAND, Operation::both},
    {mu::cmLOR, Operation::either}, {mu::cmENDIF, Operation::choose}};

// Respells the signs of papers and of Python. Each keeps its length, so that a mistake keeps its place.
std::string in_plain_signs(std::string text) {
  for (const auto& [typed, plain] :
       std::initializer_list<std::pair<std::string_view, std::string>>{{"−", "-"},
                                                                       {"·", "*"},
                                                                       {"×", "*"},
                                                                       {"≤", "<="},
                                                                       {"≥", ">="},
                                                                       {"≠", "!="},
                                                                       {"²", "^2"},
                                                                       {"**", "^"},
                                                                       {"\u00A0", " "},
                                                                       {"\t", " "},
                                                                       {"\r", " "},
                                                                       {"\n", " "}})
    text = replace_all(text, typed, fmt::format("{:<{}}", plain, typed.size()));
  // muparser takes a name for a function only if the bracket follows it at once.
  for (std::size_t bracket = 1; bracket < text.size(); ++bracket) {
    const std::size_t before = text.find_last_not_of(' ', bracket - 1);
    if (text[bracket] == '(' && before != std::string::npos &&
        std::isalpha(static_cast<unsigned char>(text[before])) != 0)
      std::swap(text[before + 1], text[bracket]);
  }
  return text;
}

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
}

// Returns the word, the run of other alphabets' letters, or the one sign at this place.
Range token_at(const std::string& text, std::size_t place) {
  const std::size_t begin = std::min(text.find_first_not_of(' ', place), text.size());
  if (begin == text.size()) return {begin, begin};
  const auto is_foreign = [](char letter) { return static_cast<unsigned char>(letter) > 127; };
  std::size_t end = begin + 1;
  while (end < text.size() &&
         (is_foreign(text[begin]) ? is_foreign(text[end]) : is_in_word(text[begin]) && is_in_word(text[end])))
    ++end;
  return {begin, end};
}

FormulaError mistake_in(const std::string& text, const mu::ParserError& error) {
  const Range end{text.size(), text.size()};
  const auto after =
      static_cast<std::size_t>(std::clamp<int>(error.GetPos(), 0, static_cast<int>(text.size())));
  switch (error.GetCode()) {
    case mu::ecUNEXPECTED_EOF: return {"a value is missing at the end", end};
    case mu::ecMISSING_PARENS: return {"a bracket is not closed", end};
    case mu::ecMISSING_ELSE_CLAUSE: return {"a '?' has no ':'", token_at(text, text.rfind('?'))};
    case mu::ecTOO_MANY_PARAMS:
    case mu::ecTOO_FEW_PARAMS: {
      const std::string& name = error.GetToken();
      return {fmt::format("{} takes {}", name, name == "min" || name == "max" ? "two values" : "one value"),
              token_at(text, text.rfind(name, after))};
    }
    case mu::ecUNEXPECTED_ARG:
      return {"a comma separates only the values of min and max; write decimals with a point",
              token_at(text, text.rfind(',', after))};
    default: break;
  }
  // Some positions are those after the token.
  const std::string token(trim(error.GetToken()));
  const bool is_before = error.GetCode() != mu::ecUNASSIGNABLE_TOKEN && !token.empty();
  const std::size_t start = is_before ? std::min(text.rfind(token, after), after) : after;
  const Range place = token_at(text, start);
  const std::string word = printable(text.substr(place.begin, place.size()));
  if (word.empty()) return {"a value is missing at the end", end};
  if (word == "|") return {"write abs(u) for a magnitude, and || for or", place};
  if (word == "min" || word == "max" ||
      std::ranges::any_of(kFunctionsOfOne, [&](const auto& known) { return word == known.first; }))
    return {fmt::format("{0} needs a bracket right after it; write its square as {0}(u)^2", word), place};
  if (error.GetCode() != mu::ecUNASSIGNABLE_TOKEN || std::isalpha(static_cast<unsigned char>(word[0])) == 0)
    return {fmt::format("'{}' cannot stand here", word), place};
  return {
      fmt::format("'{}' is not known; a formula has the values {}, and the functions abs(), sign(), min(), "
                  "max(), sqrt(), exp(), log() and tanh()",
                  word, join_as_prose({kSymbolNames.begin(), kSymbolNames.end()})),
      place};
}

// muparser accepts these, but would read them otherwise than they are meant.
void refuse_misreadings(const std::string& text) {
  std::vector<bool> has_compared = {false};  // for each open bracket, since the last operator that binds less
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char sign = text[i];
    const bool takes_equals = i + 1 < text.size() && text[i + 1] == '=' &&
                              std::string_view("<>=!").find(sign) != std::string_view::npos;
    const Range place{i, i + (takes_equals ? 2 : 1)};
    if (sign == '=' && !takes_equals) throw FormulaError("write == to compare two values", place);
    if (sign == '"') throw FormulaError("a formula has no quotes", place);
    if (sign == '(') has_compared.push_back(false);
    if (sign == ')' && has_compared.size() > 1) has_compared.pop_back();
    if (std::string_view("?:&|,").find(sign) != std::string_view::npos) has_compared.back() = false;
    if (sign == '<' || sign == '>') {
      if (has_compared.back()) throw FormulaError("write a < b && b < c in the place of a < b < c", place);
      has_compared.back() = true;
    }
    i = place.end - 1;
  }
}

void define_language(mu::Parser& parser, std::array<double, kSymbolNames.size()>& values) {
  parser.ClearFun();
  parser.ClearConst();
  parser.ClearInfixOprt();
  parser.EnableOptimizer(false);
  for (std::size_t i = 0; i < values.size(); ++i) parser.DefineVar(kSymbolNames[i], &values[i]);
  for (const auto& [name, function] : kFunctionsOfOne) parser.DefineFun(name, function);
  parser.DefineFun("min", stub<Operation::min, double, double>);
  parser.DefineFun("max", stub<Operation::max, double, double>);
  parser.DefineInfixOprt("-", stub<Operation::negate, double>);
  parser.DefineInfixOprt("+", stub<Operation::number, double>);  // It is left out of the program.
}

std::vector<Instruction> compiled(const std::string& text) {
  std::array<double, kSymbolNames.size()> values{};
  mu::Parser parser;
  define_language(parser, values);
  try {
    parser.SetExpr(text);
    parser.Eval();
  } catch (const mu::ParserError& error) {
    throw mistake_in(text, error);
  }
  if (parser.GetNumResults() > 1)
    throw mistake_in(text, {mu::ecUNEXPECTED_ARG, static_cast<int>(text.size()), ""});
  std::vector<Instruction> program;
  for (const mu::SToken* token = parser.GetByteCode().GetBase(); token->Cmd != mu::cmEND; ++token) {
    if (token->Cmd == mu::cmVAR) {
      program.push_back({Operation::symbol, static_cast<Symbol>(token->Val.ptr - values.data())});
    } else if (token->Cmd == mu::cmVAL) {
      if (token->Val.data2 > FLT_MAX)
        throw FormulaError("a number is too large for float32", {0, text.size()});
      program.push_back({.operation = Operation::number, .number = static_cast<float>(token->Val.data2)});
    } else if (token->Cmd == mu::cmFUNC) {
      const auto operation = static_cast<Operation>(
          token->Fun.argc == 1 ? token->Fun.cb.call_fun<1>(0.0) : token->Fun.cb.call_fun<2>(0.0, 0.0));
      if (operation != Operation::number) program.push_back({operation});
    } else if (kOperators.contains(token->Cmd)) {
      program.push_back({kOperators.at(token->Cmd)});
    }
  }
  return program;
}

bool is_factor(const std::vector<Instruction>& program, Symbol symbol) {
  // How a part of the formula depends on the symbol. Zero is both free of it and proportional to it.
  struct Part {
    bool is_free;
    bool is_proportional;
  };
  std::vector<Part> stack;
  for (const Instruction& instruction : program) {
    const std::vector<Part> of(stack.end() - static_cast<std::ptrdiff_t>(instruction.operands()),
                               stack.end());
    stack.resize(stack.size() - of.size());
    Part part{std::ranges::all_of(of, &Part::is_free), false};
    switch (instruction.operation) {
      case Operation::symbol: part = {instruction.symbol != symbol, instruction.symbol == symbol}; break;
      case Operation::number: part.is_proportional = instruction.number == 0; break;
      case Operation::negate:
      case Operation::add:
      case Operation::subtract: part.is_proportional = std::ranges::all_of(of, &Part::is_proportional); break;
      case Operation::multiply:
        part.is_proportional =
            (of[0].is_proportional && of[1].is_free) || (of[0].is_free && of[1].is_proportional);
        break;
      case Operation::divide: part.is_proportional = of[0].is_proportional && of[1].is_free; break;
      case Operation::choose:
        part.is_proportional = of[0].is_free && of[1].is_proportional && of[2].is_proportional;
        break;
      default: break;
    }
    stack.push_back(part);
  }
  return stack.back().is_proportional && !stack.back().is_free;
}

}  // namespace

Formula::Formula(std::string text, bool is_for_step) : text_(std::move(text)) {
  if (text_.size() > kLongest)
    throw FormulaError(fmt::format("it is longer than the limit of {} bytes", with_thousands(kLongest)),
                       {text_.size(), text_.size()});
  const std::string plain = in_plain_signs(text_);
  if (trim(plain).empty()) throw FormulaError("it is empty", {0, 0});
  refuse_misreadings(plain);
  program_ = compiled(plain);
  for (const Instruction& instruction : program_) {
    if (instruction.operation == Operation::symbol)
      used_[static_cast<std::size_t>(instruction.symbol)] = true;
  }
  // No other name has that letter.
  if (!is_for_step && uses(Symbol::k))
    throw FormulaError("k belongs only in the gradient for the step", token_at(plain, plain.find('k')));
  for (std::size_t i = 0; i < used_.size(); ++i)
    factors_[i] = used_[i] && is_factor(program_, static_cast<Symbol>(i));
}

bool Formula::is_zero() const {
  return program_.size() == 1 && program_[0].operation == Operation::number && program_[0].number == 0;
}

}  // namespace quantscope
