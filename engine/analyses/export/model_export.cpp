#include "engine/analyses/export/model_export.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "engine/analyses/export/deployment.h"
#include "engine/analyses/export/export_output.h"
#include "engine/analyses/export/llama_quantize.h"
#include "engine/calibration/apply_recipe.h"
#include "engine/calibration/calibrate_model.h"
#include "engine/calibration/input_statistics.h"
#include "engine/checkpoints/layouts/checkpoint_layout.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

bool goes_to_folder(const Catalog& catalog, const std::filesystem::path& output) {
  std::error_code ignored;
  if (output.empty() || is_stream(output)) return false;
  if (std::filesystem::is_directory(output, ignored) || !output.has_filename()) return true;
  return catalog.is_folder && output.extension() != ".safetensors";
}

// Restored values stay in GGUF if they came from it, unless the output's name asks for safetensors.
CheckpointLayout layout_for(const Catalog& catalog, const ExportRequest& request) {
  if (request.kind == ExportKind::packed) return packed_layout();
  return catalog.is_gguf && request.output.extension() != ".safetensors" ? gguf_layout()
                                                                         : safetensors_layout();
}

// A tied copy must stay equal to the weight that it repeats.
Recipe with_tied_copies(Recipe recipe, const Catalog& catalog) {
  std::map<std::string_view, std::size_t> places;
  for (const TensorInfo& info : catalog.tensors) places.emplace(info.name, places.size());
  for (std::size_t i = 0; i < catalog.tensors.size(); ++i) {
    const TensorInfo& info = catalog.tensors[i];
    const auto owner = info.is_tied_copy() && info.has_values() ? places.find(info.owner) : places.end();
    if (owner != places.end() && recipe.weights[owner->second].format &&
        catalog.tensors[owner->second].shape == info.shape)
      recipe.weights[i] = recipe.weights[owner->second];
  }
  return recipe;
}

// An expert that the text has not reached gets the widest range of its layer's experts.
InputAbsmax input_absmax(const std::shared_ptr<const LanguageModel>& model, const Tokens& tokens,
                         Execution& execution) {
  execution.expect(static_cast<Count>(observing_multiplications(*model, tokens.size())));
  const SiteStatistics inputs = observe_inputs(model, tokens, {}, execution);
  std::map<WeightId, float> widest;
  for (const auto& [site, found] : inputs) {
    float& own = widest[{site.weight.role, false, site.weight.layer}];
    own = std::max(own, static_cast<float>(found.largest()));
  }
  InputAbsmax absmax;
  for (const auto& [weight, place] : model->places)
    absmax[place.tensor] = inputs.contains({weight}) ? static_cast<float>(inputs.at({weight}).largest())
                                                     : widest[{weight.role, false, weight.layer}];
  return absmax;
}

PreparedModel prepare_export(const ExportRequest& request, Execution& execution) {
  if (calibrates(request.method, request.recipe))
    execution.expect(static_cast<Count>(
        calibration_multiplications(*request.model, request.method, request.calibration.size())));
  return prepare_model(request.model, request.recipe, request.runtime.get(), request.method,
                       request.calibration, execution);
}

ExportOutcome export_for_runtime(const ExportRequest& request, Execution& execution) {
  const Runtime& runtime = *request.runtime;
  Notices warnings = runtime.require(request.recipe);
  ExportOutput output(request);
  // A full disk is better found before the calibration.
  output.weights().reserve(runtime.file_bytes(request.recipe));
  const PreparedModel prepared = prepare_export(request, execution);
  const std::unique_ptr<Writer> writer = runtime.open_writer(
      prepared.recipe, request.has_input_scales ? input_absmax(prepared.model, request.calibration, execution)
                                                : InputAbsmax());
  writer->begin(output.weights());
  append(warnings, prepared.warnings);
  append(warnings, apply_recipe(*prepared.model->source, prepared.recipe, *writer, execution));
  output.commit();
  return {warnings,
          {fmt::format("Wrote {} ({} bytes) for {} to {}.", short_bytes(writer->file_bytes()),
                       with_thousands(writer->file_bytes()), runtime.name(), request.output.string())}};
}

}  // namespace

