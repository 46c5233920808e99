#include "engine/io/load_importance.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/file_kind.h"
#include "engine/io/imatrix.h"
#include "engine/io/json_file.h"
#include "engine/io/model_folder.h"
#include "engine/io/open_source.h"
#include "engine/io/safetensors_header.h"
#include "engine/io/source_spec.h"

namespace quantscope {
namespace {

constexpr const char* kImportanceMark = "quantscope_importance";
constexpr const char* kActivations = "activations";
using NamedImportance = std::map<std::string, TensorImportance>;

// Its shape is that of the weight, with 1 on every other axis.
AxisWeights broadcast_weights(const TensorView& view, const InputFile& file) {
  const Shape& shape = view.info().shape;
  const auto axis = std::ranges::max_element(shape);
  if (view.size() == 0 || (axis != shape.end() && *axis != view.size())) {
    file.fail(fmt::format("tensor '{}' ({}) must lie along one axis, as 1x768 does", view.info().name,
                          shape_text(shape)));
  }
  return {read_all_floats(view),
          shape.size() > 1 && view.size() > 1 ? std::optional<int>(axis - shape.begin()) : std::nullopt};
}

NamedImportance read_own_importance(const TensorSource& source, const InputFile& file) {
  static const std::map<std::string, AxisWeights TensorImportance::*> parts = {
      {"input", &TensorImportance::input},
      {"input_by_loss", &TensorImportance::input_by_loss},
      {"output_sensitivity", &TensorImportance::output_sensitivity}};
  NamedImportance found;
  for (std::size_t i = 0; i < source.catalog().tensors.size(); ++i) {
    const std::string& name = source.catalog().tensors[i].name;
    const std::size_t dot = name.rfind('.');
    const auto part = parts.find(name.substr(dot + 1));
    if (dot == std::string::npos || part == parts.end())
      file.fail(
          fmt::format("tensor '{}' ends in none of .input, .input_by_loss and .output_sensitivity", name));
    found[name.substr(0, dot)].*part->second = broadcast_weights({source, i}, file);
  }
  for (const auto& [name, tensor] : found) {
    const AxisWeights& sensitivity = tensor.output_sensitivity;
    if (tensor.input.values.empty()) file.fail(fmt::format("'{}.input' is missing", name));
    if (sensitivity.values.empty() != found.begin()->second.output_sensitivity.values.empty())
      file.fail(
          fmt::format("only one of '{}' and '{}' has an output_sensitivity", found.begin()->first, name));
    if (sensitivity.values.size() > 1 && !sensitivity.axis)
      file.fail(fmt::format("'{}.output_sensitivity' must show its axis, as 768x1 does", name));
  }
  return found;
}

// The last axis is the channel.
std::vector<float> mean_squares_of(const TensorView& view, const std::stop_token& stop) {
  constexpr Count kPiece = Count{1} << 18U;
  const Count width = view.info().shape.empty() ? 1 : view.info().shape.back();
  std::vector<double> sums(width);
  std::vector<double> stored(kPiece);
  std::vector<float> values(kPiece);
  for (Count first = 0, channel = 0; first < view.size(); first += kPiece) {
    if (stop.stop_requested()) throw Cancelled();
    const Count count = std::min(kPiece, view.size() - first);
    view.read({first, first + count}, stored.data(), stop);
    convert_to_float({stored.data(), view.info().dtype, count}, values.data());
    for (const double value : std::span(values).first(count)) {
      sums[channel] += value * value;
      channel = channel + 1 == width ? 0 : channel + 1;
    }
  }
  std::vector<float> means(width);
  const Count rows = view.size() / width;
  std::ranges::transform(sums, means.begin(),
                         [&](double sum) { return static_cast<float>(sum / static_cast<double>(rows)); });
  return means;
}

NamedImportance of_inputs(MeanSquares&& inputs) {
  NamedImportance found;
  for (auto& [name, values] : std::move(inputs)) found[name].input.values = std::move(values);
  return found;
}

NamedImportance read_importance(const std::string& path, Importance& about, const std::stop_token& stop) {
  std::error_code ignored;
  const bool is_file =
      PathSpec::parse(path).text_options.empty() && !std::filesystem::is_directory(path, ignored);
  const SharedFile file = is_file ? std::make_shared<const InputFile>(path) : nullptr;
  about.kind = "an imatrix";
  about.files = {path};
  if (file && is_legacy_imatrix(*file)) return of_inputs(read_legacy_imatrix(file));
  const auto source = open_source(is_file ? std::filesystem::path("./") / path : std::filesystem::path(path));
  const Catalog& catalog = source->catalog();
  about.files = catalog.files;
  if (catalog.is_gguf) return of_inputs(read_gguf_imatrix(*source));
  if (file && detect_kind(*file) == FileKind::safetensors) {
    if (const auto metadata = read_safetensors(file).metadata; metadata.contains(kImportanceMark)) {
      require_version(*file, "importance file", parse_count(metadata.at(kImportanceMark)), 1);
      about.kind = "QuantScope's own format";
      return read_own_importance(*source, *file);
    }
  }
  for (const std::string& note : catalog.notes) {
    if (note.starts_with("Ambiguous")) throw Error(fmt::format("{}: {}", path, note));
  }
  about.kind = kActivations;
  MeanSquares inputs;
  for (std::size_t i = 0; i < catalog.tensors.size(); ++i) {
    if (catalog.tensors[i].has_values())
      inputs[catalog.tensors[i].name] = mean_squares_of({*source, i}, stop);
  }
  return of_inputs(std::move(inputs));
}

void require_usable(const NamedImportance& entries, const std::string& path) {
  for (const auto& [name, tensor] : entries) {
    for (const AxisWeights* weights : {&tensor.input, &tensor.input_by_loss, &tensor.output_sensitivity}) {
      if (!std::ranges::all_of(weights->values,
                               [](float value) { return value >= 0 && std::isfinite(value); }))
        throw Error(fmt::format("{}: the importance of '{}' is negative or not finite", path, name));
    }
  }
}

// Files name a weight, or its layer, with or without the prefix that a task's head adds.
class EntryFinder {
 public:
  explicit EntryFinder(const NamedImportance& entries) {
    for (const auto& [name, entry] : entries) {
      const std::string layer = layer_of(name);
      add(by_layer_, layer, entry);
      add(by_short_layer_, without_prefix(layer), entry);
    }
  }

