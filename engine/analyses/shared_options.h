// The option types and the groups of fields that several commands share.
#pragma once

#include "engine/core/option_fields.h"
#include "engine/core/rules.h"
#include "engine/formats/format.h"
#include "engine/formats/optimizers.h"

namespace quantscope {

// Anything that open_source() takes: a path, text:…, hf:…, random:… or sample.
struct SourceSpec {
  std::string text = "sample";
};

// Anything that load_importance() takes: a source's spec, perhaps after GLOB=.
struct ImportanceSpec {
  std::string text;
};

template <>
inline constexpr OptionField::Type kOptionType<SourceSpec> = OptionField::Type::tensors;
template <>
inline constexpr OptionField::Type kOptionType<ImportanceSpec> = OptionField::Type::tensors;

void parse_value(const OptionField& field, const std::string& text, SourceSpec& value);
void parse_value(const OptionField& field, const std::string& text, ImportanceSpec& value);
void parse_value(const OptionField& field, const std::string& text, AxisRule& value);
void parse_value(const OptionField& field, const std::string& text, Format& value);
std::string value_text(const SourceSpec& value);
std::string value_text(const ImportanceSpec& value);
std::string value_text(const AxisRule& value);
// A codebook's levels take the place of the file that they were read from, so that the text stands alone.
std::string value_text(const Format& value);
std::string change_path(const SourceSpec* type, const std::string& value, const PathChange& change);
std::string change_path(const ImportanceSpec* type, const std::string& value, const PathChange& change);

// Does the same to a word that may be a format's spec, or something else such as `keep`.
std::string with_levels_inlined(const std::string& spec);

// This list is read whole, because no entry may come twice.
template <>
struct OptionValue<std::vector<Optimizer>> {
  using Item = Optimizer;
  static constexpr auto kKind = OptionField::Kind::repeated;
  static void read(const OptionField& field, const Words& words, std::vector<Optimizer>& values);
  static Words text(const std::vector<Optimizer>& values);
};

struct EngineOptions {
  std::string backend = "auto";
  std::optional<Count> threads;  // One for each core by default.

  OptionFields fields();
};

inline constexpr const char* kSourceHelp =
    "A file, a model's folder, hf:OWNER/NAME, random:DISTRIBUTION:SHAPE or sample";
OptionFields source_fields(SourceSpec& source, Count& seed);
OptionField seed_field(Count& seed, const char* help = "The seed of generated sources (default 0)");
OptionField summary_field(bool& summary, const char* help);
OptionField importance_field(std::optional<ImportanceSpec>& importance);
OptionField optimizer_field(std::vector<Optimizer>& optimizers, const std::string& by_default);
// The rules that pick tensors, those that say how a tensor is laid out, and all of them with --keep.
OptionFields selection_fields(Rules& rules);
OptionField keep_field(Rules& rules);
OptionField presets_field(Rules& rules);
OptionFields layout_fields(Rules& rules);
OptionFields rule_fields(Rules& rules);

}  // namespace quantscope
