#include "engine/analyses/model/checkpoint_comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "engine/analyses/columns.h"
#include "engine/checkpoints/other_checkpoint.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

std::vector<const TensorInfo*> extras_of(const ModelResult& result) {
  const OtherCheckpoint& checkpoint = *result.candidates.front().other();
  std::vector<const TensorInfo*> extras;
  for (const std::size_t index : checkpoint.extras()) {
    const TensorInfo& info = checkpoint.source().catalog().tensors[index];
    if (!is_excluded_by_user(result.rules, info)) extras.push_back(&info);
  }
  return extras;
}

}  // namespace

Table tensor_table(const ModelResult& result) {
  Table own = model_table(result);
  if (!result.is_comparison()) return own;
  const auto owner = std::make_shared<const ModelResult>(result);
  const std::vector<const TensorInfo*> extras = extras_of(result);
  Table table{own.columns, own.rows + extras.size()};
  // The other checkpoint's type and tensor name replace the format and backend columns.
  table.columns[*own.find_column("format")] = column("other_dtype");
  table.columns[*own.find_column("backend")] = column("other_tensor");
  table.cell = [own, owner, extras](std::size_t row, std::size_t at) -> Cell {
    const std::string& name = own.columns[at].name;
    const bool is_extra = row >= own.rows;
    const TensorInfo* other =
        is_extra ? extras[row - own.rows]
                 : owner->candidates.front().other()->match(owner->tensors[row]->selected.index);
    if (name == "format") return other != nullptr ? Cell(other->stored_type) : Cell();
    if (name == "backend") return other != nullptr ? Cell(other->name) : Cell();
    if (!is_extra) return own.cell(row, at);
    if (name == "tensor") return other->name;
    if (name == "shape") return shape_text(other->shape);
    return name == "status" ? Cell("missing from the original") : Cell();
  };
  return table;
}

std::string mismatch_statement(const ModelResult& result) {
  const OtherCheckpoint& checkpoint = *result.candidates.front().other();
  std::vector<std::string> missing;
  std::vector<std::string> reshaped;
  std::vector<std::string> undecoded;
  std::vector<std::string> extra;
  for (const auto& tensor : result.tensors) {
    const TensorInfo& own = *tensor->info;
    const TensorInfo* other = checkpoint.match(tensor->selected.index);
    if (!own.is_parameter() || tensor->formats.front().obstacle.empty()) continue;
    if (other == nullptr) {
      missing.push_back(own.name);
    } else if (other->content != own.content || own.content == TensorInfo::Content::undecoded) {
      undecoded.push_back(own.name);
    } else if (other->shape != own.shape) {
      reshaped.push_back(own.name);
    }
  }
  for (const TensorInfo* info : extras_of(result)) extra.push_back(info->name);
  std::vector<std::string> sentences;
  for (const auto& [title, names] : {std::pair("Missing from the other", &missing),
                                     {"Only in the other", &extra},
                                     {"Of another shape", &reshaped},
                                     {"Not plain floats in both", &undecoded}}) {
    if (!names->empty()) sentences.push_back(fmt::format("{}: {}.", title, printable(some_of(*names))));
  }
  return join(sentences, " ");
}

NamedTable settings_table(const OtherCheckpoint& checkpoint, Invocation command) {
  using Row = SettingDifference;
  command.arguments.erase("summary");
  command.arguments.erase("group-by");
  command.arguments["settings"] = {"on"};
  return {"settings", std::move(command),
          make_table<Row>(checkpoint.setting_differences(),
                          {{column("setting"), [](const Row& row) { return row.name; }},
                           {column("original_value"), [](const Row& row) { return row.original; }},
                           {column("other_value"), [](const Row& row) { return row.other; }}})};
}

void add_setting_differences(Result& result, const OtherCheckpoint& checkpoint, const Invocation& command) {
  constexpr std::size_t kMostNamed = 12;
  const std::vector<SettingDifference>& differences = checkpoint.setting_differences();
  if (differences.empty()) return;
  std::vector<std::string> clauses;
  for (const auto& [name, original, other] :
       std::span(differences).first(std::min(differences.size(), kMostNamed)))
    clauses.push_back(
        printable(fmt::format("{} is {} in the original and {} in the other", name, original, other)));
  if (differences.size() > kMostNamed)
    clauses.push_back(fmt::format("and {} more", differences.size() - kMostNamed));
  result.finding += fmt::format("\nThe models differ in {}, which these figures do not show.",
                                counted(differences.size(), "setting"));
  result.warnings.emplace(result.warnings.begin(), fmt::format("Settings differ: {}.", join(clauses, "; ")));
  result.tables.push_back(settings_table(checkpoint, command));
}

}  // namespace quantscope
