// A command's options are a struct, and its fields() is the one table that describes them. The flags, the
// help, the window's controls and the saved settings are all made from that table.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/count.h"
#include "engine/core/error.h"

namespace quantscope {

using Words = std::vector<std::string>;
// Options as text, by the names of their fields. A flag that is set has the value "on".
using Arguments = std::map<std::string, Words>;

// A command, such as "ste train", with those of its options that differ from their defaults.
struct Invocation {
  std::string command;
  Arguments arguments;
  bool operator==(const Invocation&) const = default;
};

// Options that cannot be read, or that do not go together. The command line exits with code 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// The inputs that a workspace keeps track of.
enum LinkRole : std::uint8_t { kSourceLink, kComparedLink, kImportanceLink };
inline constexpr std::array kLinkRoles = {kSourceLink, kComparedLink, kImportanceLink};

using PathChange = std::function<std::string(const std::string& path)>;

// The usual values of a number, which its slider covers.
struct Slide {
  enum class Scale : std::uint8_t { linear, whole, logarithmic };
  double low;
  double high;
  Scale scale = Scale::linear;
};

// One member of an options struct, with all that the front ends say about it. The struct must outlive it.
struct OptionField {
  enum class Kind : std::uint8_t { positional, flag, value, repeated };
  enum class Type : std::uint8_t { text, whole, real, path, tensors };

  // Sets the member from text, or throws an error that names the option and the value.
  void read(const Words& values) const { parse(*this, values); }
  // Returns the member as text that read() accepts. An unset flag or optional gives no words.
  [[nodiscard]] Words text() const;
  // Returns the name as the command line spells it: --group-by, or SOURCE for a positional field.
  [[nodiscard]] std::string spelling() const;

  // Each of these sets one of the members below, so that a table can chain them.
  OptionField& one_of(Words values);
  OptionField& within(Count low, Count high);
  OptionField& parsed_by(Count (*parser)(std::string_view));
  OptionField& spelled_by(std::string (*speller)(const std::string&));
  OptionField& without(Words others);
  OptionField& links(LinkRole its_role);
  OptionField& incidental();
  OptionField& writes();
  OptionField& inverted();
  OptionField& shown_as(std::string its_title, std::string its_hint = {},
                        std::optional<Slide> its_slide = {});

  std::string name;
  Kind kind;
  std::string value_name;  // The help's placeholder for the value, such as FILE.
  std::string help;
  Words choices;  // Any value is allowed when there are none.
  Count least = 0;
  Count most = INT64_MAX;
  Count (*count_parser)(std::string_view) = nullptr;  // For counts such as 7B or 70MB.
  std::string (*respell)(const std::string&) = nullptr;
  Words excluded;  // The fields that may not be given with this one.
  std::optional<LinkRole> role;
  bool is_incidental = false;  // It changes how a result is computed or shown, but not what is found.
  bool is_output = false;      // It names a file that the command writes.
  bool is_in_window = false;   // Errors then call it by its title.
  bool is_inverted = false;    // The flag sets its member to false.
  std::string title;           // The label of its control.
  std::string hint;            // The control's tooltip, where the help would not do.
  std::optional<Slide> slide;

