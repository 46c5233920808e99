#include "engine/checkpoints/plan_file.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"
#include "engine/io/json/json_fields.h"

namespace quantscope {
namespace {

constexpr const char* kPlanVersionKey = "quantscope_plan";
constexpr Count kPlanVersion = 1;

class PlanReader {
 public:
  PlanReader(const InputFile& file, const Catalog& catalog)
      : file_(file),
        catalog_(catalog),
        recipe_{std::vector<Treatment>(catalog.tensors.size())},
        is_seen_(catalog.tensors.size()) {
    for (const TensorInfo& info : catalog.tensors) places_.emplace(info.name, places_.size());
  }

  void add(const Json& entry) {
    const std::string name = JsonFields(entry, file_, "a tensor").get<std::string>("name");
    const JsonFields fields(entry, file_, fmt::format("tensor '{}'", name));
    const auto place = places_.find(name);
    if (place == places_.end()) mismatch(fmt::format("has no tensor '{}'", name));
    const TensorInfo& info = catalog_.tensors[place->second];
    if (const Shape shape = fields.get<Shape>("shape"); shape != info.shape)
      mismatch(fmt::format("has tensor '{}' as {}, not {}", name, shape_text(info.shape), shape_text(shape)));
    if (is_seen_[place->second]) fields.reject("it is listed twice");
    is_seen_[place->second] = true;
    recipe_.weights[place->second] = treatment_of(fields, info);
  }

  Recipe finish() {
    for (std::size_t i = 0; i < is_seen_.size(); ++i) {
      if (!is_seen_[i])
        mismatch(fmt::format("has a tensor '{}', which the plan lacks", catalog_.tensors[i].name));
    }
    return std::move(recipe_);
  }

 private:
  [[noreturn]] void mismatch(const std::string& difference) const {
    file_.fail(fmt::format("this plan is for another model: {} {}", catalog_.label, difference));
  }

  Treatment treatment_of(const JsonFields& fields, const TensorInfo& info) {
    const std::string spec = fields.get<std::string>("format");
    if (spec == kKeepWord || spec == kIgnoreWord) return {.is_ignored = spec == kIgnoreWord};
    if (!info.has_values())
      mismatch(fmt::format("has no values to quantize in '{}': {}", info.name, obstacle(info)));
    const int axis = fields.axis("axis", info.shape);
    std::shared_ptr<const Format>& format = formats_[spec];
    try {
      if (!format) format = std::make_shared<const Format>(parse_format(spec));
    } catch (const Error& failure) {
      file_.fail(fmt::format("tensor '{}': {}", info.name, failure.what()));
    }
    const std::string problem = format->obstacle(columns_of(info, axis));
    if (!problem.empty()) file_.fail(fmt::format("{} cannot hold tensor '{}': {}", spec, info.name, problem));
    return {format, axis};
  }

  const InputFile& file_;
  const Catalog& catalog_;
  Recipe recipe_;
  std::vector<bool> is_seen_;
  std::map<std::string_view, std::size_t> places_;
  std::map<std::string, std::shared_ptr<const Format>> formats_;
};

}  // namespace

std::string plan_text(const Catalog& catalog, const Recipe& recipe, const PlanTotals& totals) {
  Json::array_t tensors;
  tensors.reserve(recipe.weights.size());
  for (std::size_t i = 0; i < recipe.weights.size(); ++i) {
    const Treatment& treatment = recipe.weights[i];
    tensors.push_back(
        {{"name", json_name(catalog.tensors[i].name)},
         {"shape", catalog.tensors[i].shape},
         {"axis", treatment.axis},
         {"format", json_name(treatment.format ? treatment.format->canonical : treatment.text())}});
  }
  const Json plan = {{kPlanVersionKey, kPlanVersion},
                     {"budget_bytes", totals.budget_bytes},
                     {"bytes", totals.bytes},
                     {"cost", totals.cost},
                     {"least_possible_cost", totals.least_possible_cost},
                     {"cost_basis", totals.cost_basis},
                     {"tensors", std::move(tensors)}};
  return plan.dump(2) + '\n';  // indented, because users edit and compare plans
}

Recipe read_plan(const std::filesystem::path& path, const Catalog& catalog) {
  const InputFile file(path);
  const Json plan = parse_json_object(read_json_text(file), file, limits::kTensorListValues);
  const JsonFields fields(plan, file, "the plan");
  if (!fields.has(kPlanVersionKey)) file.fail("this JSON is not a plan; `plan --output` writes one");
  require_version(file, "plan", fields.get<Count>(kPlanVersionKey), kPlanVersion);
  PlanReader reader(file, catalog);
  for (const Json& entry : fields.list("tensors")) reader.add(entry);
  return reader.finish();
}

}  // namespace quantscope