  [[nodiscard]] const TensorImportance* find(const std::string& name) const {
    const std::string layer = layer_of(name);
    for (const auto& [index, key] : {std::pair(&by_layer_, layer),
                                     {&by_short_layer_, layer},
                                     {&by_layer_, without_prefix(layer)},
                                     {&by_layer_, layer_of(gguf_name_of(name))}}) {
      if (const auto found = index->find(key); found != index->end() && !key.empty()) return found->second;
    }
    return nullptr;
  }

 private:
  using Index = std::map<std::string, const TensorImportance*>;  // null where two share a key

  static void add(Index& index, const std::string& key, const TensorImportance& entry) {
    if (!index.emplace(key, &entry).second) index[key] = nullptr;
  }
  static std::string layer_of(std::string name) {
    for (const std::string_view ending : {".input", ".weight"}) {
      if (name.ends_with(ending)) name.resize(name.size() - ending.size());
    }
    return name;
  }
  static std::string without_prefix(const std::string& name) {
    const std::size_t dot = name.find('.');
    return dot == std::string::npos || parse_count(name.substr(0, dot)) ? "" : name.substr(dot + 1);
  }

  Index by_layer_;
  Index by_short_layer_;
};

// A stack's entry has one row for all of its experts, or a row for each.
TensorImportance importance_of(const TensorInfo& info, const EntryFinder& finder) {
  if (const TensorImportance* own = finder.find(info.name)) return *own;
  const TensorImportance* stack = info.stack_index ? finder.find(stack_name(info)) : nullptr;
  if (stack == nullptr) return {};
  const std::vector<float>& all = stack->input.values;
  const Count width = info.shape.back();
  const Count first = info.stack_index.value_or(0) * width;
  if (all.size() == width || all.size() % width != 0 || first >= all.size() || stack->input.axis)
    return *stack;
  return {{{&all[first], all.data() + first + width}}};
}

}  // namespace

SharedImportance load_importance(const std::string& spec, const Catalog& catalog,
                                 const std::stop_token& stop) {
  const std::size_t equals =
      is_present(spec) || spec.starts_with("text:") ? std::string::npos : spec.find('=');
  const std::string path = spec.substr(equals + 1);
  std::string pattern = equals == std::string::npos ? "" : spec.substr(0, equals);
  if (path.empty()) throw Error("the name of the importance file is empty");
  Importance importance{.spec = spec.substr(0, equals + 1) +
                                absolute_spec(is_path_spec(path) ? path : "./" + path)};
  const NamedImportance entries = read_importance(path, importance, stop);
  require_usable(entries, path);
  if (entries.empty()) throw Error(path + ": it holds no floats to take importance from");
  if (!pattern.empty() && entries.size() > 1)
    throw Error(
        fmt::format("{}: GLOB=FILE takes a file of one tensor, and this has {}", path, entries.size()));

  const auto is_matrix = [](const TensorInfo& info) { return info.shape.size() > 1; };
  const auto matrices = std::ranges::count_if(catalog.tensors, is_matrix);
  const bool is_lone_dump = entries.size() == 1 && importance.kind == kActivations;
  if (pattern.empty() && is_lone_dump && (matrices == 1 || catalog.tensors.size() == 1)) pattern = "*";
  const EntryFinder finder(entries);
  bool covers_any = false;
  for (const TensorInfo& info : catalog.tensors) {
    TensorImportance& own = importance.tensors.emplace_back();
    if (!info.has_values() || (matrices > 0 && !is_matrix(info))) continue;
    if (pattern.empty()) own = importance_of(info, finder);
    if (!pattern.empty() && glob_matches(pattern, info.name)) own = entries.begin()->second;
    // An input that was never seen, as of an expert that was never chosen, says nothing.
    if (std::ranges::all_of(own.input.values, [](float value) { return value == 0; })) own = {};
    covers_any = covers_any || !own.input.values.empty();
    importance.has_sensitivity = importance.has_sensitivity || !own.output_sensitivity.values.empty();
  }
  if (!covers_any) {
    throw Error(fmt::format(
        "{}: it covers no matrix of {}; {}", path, catalog.label,
        !pattern.empty() ? fmt::format("'{}' matches none, or the values are all zero", pattern)
        : is_lone_dump   ? "name the file after the weight whose inputs it holds, or write GLOB=FILE"
                         : fmt::format("its first name is '{}'", entries.begin()->first)));
  }
  return std::make_shared<const Importance>(std::move(importance));
}

}  // namespace quantscope
