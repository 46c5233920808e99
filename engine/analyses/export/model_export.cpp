#include "engine/analyses/export/model_export.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include <map>
#include "engine/analyses/export/llama_quantize.h"
#include "engine/analyses/files_behind.h"
#include "engine/calibration/apply_recipe.h"
#include "engine/checkpoints/layouts/export_folder.h"
#include "engine/checkpoints/layouts/export_mark.h"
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

void refuse_misleading_name(const std::filesystem::path& output, const std::string& extension) {
  constexpr std::array kKnown = {".npy",  ".npz", ".pt",  ".pth",  ".bin", ".ckpt",
                                 ".onnx", ".csv", ".txt", ".json", ".gguf"};
  if (output.extension() != extension && std::ranges::count(kKnown, output.extension()) > 0)
    throw Error(
        fmt::format("{0}: this export is {1}; end its name in .{1}", output.string(), extension.substr(1)));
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
    if (format.obstacle(TensorView(source, tensor.index, tensor.axis).columns()).empty()) {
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

std::string suggested_export_name(const Catalog& catalog, ExportKind kind) {
  if (kind == ExportKind::llama_quantize) return "types.txt";
  std::string stem = kind == ExportKind::packed ? "packed" : "restored";
  if (catalog.is_folder) return stem;
  return stem + (catalog.is_gguf && kind == ExportKind::restored ? ".gguf" : ".safetensors");
}

Work export_work(const Catalog& catalog, const Recipe& recipe) {
  Work work;
  std::set<const Format*> seen;
  for (std::size_t i = 0; i < recipe.weights.size(); ++i) {
    const Format* format = recipe.weights[i].format.get();
    if (format == nullptr) continue;
    work.values += catalog.tensors[i].elements;
    if (seen.insert(format).second) work.formats.push_back(*format);
  }
  return work;
}

ExportOutcome export_model(const TensorSource& source, const ExportRequest& request, Execution& execution) {
  const Catalog& catalog = source.catalog();
  const std::filesystem::path& output = request.output;
  Paths inputs = files_behind(catalog, export_work(catalog, request.recipe).formats, nullptr);
  std::ranges::copy(request.inputs, std::back_inserter(inputs));
  if (request.kind == ExportKind::llama_quantize) {
    save_file(llama_quantize_arguments(catalog, request.recipe), output, inputs);
    return {.notes = {"Now run: " + llama_quantize_usage(output, catalog)}};
  }

  const CheckpointLayout layout = layout_for(catalog, request);
  refuse_misleading_name(output, layout.extension);
  if (const std::optional<Notice> refusal = layout.refuses(request.recipe, catalog))
    throw Error(refusal->text);
  const Recipe recipe = with_tied_copies(request.recipe, catalog);
  const std::unique_ptr<Writer> writer = layout.open_writer({catalog, recipe, request.dtype});
  Notices notes = {fmt::format("Wrote {} of {} weights to {}.", short_bytes(writer->file_bytes()),
                               request.kind == ExportKind::packed ? "packed" : "restored", output.string())};
  Notices warnings;
  const auto write_into = [&](OutputFile& file) {
    writer->begin(file);
    warnings = apply_recipe(source, recipe, *writer, execution);
  };
  if (goes_to_folder(catalog, output)) {
    ExportFolder folder(output, writer->file_name(), catalog, inputs);
    folder.copy_model_files(request.dtype);
    write_into(folder.weights());
    folder.commit();
  } else {
    OutputFile file(output, inputs, layout.extension == ".gguf" ? is_gguf_export : is_export);
    write_into(file);
    file.commit();
  }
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
