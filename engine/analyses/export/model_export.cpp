#include "engine/analyses/export/model_export.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "engine/analyses/export/llama_quantize.h"
#include "engine/analyses/files_behind.h"
#include "engine/checkpoints/layouts/checkpoint_writer.h"
#include "engine/checkpoints/layouts/export_folder.h"
#include "engine/checkpoints/model_folder.h"
#include "engine/checkpoints/selection.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

bool goes_to_folder(const Catalog& catalog, const std::filesystem::path& output) {
  std::error_code ignored;
  if (output.empty()) return false;
  if (std::filesystem::is_directory(output, ignored) || !output.has_filename()) return true;
  return catalog.is_folder && output.extension() != ".safetensors";
}

// Under the usual name, transformers would take codes for a model that lacks its weights.
constexpr const char* kPackedName = "packed.safetensors";

// An adapter's loader, for one, looks for a name of its own.
std::string restored_name(const Catalog& catalog) {
  std::vector<std::string> names;
  for (const std::filesystem::path& file : catalog.files) {
    if (file.extension() == ".safetensors") names.push_back(file.filename().string());
  }
  return names.size() == 1 && names[0] != kPackedName && sibling_shards(names[0]).empty()
             ? names[0]
             : "model.safetensors";
}

// Why a packed file is larger than its total.
void add_size_notes(const Catalog& catalog, const Recipe& recipe, Notices& notes) {
  Count ignored = 0;
  Count widened = 0;
  for (std::size_t i = 0; i < recipe.weights.size(); ++i) {
    const TensorInfo& info = catalog.tensors[i];
    ignored += recipe.weights[i].is_ignored ? info.bytes : 0;
    if (!recipe.weights[i].format && info.has_values())
      widened += std::max(info.elements * size_of(info.dtype), info.bytes) - info.bytes;
  }
  if (ignored > 0)
    notes.emplace_back(
        fmt::format("That includes {} of tensors that totals leave out.", short_bytes(ignored)));
  if (widened > 0)
    notes.emplace_back(
        fmt::format("Kept tensors that were already quantized are written as floats, which adds {}.",
                    short_bytes(widened)));
}

void refuse_misleading_name(const std::filesystem::path& output, bool is_gguf) {
  constexpr std::array kOthers = {".npy",  ".npz",  ".pt",  ".pth", ".bin",
                                  ".ckpt", ".onnx", ".csv", ".txt", ".json"};
  if (std::ranges::count(kOthers, output.extension()) > 0 || (!is_gguf && output.extension() == ".gguf")) {
    throw Error(fmt::format("{0}: this export is {1}; end its name in .{1}", output.string(),
                            is_gguf ? "gguf" : "safetensors"));
  }
}

}  // namespace

Recipe uniform_recipe(const TensorSource& source, const Format& format, const Rules& rules, ExportKind kind,
                      Notices& notes) {
  const Catalog& catalog = source.catalog();
  const auto shared = std::make_shared<const Format>(format);
  const Selection selection = select_tensors(catalog, rules);
  std::ranges::copy(selection.notes, std::back_inserter(notes));
  Recipe recipe{std::vector<Treatment>(catalog.tensors.size(), {.is_ignored = true})};
  std::vector<std::string> unheld;
  for (const SelectedTensor& tensor : selection.tensors) {
    const TensorInfo& info = catalog.tensors[tensor.index];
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
  const std::string stem = kind == ExportKind::packed ? "packed" : "restored";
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

Notices export_model(const TensorSource& source, const ExportRequest& request, Execution& execution) {
  const Catalog& catalog = source.catalog();
  const std::filesystem::path& output = request.output;
  Paths inputs = files_behind(catalog, export_work(catalog, request.recipe).formats, nullptr);
  std::ranges::copy(request.inputs, std::back_inserter(inputs));
  if (request.kind == ExportKind::llama_quantize) {
    save_file(llama_quantize_arguments(catalog, request.recipe), output, inputs);
    return {"Now run: " + llama_quantize_usage(output, catalog)};
  }

  const bool is_packed = request.kind == ExportKind::packed;
  const bool is_gguf = catalog.is_gguf && !is_packed && output.extension() != ".safetensors";
  refuse_misleading_name(output, is_gguf);
  const CheckpointWriter writer(source, request.recipe,
                                is_packed ? Container::packed
                                : is_gguf ? Container::gguf
                                          : Container::safetensors,
                                request.dtype);
  Notices notes;
  if (goes_to_folder(catalog, output)) {
    ExportFolder folder(output,
                        is_packed ? kPackedName
                        : is_gguf ? "model.gguf"
                                  : restored_name(catalog),
                        catalog, inputs);
    folder.copy_model_files(request.dtype);
    notes = writer.write(folder.weights(), execution);
    folder.commit();
  } else {
    OutputFile file(output, inputs);
    notes = writer.write(file, execution);
    file.commit();
  }
  if (is_packed) add_size_notes(catalog, request.recipe, notes);
  notes.insert(notes.begin(),
               fmt::format("Wrote {} of {} to {}.", short_bytes(writer.bytes()),
                           is_packed ? "packed weights" : "restored weights", output.string()));
  return notes;
}

}  // namespace quantscope
