#include "engine/io/output_guard.h"

#include <algorithm>
#include <array>
#include <optional>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/file_kind.h"
#include "engine/io/limits.h"
#include "engine/io/text/text_lines.h"

namespace quantscope {
namespace {

// Returns what the file is if that is worth protecting, and otherwise an empty string.
std::string precious_content(const InputFile& file) {
  constexpr Count kSampleBytes = 65'536;
  if (is_workspace_file(file.path())) return "a workspace";
  if (is_watch_log(file.path())) return "the log of a training run";
  const std::string head = file.read_text({0, std::min(file.size(), kSampleBytes)});
  std::optional<FileKind> kind;
  try {
    kind = detect_kind(file);
  } catch (const Error&) {
    // Our own CSV may have control characters in a tensor's name, but begins with a letter and has no NUL.
    const bool is_text = text_encoding_of(head.substr(0, 512)).has_value() ||
                         (head[0] >= 'A' && head[0] <= 'z' && head.find('\0') == std::string::npos);
    return is_text || head.starts_with("\x89PNG") ? "" : "a binary file, which may hold a model";
  }
  if (kind == FileKind::json) {
    const std::string text = file.read_text({0, std::min(file.size(), limits::kHeaderBytes)});
    if (text.find("\"weight_map\"") != std::string::npos) return "the index of a model's shards";
    return text.find("\"model_type\"") != std::string::npos ? "a model's config" : "";
  }
  if (kind != FileKind::text) return "a file of tensors";
  // Every table that we write begins with the names of its columns.
  const bool has_only_numbers = head.find_first_not_of("0123456789+-.eE,;[] \t\r\n") == std::string::npos;
  return has_only_numbers && head.find('.') != std::string::npos ? "a table of numbers, as a source is" : "";
}

// The names of weights, in the order in which a folder is searched for them. The last few are equals.
constexpr std::array kWeightNames = {"model.safetensors",
                                     "*.safetensors.index.json",
                                     "*.safetensors",
                                     "pytorch_model.bin",
                                     "*.bin.index.json",
                                     "*.bin",
                                     "*.gguf",
                                     "*.pt",
                                     "*.pth",
                                     "*.ckpt",
                                     "*.np[yz]",
                                     "*.onnx"};
constexpr std::size_t kLastPrecedence = 5;

// Returns nothing for a file that holds no weights. A lower number is opened in preference to a higher one.
std::optional<std::size_t> precedence_of(const std::string& name) {
  for (std::size_t i = 0; i < kWeightNames.size() && !name.starts_with("._"); ++i) {
    if (glob_matches(kWeightNames[i], name)) return std::min(i, kLastPrecedence);
  }
  return std::nullopt;
}

// A source's folder counts, and so does a folder within it from which the source has read a file.
bool belongs_to_source(const std::filesystem::path& folder, const Paths& inputs) {
  const auto is_input = [&](const std::filesystem::path& path) {
    std::error_code ignored;
    return std::ranges::any_of(inputs, [&](const std::filesystem::path& input) {
      return std::filesystem::equivalent(path, input, ignored);
    });
  };
  std::error_code ignored;
  const auto lies_here = [&](const std::filesystem::path& input) {
    return std::filesystem::equivalent(folder, input.parent_path(), ignored);
  };
  return is_input(folder) || (is_input(folder.parent_path()) && std::ranges::any_of(inputs, lies_here));
}

std::string harm_of_new_file(const std::filesystem::path& target, const Paths& inputs) {
  const std::optional<std::size_t> own = precedence_of(target.filename().string());
  if (!own) return {};
  const std::filesystem::path folder = target.parent_path();
  std::error_code ignored;
  std::optional<std::pair<std::size_t, std::string>> opened;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename().string();
    if (const auto place = precedence_of(name); place && (!opened || std::pair(*place, name) < *opened))
      opened = {*place, name};
  }
  if (!opened || *own > opened->first) return {};
  const auto& [place, name] = *opened;
  // Any other folder is only somewhere that files are kept.
  const bool is_model =
      name.ends_with(".index.json") || name == "pytorch_model.bin" ||
      glob_matches("*-of-[0-9]*.safetensors", name) ||
      (!name.ends_with(".gguf") && std::filesystem::exists(folder / "config.json", ignored));
  if (!belongs_to_source(folder, inputs) && (*own == place || !is_model)) return {};
  return *own < place ? "its folder would then open this file and not " + name + "; write to another folder"
                      : "it would join " + name + " in the source's folder; write to another folder";
}

}  // namespace

std::string harm_of_writing(const std::filesystem::path& target, const Paths& inputs,
                            EarlierOutputTest is_earlier) {
  std::error_code ignored;
  if (!std::filesystem::exists(target, ignored)) return harm_of_new_file(target, inputs);
  const InputFile file(target);
  if (file.size() == 0 || (is_earlier != nullptr && is_earlier(file))) return {};
  const std::string content = precious_content(file);
  return content.empty() ? "" : "it is " + content + "; give another name, or remove the file first";
}

}  // namespace quantscope
