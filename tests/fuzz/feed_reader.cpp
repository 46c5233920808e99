#include "tests/fuzz/feed_reader.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/calibration/imatrix.h"
#include "engine/checkpoints/file_source.h"
#include "engine/checkpoints/model_json.h"
#include "engine/checkpoints/plan_file.h"
#include "engine/core/error.h"
#include "engine/core/tensor_view.h"
#include "engine/io/readers.h"
#include "engine/io/text/csv_reader.h"
#include "engine/model/run_model.h"
#include "engine/model/tokenizer/tokenizer.h"
#include "engine/results/csv.h"
#include "engine/results/svg.h"
#include "engine/workspace/commands.h"
#include "engine/workspace/path_hider.h"
#include "engine/workspace/workspace_file.h"

namespace quantscope::test {
namespace {

std::string file_holding(std::string_view bytes) {
  static const int descriptor = memfd_create("fuzz", 0);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return "/proc/self/fd/" + std::to_string(descriptor);
}

// These two kinds name other files, so they get a folder of their own. An ONNX model is its own data file,
// and the bytes of a distributed checkpoint are cut where its first chunk begins.
std::string file_beside_data(std::string_view bytes, bool is_onnx) {
  struct Folder {
    Folder() { std::filesystem::create_directory(path); }
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / ("quantscope-fuzz-" + std::to_string(getpid()));
  };
  static const Folder folder;
  const std::size_t cut = std::min(bytes.find("PK\3\4"), bytes.size());
  std::ofstream(folder.path / "main") << (is_onnx ? bytes : bytes.substr(0, cut));
  std::ofstream(folder.path / (is_onnx ? "data.bin" : "__0_0.distcp"))
      << (is_onnx ? bytes : bytes.substr(cut));
  return folder.path / "main";
}

// Both ends, along the first and the last axis.
void read_some(const TensorSource& source, std::size_t tensor) {
  constexpr Count kAtOnce = 300;
  const TensorInfo& info = source.catalog().tensors[tensor];
  const Count count = std::min(info.elements, kAtOnce);
  std::vector<double> values(count);
  for (const int axis : {0, std::max(static_cast<int>(info.shape.size()) - 1, 0)}) {
    const TensorView view(source, tensor, axis);
    view.read({0, count}, values.data());
    view.read({info.elements - count, info.elements}, values.data());
  }
}

// Does what a report and --save do with a workspace, but opens none of the files that it names.
void use_workspace(const SavedWorkspace& workspace) {
  for (const SavedResult& saved : workspace.results) {
    std::ignore =
        PathHider(saved).any(saved.origin() + command_text(saved.command()) + saved.result->finding);
    for (const NamedTable& table : saved.result->tables) write_csv(table.table, [](std::string_view) {});
    for (const Figure& figure : saved.result->figures) svg_of(figure);
  }
  write_workspace(workspace, "/dev/null", {});
}

}  // namespace

const std::vector<std::string>& fuzz_targets() {
  static const std::vector<std::string> names = {
      "safetensors", "npy",     "zip",       "pickle", "gguf",        "text",    "report", "index",
      "plan",        "imatrix", "workspace", "onnx",   "distributed", "packing", "model",  "tokenizer"};
  return names;
}

std::string feed_reader(const std::string& target, std::string_view bytes) {
  static const std::map<std::string, FileKind> kinds = {{"safetensors", FileKind::safetensors},
                                                        {"packing", FileKind::safetensors},
                                                        {"model", FileKind::safetensors},
                                                        {"npy", FileKind::npy},
                                                        {"zip", FileKind::zip},
                                                        {"pickle", FileKind::legacy_torch},
                                                        {"gguf", FileKind::gguf},
                                                        {"text", FileKind::text},
                                                        {"onnx", FileKind::onnx},
                                                        {"distributed", FileKind::distributed_torch}};
  try {
    // A model, packed or not, is a line of config, and then a safetensors file.
    ModelConfig config;
    if (target == "packing" || target == "model") {
      const std::size_t line = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
      config = read_model_config(file_holding(bytes.substr(0, line)));
      bytes.remove_prefix(line);
    }
    const std::string path = target == "onnx" || target == "distributed"
                                 ? file_beside_data(bytes, target == "onnx")
                                 : file_holding(bytes);
    if (target == "report") {
      const CsvColumns report(path, {"tensor", "bytes", "mse"}, "a report");
      return report.count(0, "bytes") > 0 && report.positive_number(report.rows() - 1, "mse") > 0
                 ? ""
                 : "no bytes";
    }
    if (target == "workspace") {
      use_workspace(read_workspace(path));
      return {};
    }
    if (target == "index") {
      config = read_model_config(path);
      return read_shard_index(path).empty() ? config.model_type : "";
    }
    if (target == "plan") {
      const Catalog catalog{.tensors = {float_tensor_info("bias", {5}, DType::f32),
                                        float_tensor_info("fit4", {3, 32}, DType::f32)}};
      return read_plan(path, catalog).weights.front().text();
    }
    const auto file = std::make_shared<const InputFile>(path);
    if (target == "imatrix")
      return is_legacy_imatrix(*file) && !read_legacy_imatrix(file).empty() ? "" : "another kind";
    if (target == "tokenizer") {
      const Tokenizer tokenizer =
          bytes.starts_with("GGUF") ? read_gguf_tokenizer(file) : read_json_tokenizer(*file);
      return tokenizer.texts_of(tokenizer.encode(" It's 12 o'clock,\r\n <s> naïve 😅 [stripped] <plain>"))
                     .empty()
                 ? "no tokens"
                 : "";
    }
    const FileKind kind = kinds.at(target);
    if (detect_kind(*file) != kind) return "another kind";
    const std::shared_ptr<const TensorSource> source =
        make_file_source({decode_shard(read_shard(file, kind), kind)},
                         {.ties_embeddings = config.ties_embeddings, .settings = config.settings}, config);
    if (target == "model") {
      Execution execution(cpu_backend(), 1);
      score_variants({{std::make_shared<const LanguageModel>(load_language_model(source, 4))}}, Tokens(4),
                     execution);
    }
    for (std::size_t i = 0; i < std::min<std::size_t>(source->catalog().tensors.size(), 50); ++i) {
      if (source->catalog().tensors[i].has_values()) read_some(*source, i);
    }
    return {};
  } catch (const SourceChanged&) {
    std::abort();  // the file has not changed, so a reader has gone past its end
  } catch (const Error& failure) {
    return failure.what();
  }
}

}  // namespace quantscope::test