Recipe uniform_recipe(const TensorSource& source, const Format& format, const Rules& rules, ExportKind kind,
                      Notices& notes) {
  const Catalog& catalog = source.catalog();
  const auto shared = std::make_shared<const Format>(format);
  const Selection selection = select_tensors(catalog, rules);
  append(notes, selection.notes);
  Recipe recipe{std::vector<Treatment>(catalog.tensors.size(), {.is_ignored = true})};
  std::vector<std::string> unheld;
  for (const SelectedTensor& tensor : selection.tensors) {
    const TensorInfo& info = catalog.tensors[tensor.index];
    if (!tensor.counts) continue;
    recipe.weights[tensor.index] = {};
    if (tensor.kept || !info.has_values()) continue;
    if (kind == ExportKind::llama_quantize && !llama_quantize_converts(info)) continue;
    const bool is_held = kind != ExportKind::llama_quantize || llama_quantize_holds(info, format);
    if (is_held && format.obstacle(TensorView(source, tensor.index, tensor.axis).columns()).empty()) {
      recipe.weights[tensor.index] = {shared, tensor.axis};
    } else {
      unheld.push_back(info.name);
    }
  }
  if (!unheld.empty())
    notes.emplace_back(
        fmt::format("Left as they are, since {} cannot hold their rows: {}.", format.spec, some_of(unheld)));
  return recipe;
}

std::string suggested_export_name(const Catalog& catalog, const ExportRequest& request) {
  if (request.runtime) return request.runtime->loads_folder() ? "quantized" : "quantized.gguf";
  const ExportKind kind = request.kind;
  if (kind == ExportKind::llama_quantize) return "types.txt";
  std::string stem = kind == ExportKind::packed ? "packed" : "restored";
  if (catalog.is_folder) return stem;
  return stem + (catalog.is_gguf && kind == ExportKind::restored ? ".gguf" : ".safetensors");
}

Work export_work(const Catalog& catalog, const ExportRequest& request) {
  const Recipe& recipe = request.recipe;
  Work work{.calibrates = calibrates(request.method, recipe) || request.has_input_scales,
            .splits_by_format = true};
  std::set<const Format*> seen;
  for (std::size_t i = 0; i < recipe.weights.size(); ++i) {
    const Format* format = recipe.weights[i].format.get();
    if (format == nullptr) continue;
    work.add_tensor(catalog.tensors[i].elements, columns_of(catalog.tensors[i], recipe.weights[i].axis));
    if (seen.insert(format).second) work.formats.push_back(*format);
  }
  return work;
}

ExportOutcome export_model(const TensorSource& source, const ExportRequest& request, Execution& execution) {
  if (request.runtime) return export_for_runtime(request, execution);
  const Catalog& catalog = source.catalog();
  const std::filesystem::path& output = request.output;
  if (request.kind == ExportKind::llama_quantize) {
    save_file(llama_quantize_arguments(catalog, request.recipe), output, protected_files(catalog, request));
    return {.notes = {"Now run: " + llama_quantize_usage(output, catalog)}};
  }

  const CheckpointLayout layout = layout_for(catalog, request);
  if (const std::optional<Notice> refusal = layout.refuses(request.recipe, catalog))
    throw Error(refusal->text);
  const Recipe recipe = with_tied_copies(request.recipe, catalog);
  const std::unique_ptr<Writer> writer = layout.open_writer({catalog, recipe, request.dtype});
  Notices notes = {fmt::format("Wrote {} of {} weights to {}.", short_bytes(writer->file_bytes()),
                               request.kind == ExportKind::packed ? "packed" : "restored", output.string())};
  ExportOutput target(catalog, request, layout.extension,
                      goes_to_folder(catalog, output) ? writer->file_name() : "");
  writer->begin(target.weights());
  const PreparedModel prepared = prepare_export(request, execution);
  Notices warnings = prepared.warnings;
  append(warnings, target.warnings());
  append(warnings,
         apply_recipe(prepared.model ? *prepared.model->source : source, recipe, *writer, execution));
  target.commit();
  append(notes, writer->notes());
  std::vector<std::string> left_out;
  for (const TensorInfo& info : catalog.tensors) {
    if (lacks_plain_form(info)) left_out.push_back(info.name);
  }
  if (!left_out.empty())
    notes.emplace_back(
        "Left out what is neither a weight nor an array of plain numbers: " + some_of(left_out) + ".");
  return {warnings, notes};
}

}  // namespace quantscope
