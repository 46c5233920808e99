#include "engine/checkpoints/layouts/export_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <regex>

#include "engine/checkpoints/layouts/export_mark.h"
#include "engine/checkpoints/model_folder.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/json/json_file.h"

namespace quantscope {
namespace {

bool describes_model(const std::string& name) {
  constexpr std::array kPatterns = {
      "*config.json",      "tokenizer*", "*vocab*",    "merges.txt", "special_tokens_map.json",
      "added_tokens.json", "*.model",    "*.tiktoken", "*.spm",      "chat_template*",
      "normalizer.json",   "*.py",       "LICENSE*"};
  return !name.starts_with('.') && !glob_matches("*quant*_config.json", name) &&
         std::ranges::any_of(kPatterns, [&](const char* pattern) { return glob_matches(pattern, name); });
}

bool is_export_at(const std::filesystem::path& path) {
  try {
    return is_export(InputFile(path));
  } catch (const Error&) {
    return false;
  }
}

// Removes quantization_config and updates the dtype. Otherwise transformers would look for quantized weights,
// or cast the weights back to their old type.
std::string adjusted_config(const InputFile& file, std::optional<DType> dtype) {
  std::string text = read_json_text(file);
  if (text.find("\"quantization") != std::string::npos ||
      text.find("\"compression_config\"") != std::string::npos) {
    Json config = parse_json_object(text, file);
    for (const char* key : {"quantization_config", "compression_config", "quantization"}) {
      config.erase(key);
      if (json_member(config, "text_config").is_object()) config["text_config"].erase(key);
    }
    text = config.dump(2) + '\n';
  }
  if (!dtype) return text;
  static const std::regex type_field(R"re(("(torch_)?dtype"\s{0,99}:\s{0,99}")b?float\d\d")re");
  std::string name(name_of(*dtype));
  return std::regex_replace(text, type_field, "$01" + name.replace(name.find('f'), 1, "float") + '"');
}

}  // namespace

ExportFolder::ExportFolder(std::filesystem::path path, const std::string& weights, const Catalog& source,
                           Paths inputs)
    : path_(std::move(path)), model_(source.folder), inputs_(std::move(inputs)) {
  std::error_code failure;
  if (std::filesystem::equivalent(path_, model_, failure))
    throw Error(path_.string() + ": cannot write: it is the source's own folder");
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(path_, failure)) {
    const std::string name = entry.path().filename().string();
    if (name == weights && is_export_at(entry.path())) {
      is_earlier_export_ = true;
    } else if (may_hold_weights(name) || name.ends_with(".index.json")) {
      refuse_for(name);
    }
  }
  is_new_ = std::filesystem::create_directory(path_, failure);
  if (failure) throw Error(fmt::format("{}: cannot make the folder: {}", path_.string(), failure.message()));
  add(weights);
}

void ExportFolder::refuse_for(const std::string& name) const {
  throw Error(
      fmt::format("{}: cannot write: it already holds {}; give a new or empty folder", path_.string(), name));
}

ExportFolder::~ExportFolder() {
  files_.clear();
  std::error_code ignored;
  if (is_new_) std::filesystem::remove(path_, ignored);  // only while it is empty
}

void ExportFolder::copy_model_files(std::optional<DType> dtype, const std::string& config) {
  constexpr Count kPiece = Count{1} << 20U;
  if (!config.empty()) add("config.json").write(config);
  if (model_.empty()) return;
  std::error_code ignored;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(model_, ignored)) {
    const std::string name = entry.path().filename().string();
    if (!entry.is_regular_file(ignored) || !describes_model(name)) continue;
    const InputFile original(entry.path());
    inputs_.push_back(entry.path());
    if (name == "config.json" && !config.empty()) continue;
    OutputFile& copy = add(name);
    if (name == "config.json") {
      copy.write(adjusted_config(original, dtype));
      continue;
    }
    for (Count first = 0; first < original.size(); first += kPiece)
      copy.write(original.read_text({first, std::min(first + kPiece, original.size())}));
  }
}

std::vector<std::string> ExportFolder::stale_files() const {
  std::vector<std::string> stale;
  std::error_code ignored;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(path_, ignored)) {
    const std::string name = entry.path().filename().string();
    if (describes_model(name) && !name.ends_with(".py") && !name.starts_with("LICENSE") &&
        !names_.contains(name))
      stale.push_back(name);
  }
  std::ranges::sort(stale);
  return stale;
}

OutputFile& ExportFolder::add(const std::string& name) {
  std::error_code ignored;
  const std::filesystem::file_status there = std::filesystem::symlink_status(path_ / name, ignored);
  if (std::filesystem::is_symlink(there) || (std::filesystem::exists(there) && !is_earlier_export_))
    refuse_for(name);
  names_.insert(name);
  return files_.emplace_back(path_ / name, inputs_, any_file);
}

void ExportFolder::commit() {
  for (OutputFile& file : files_) file.flush();
  for (OutputFile& file : files_) file.commit();
}

}  // namespace quantscope
