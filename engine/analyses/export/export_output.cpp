#include "engine/analyses/export/export_output.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/files_behind.h"
#include "engine/checkpoints/layouts/export_mark.h"
#include "engine/checkpoints/layouts/safetensors_layout.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// A folder has no extension.
void refuse_misleading_name(const std::filesystem::path& output, const std::string& extension) {
  constexpr std::array kKnown = {".npy",  ".npz", ".pt",  ".pth",  ".bin",  ".ckpt",
                                 ".onnx", ".csv", ".txt", ".json", ".gguf", ".safetensors"};
  if (output.extension() == extension || std::ranges::count(kKnown, output.extension()) == 0) return;
  throw Error(
      extension.empty()
          ? output.string() + ": this export is a folder, so give it a name without that ending"
          : fmt::format("{0}: this export is {1}; end its name in .{1}{2}", output.string(),
                        extension.substr(1),
                        output.extension() == ".gguf" ? ", or export for the runtime llama.cpp" : ""));
}

}  // namespace

Paths protected_files(const Catalog& catalog, const ExportRequest& request) {
  Paths inputs = files_behind(catalog, export_work(catalog, request).formats, nullptr);
  std::ranges::copy(request.inputs, std::back_inserter(inputs));
  if (request.runtime) std::ranges::copy(request.runtime->files(), std::back_inserter(inputs));
  return inputs;
}

ExportOutput::ExportOutput(const Catalog& catalog, const ExportRequest& request, const std::string& extension,
                           const std::string& file_name) {
  refuse_misleading_name(request.output, extension);
  if (file_name.empty()) {
    file_.emplace(request.output, protected_files(catalog, request),
                  extension == ".gguf" ? is_gguf_export : is_export);
    return;
  }
  folder_.emplace(request.output, file_name, catalog, protected_files(catalog, request));
  folder_->copy_model_files(request.dtype, request.runtime ? request.runtime->config(request.recipe) : "");
  const std::string stale = printable(some_of(folder_->stale_files()));
  if (stale.empty()) return;
  if (request.runtime)
    throw Error(fmt::format(
        "{}: cannot write: it holds {}, which would be taken for this model's; give a new or empty folder",
        request.output.string(), stale));
  warnings_.emplace_back("The folder already held " + stale + ", which will be taken for this model's.");
}

ExportOutput::ExportOutput(const ExportRequest& request)
    : ExportOutput(request.model->catalog(), request, request.runtime->loads_folder() ? "" : ".gguf",
                   request.runtime->loads_folder() ? kWeightsFileName : "") {}

}  // namespace quantscope
