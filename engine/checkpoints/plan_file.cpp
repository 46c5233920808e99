#include "engine/checkpoints/plan_file.h"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"
#include "engine/io/gguf/gguf_file.h"
#include "engine/io/json/json_fields.h"
#include "engine/model/conversion.h"

namespace quantscope {
namespace {

constexpr const char* kPlanVersionKey = "quantscope_plan";
constexpr Count kPlanVersion = 1;

class PlanReader {
 public:
  PlanReader(const InputFile& file, const Json& entries, const Catalog& catalog)
      : file_(file), entries_(entries), catalog_(catalog) {
    for (const Json& entry : entries) {
      TensorInfo& listed = planned_.tensors.emplace_back();
      listed.name = JsonFields(entry, file_, "a tensor").get<std::string>("name");
      const JsonFields fields = fields_of(planned_.tensors.size() - 1);
      listed.shape = fields.get<Shape>("shape");
      if (!planned_names_.insert(listed.name).second) fields.reject("it is listed twice");
    }
    planned_.is_gguf = has_gguf_names(planned_);
  }

  Recipe read() {
    const bool is_converted =
        planned_.is_gguf != catalog_.is_gguf && planned_.is_gguf != has_gguf_names(catalog_);
    return is_converted ? read_by_conversion() : read_by_name();
  }

 private:
  Recipe read_by_name() {
    std::map<std::string_view, std::size_t> tensors;
    std::map<std::string, std::vector<std::size_t>> stacks;
    for (const TensorInfo& info : catalog_.tensors) {
      if (info.stack_index) stacks[stack_name(info)].push_back(tensors.size());
      tensors.emplace(info.name, tensors.size());
    }
    Recipe recipe{std::vector<Treatment>(catalog_.tensors.size(), {.is_ignored = true})};
    for (std::size_t entry = 0; entry < planned_.tensors.size(); ++entry) {
      const TensorInfo& listed = planned_.tensors[entry];
      const auto found = tensors.find(listed.name);
      if (found == tensors.end() && stacks.contains(listed.name)) {
        read_whole_stack(entry, stacks[listed.name], recipe);
        continue;
      }
      // Earlier releases listed the scales of a weight as tensors.
      if (found == tensors.end() && catalog_.absorbed.contains(listed.name) && !is_quantized(entry)) continue;
      if (found == tensors.end()) mismatch(fmt::format("has no tensor '{}'", listed.name));
      const TensorInfo& info = catalog_.tensors[found->second];
      // They also listed a reshaped tensor of a diffusion model as it is stored.
      if (!catalog_.settings.contains(kComfyShapePrefix + info.name) ||
          element_count(listed.shape) != info.elements)
        require_shape(info, listed.shape);
      recipe.weights[found->second] = treatment_of(entry, info, false);
    }
    for (std::size_t i = 0; i < catalog_.tensors.size(); ++i) {
      const TensorInfo& info = catalog_.tensors[i];
      if (!info.is_parameter() || planned_names_.contains(info.name) ||
          planned_names_.contains(stack_name(info)))
        continue;
      if (!is_in_unplanned_part(info)) lacks(info);
      recipe.weights[i] = {};
    }
    return recipe;
  }

  // A plan may list a stack of experts whole, and its format then applies to each expert.
  void read_whole_stack(std::size_t entry, const std::vector<std::size_t>& slices, Recipe& recipe) {
    TensorInfo stack = catalog_.tensors[slices.front()];
    stack.name = planned_.tensors[entry].name;
    stack.shape.insert(stack.shape.begin(), slices.size());
    stack.elements *= slices.size();
    require_shape(stack, planned_.tensors[entry].shape);
    Treatment treatment = treatment_of(entry, stack, false);
    treatment.axis = std::max(treatment.axis - 1, 0);
    require_held(treatment, catalog_.tensors[slices.front()]);
    for (const std::size_t slice : slices) recipe.weights[slice] = treatment;
  }

  // A plan for the top of a folder of several parts leaves the parts in its subfolders as they are.
  [[nodiscard]] bool is_in_unplanned_part(const TensorInfo& info) const {
    return std::ranges::any_of(catalog_.parts, [&](const std::string& prefix) {
      const auto listed = planned_names_.lower_bound(prefix);
      return info.name.starts_with(prefix) &&
             (listed == planned_names_.end() || !listed->starts_with(prefix));
    });
  }

  void require_held(const Treatment& treatment, const TensorInfo& info) const {
    const std::string problem =
        treatment.format ? treatment.format->obstacle(columns_of(info, treatment.axis)) : "";
    if (!problem.empty())
      file_.fail(fmt::format("{} cannot hold tensor '{}': {}", treatment.text(), info.name, problem));
  }