  Type type;  // Of each of its values.
  void* member;
  void (*parse)(const OptionField&, const Words&);
  Words (*spell)(const void* member);
  // Returns one value with the path in it changed. A value that holds no path stays as it is.
  std::string (*with_path)(const std::string& value, const PathChange& change);
};
using OptionFields = std::vector<OptionField>;

// A type becomes an option's type through an overload of each of these, and of change_path() if it holds one.
void parse_value(const OptionField& field, const std::string& text, std::string& value);
void parse_value(const OptionField& field, const std::string& text, std::filesystem::path& value);
void parse_value(const OptionField& field, const std::string& text, bool& value);
void parse_value(const OptionField& field, const std::string& text, Count& value);
void parse_value(const OptionField& field, const std::string& text, std::int64_t& value);
void parse_value(const OptionField& field, const std::string& text, double& value);
std::string value_text(const std::string& value);
std::string value_text(const std::filesystem::path& value);
std::string value_text(bool value);
std::string value_text(Count value);
std::string value_text(std::int64_t value);
std::string value_text(double value);
std::string change_path(const void* type, const std::string& value, const PathChange& change);
std::string change_path(const std::filesystem::path* type, const std::string& value,
                        const PathChange& change);

// How a member holds its values: exactly one, at most one, or any number.
template <class T>
struct OptionValue {
  using Item = T;
  static constexpr auto kKind = std::is_same_v<T, bool> ? OptionField::Kind::flag : OptionField::Kind::value;
  static void read(const OptionField& field, const Words& words, T& value) {
    if (!words.empty()) parse_value(field, words.back(), value);
  }
  static Words text(const T& value) { return {value_text(value)}; }
};

template <class T>
struct OptionValue<std::optional<T>> {
  using Item = T;
  static constexpr auto kKind = OptionField::Kind::value;
  static void read(const OptionField& field, const Words& words, std::optional<T>& value) {
    value.reset();
    if (!words.empty()) parse_value(field, words.back(), value.emplace());
  }
  static Words text(const std::optional<T>& value) { return value ? Words{value_text(*value)} : Words(); }
};

template <class T>
struct OptionValue<std::vector<T>> {
  using Item = T;
  static constexpr auto kKind = OptionField::Kind::repeated;
  static void read(const OptionField& field, const Words& words, std::vector<T>& values) {
    values.clear();
    for (const std::string& word : words) parse_value(field, word, values.emplace_back());
  }
  static Words text(const std::vector<T>& values) {
    Words words(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) words[i] = value_text(values[i]);
    return words;
  }
};

template <class T>
inline constexpr OptionField::Type kOptionType = std::is_integral_v<T>         ? OptionField::Type::whole
                                                 : std::is_floating_point_v<T> ? OptionField::Type::real
                                                                               : OptionField::Type::text;
template <>
inline constexpr OptionField::Type kOptionType<std::filesystem::path> = OptionField::Type::path;

// Describes a member as the option --NAME. A bool is a flag, and a vector is an option that may repeat.
template <class T>
OptionField option(T& member, const char* name, const char* value_name, const std::string& help) {
  using Value = OptionValue<T>;
  return {.name = name,
          .kind = Value::kKind,
          .value_name = value_name,
          .help = help,
          .type = kOptionType<typename Value::Item>,
          .member = &member,
          .parse = [](const OptionField& field,
                      const Words& words) { Value::read(field, words, *static_cast<T*>(field.member)); },
          .spell = [](const void* value) { return Value::text(*static_cast<const T*>(value)); },
          .with_path =
              [](const std::string& value, const PathChange& change) {
                return change_path(static_cast<const typename Value::Item*>(nullptr), value, change);
              }};
}

template <class T>
OptionField positional(T& member, const char* name, const std::string& help) {
  OptionField field = option(member, name, "", help);
  field.kind = OptionField::Kind::positional;
  return field;
}

// Joins groups of fields, so that commands can share some.
OptionFields operator+(OptionFields first, const OptionFields& second);

// Returns null when no field has this name.
const OptionField* find_field(const OptionFields& fields, const std::string& name);
// Sets every member that has an argument. Throws UsageError for an unknown name or a refused combination.
void read_arguments(const OptionFields& fields, const Arguments& arguments);
// Returns the positional members, and the others that differ from those of `defaults`, the same table.
Arguments changed_arguments(const OptionFields& fields, const OptionFields& defaults);

template <class Options>
Options options_from(const Arguments& arguments) {
  Options options;
  read_arguments(options.fields(), arguments);
  return options;
}

template <class Options>
Invocation invocation_of(Options options) {
  Options defaults;
  return {Options::kCommand, changed_arguments(options.fields(), defaults.fields())};
}

}  // namespace quantscope
