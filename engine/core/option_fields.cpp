#include "engine/core/option_fields.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/text.h"

namespace quantscope {

Words OptionField::text() const {
  Words words = spell(member);
  if (kind == Kind::flag) return (words == Words{"on"}) != is_inverted ? Words{"on"} : Words();
  if (respell != nullptr) std::ranges::transform(words, words.begin(), respell);
  return words;
}

std::string OptionField::spelling() const {
  if (is_in_window) return title;
  if (kind != Kind::positional) return "--" + name;
  std::string capitals = name;
  for (char& letter : capitals) letter = static_cast<char>(letter - 'a' + 'A');
  return capitals;
}

OptionField& OptionField::one_of(Words values) {
  choices = std::move(values);
  return *this;
}

OptionField& OptionField::within(Count low, Count high) {
  least = low;
  most = high;
  return *this;
}

OptionField& OptionField::parsed_by(Count (*parser)(std::string_view)) {
  count_parser = parser;
  return *this;
}

OptionField& OptionField::spelled_by(std::string (*speller)(const std::string&)) {
  respell = speller;
  return *this;
}

OptionField& OptionField::without(Words others) {
  excluded = std::move(others);
  return *this;
}

OptionField& OptionField::links(LinkRole its_role) {
  role = its_role;
  return *this;
}

OptionField& OptionField::incidental() {
  is_incidental = true;
  return *this;
}

OptionField& OptionField::writes() {
  is_output = true;
  return incidental();
}

OptionField& OptionField::inverted() {
  is_inverted = true;
  return *this;
}

OptionField& OptionField::shown_as(std::string its_title, std::string its_hint,
                                   std::optional<Slide> its_slide) {
  title = std::move(its_title);
  hint = std::move(its_hint);
  slide = its_slide;
  return *this;
}

void parse_value(const OptionField& field, const std::string& text, std::string& value) {
  const auto choice = std::ranges::find(field.choices, lower_case(text), lower_case);
  if (!field.choices.empty() && choice == field.choices.end())
    throw UsageError(fmt::format("{}: {} not in {{{}}}", field.spelling(), text, join(field.choices, ",")));
  value = field.choices.empty() ? text : *choice;
}

void parse_value(const OptionField& /*field*/, const std::string& text, std::filesystem::path& value) {
  value = text;
}

void parse_value(const OptionField& field, const std::string& text, bool& value) {
  if (text != "on" && text != "off")
    throw UsageError(fmt::format("{} must be on or off, not '{}'", field.spelling(), text));
  value = (text == "on") != field.is_inverted;
}

void parse_value(const OptionField& field, const std::string& text, Count& value) {
  const std::optional<Count> parsed =
      field.count_parser != nullptr ? field.count_parser(text) : parse_count(text);
  if (!parsed || *parsed < field.least || (*parsed > field.most && field.count_parser == nullptr)) {
    const std::string range = field.least == 0 && field.most == INT64_MAX
                                  ? ""
                                  : fmt::format(" from {} to {}", field.least, field.most);
    throw UsageError(fmt::format("{} must be a whole number{}, not '{}'", field.spelling(), range, text));
  }
  value = *parsed;
}

void parse_value(const OptionField& field, const std::string& text, std::int64_t& value) {
  Count count = 0;
  parse_value(field, text, count);
  value = static_cast<std::int64_t>(count);
}

void parse_value(const OptionField& field, const std::string& text, double& value) {
  const std::optional<double> parsed = parse_finite(text);
  if (!parsed)
    throw UsageError(fmt::format("{} must be a finite number such as 0.5, not '{}'", field.spelling(), text));
  value = *parsed;
}

std::string value_text(const std::string& value) {
  return value;
}

std::string value_text(const std::filesystem::path& value) {
  return value.string();
}

std::string value_text(bool value) {
  return value ? "on" : "off";
}

std::string value_text(Count value) {
  return std::to_string(value);
}

std::string value_text(std::int64_t value) {
  return std::to_string(value);
}

std::string value_text(double value) {
  return fmt::format("{}", value);
}

std::string change_path(const void* /*type*/, const std::string& value, const PathChange& /*change*/) {
  return value;
}

std::string change_path(const std::filesystem::path* /*type*/, const std::string& value,
                        const PathChange& change) {
  return value.empty() ? value : change(value);
}

OptionFields operator+(OptionFields first, const OptionFields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const OptionField* find_field(const OptionFields& fields, const std::string& name) {
  const auto found = std::ranges::find(fields, name, &OptionField::name);
  return found != fields.end() ? &*found : nullptr;
}

void read_arguments(const OptionFields& fields, const Arguments& arguments) {
  for (const auto& [name, values] : arguments) {
    const OptionField* field = find_field(fields, name);
    if (field == nullptr) throw UsageError(fmt::format("there is no option '{}'", name));
    if (values.size() > 1 && field->kind != OptionField::Kind::repeated)
      throw UsageError(field->spelling() + " may be given only once");
    for (const std::string& other : field->excluded) {
      if (arguments.contains(other))
        throw UsageError(fmt::format("{} and {} do not go together", field->spelling(),
                                     find_field(fields, other)->spelling()));
    }
  }
  for (const OptionField& field : fields) {
    const auto given = arguments.find(field.name);
    if (given != arguments.end() && !given->second.empty()) field.read(given->second);
  }
}

Arguments changed_arguments(const OptionFields& fields, const OptionFields& defaults) {
  Arguments arguments;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    Words values = fields[i].text();
    if (!values.empty() && (fields[i].kind == OptionField::Kind::positional || values != defaults[i].text()))
      arguments[fields[i].name] = std::move(values);
  }
  return arguments;
}

}  // namespace quantscope