  // A tensor that the converter leaves out, such as one of a vision tower, is on only one side.
  Recipe read_by_conversion() {
    const Architecture* architecture = converted_architecture(catalog_, planned_);
    if (architecture == nullptr)
      file_.fail(fmt::format("this plan has {} names, unlike {}, and {}",
                             planned_.is_gguf ? "GGUF" : "no GGUF", catalog_.label,
                             unknown_conversion(catalog_, planned_)));
    const Conversion conversion(*architecture, catalog_, planned_);
    std::vector<bool> is_used(planned_.tensors.size());
    Recipe recipe;
    for (const TensorInfo& info : catalog_.tensors) {
      Treatment& treatment = recipe.weights.emplace_back(Treatment{.is_ignored = !info.is_parameter()});
      if (!info.is_parameter() || weights_named(*architecture, naming_of(catalog_), info.name).empty())
        continue;
      const Counterpart found = conversion.counterpart(info);
      if (found.parts.empty()) lacks(info);
      require_shape(info, found.shape);
      treatment = shared_treatment(found, info);
      for (const WeightPlace& part : found.parts) is_used[part.tensor] = true;
    }
    for (std::size_t entry = 0; entry < is_used.size(); ++entry) {
      const std::string& name = planned_.tensors[entry].name;
      if (is_used[entry]) continue;
      const std::vector<WeightId> weights = weights_named(*architecture, naming_of(planned_), name);
      if (!weights.empty() && weights.front().role != WeightRole::output)
        mismatch(fmt::format("has no tensor for '{}'", name));
    }
    return recipe;
  }

  Treatment shared_treatment(const Counterpart& found, const TensorInfo& info) {
    const WeightPlace& first = found.parts.front();
    Treatment treatment = treatment_of(first.tensor, info, first.change == WeightChange::transposed);
    for (const WeightPlace& part : std::span(found.parts).subspan(1)) {
      const Treatment own = treatment_of(part.tensor, info, false);
      if (own.text() != treatment.text() || own.axis != treatment.axis)
        file_.fail(fmt::format("'{}' and '{}' are one tensor in {}, so give them one format and one axis",
                               planned_.tensors[first.tensor].name, planned_.tensors[part.tensor].name,
                               catalog_.label));
    }
    return treatment;
  }

  [[nodiscard]] JsonFields fields_of(std::size_t entry) const {
    return {entries_[entry], file_, fmt::format("tensor '{}'", planned_.tensors[entry].name)};
  }

  [[nodiscard]] bool is_quantized(std::size_t entry) const {
    const auto spec = fields_of(entry).get<std::string>("format");
    return spec != kKeepWord && spec != kIgnoreWord;
  }

  [[noreturn]] void mismatch(const std::string& difference) const {
    file_.fail(fmt::format("this plan is for another model: {} {}", catalog_.label, difference));
  }

  [[noreturn]] void lacks(const TensorInfo& info) const {
    mismatch(fmt::format("has a tensor '{}', which the plan lacks", info.name));
  }

  void require_shape(const TensorInfo& info, const Shape& planned) const {
    if (planned != info.shape)
      mismatch(fmt::format("has tensor '{}' as {}, not {}", info.name, shape_text(info.shape),
                           shape_text(planned)));
  }

  Treatment treatment_of(std::size_t entry, const TensorInfo& info, bool is_transposed) {
    const JsonFields fields = fields_of(entry);
    const std::string spec = fields.get<std::string>("format");
    if (!is_quantized(entry)) return {.is_ignored = spec == kIgnoreWord};
    if (!info.has_values())
      mismatch(fmt::format("has no values to quantize in '{}': {}", info.name, obstacle(info)));
    const int listed_axis = fields.axis("axis", info.shape);
    const int axis = is_transposed ? static_cast<int>(info.shape.size()) - 1 - listed_axis : listed_axis;
    std::shared_ptr<const Format>& format = formats_[spec];
    try {
      if (!format) format = std::make_shared<const Format>(parse_format(spec));
    } catch (const Error& failure) {
      file_.fail(fmt::format("tensor '{}': {}", info.name, failure.what()));
    }
    require_held({format, axis}, info);
    return {format, axis};
  }

  const InputFile& file_;
  const Json& entries_;
  const Catalog& catalog_;
  Catalog planned_;  // the names and shapes of the entries
  std::set<std::string> planned_names_;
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
  return PlanReader(file, fields.list("tensors"), catalog).read();
}

}  // namespace quantscope
