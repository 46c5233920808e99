#include "engine/calibration/importance_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/calibration/imatrix.h"
#include "engine/checkpoints/open_source.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/file_kind.h"
#include "engine/io/json/json_file.h"
#include "engine/io/safetensors/safetensors_header.h"

namespace quantscope {
namespace {

using NamedImportance = std::map<std::string, TensorImportance>;

constexpr const char* kOwnImportance = "QuantScope's own format";

// The view must have the weight's length on one axis, and 1 on all others.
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
    const TensorInfo& info = source.catalog().tensors[i];
    const std::string name = stack_name(info);
    const std::size_t dot = name.rfind('.');
    const std::string part = name.substr(dot + 1);
    if (dot == std::string::npos || (!parts.contains(part) && part != "feeds_softmax"))
      file.fail(fmt::format(
          "tensor '{}' ends in none of .input, .input_by_loss, .output_sensitivity and .feeds_softmax",
          name));
    // The first expert's entry serves those that have none of their own.
    TensorImportance& entry =
        found[name.substr(0, dot) + (info.stack_index > 0U ? info.name.substr(name.size()) : "")];
    if (parts.contains(part)) {
      entry.*parts.at(part) = broadcast_weights({source, i}, file);
    } else {
      entry.feeds_softmax = read_all_floats({source, i}) == std::vector<float>{1};
    }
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

// Returns the mean square of each channel. The channels are the last axis.
std::vector<float> mean_squares_of(const TensorView& view, const std::stop_token& stop) {
  constexpr Count kPiece = Count{1} << 18U;
  const Count width = view.info().shape.empty() ? 1 : view.info().shape.back();
  std::vector<double> sums(width);

  for (Count first = 0, channel = 0; first < view.size(); first += kPiece) {
    if (stop.stop_requested()) throw Cancelled();
    for (const double value : read_floats(view, {first, std::min(first + kPiece, view.size())}, stop)) {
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

NamedImportance read_activations(const TensorSource& source, const std::string& path, ImportanceFile& about,
                                 const std::stop_token& stop) {
  const Catalog& catalog = source.catalog();
  if (const Notice* doubt = find_notice(catalog.notes, NoticeKind::ambiguous))
    throw Error(fmt::format("{}: {}", path, doubt->text));
  about.kind = kActivations;
  MeanSquares inputs;
  for (std::size_t i = 0; i < catalog.tensors.size(); ++i) {
    if (catalog.tensors[i].name.ends_with(".output_sensitivity"))
      throw Error(
          fmt::format("{}: it has sensitivities, but its metadata lacks {} = 1", path, kImportanceMark));
    if (catalog.tensors[i].has_values()) inputs[catalog.tensors[i].name] = mean_squares_of({source, i}, stop);
  }
  return of_inputs(std::move(inputs));
}

NamedImportance read_importance(const std::string& path, ImportanceFile& about, const std::stop_token& stop) {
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
      about.kind = kOwnImportance;
      return read_own_importance(*source, *file);
    }
  }
  return read_activations(*source, path, about, stop);
}

NamedImportance importance_in_memory(const TensorSource& source, const std::string& label,
                                     ImportanceFile& about, const std::stop_token& stop) {
  const auto is_own_entry = [](const TensorInfo& info) {
    const bool lies_along_one_axis =
        info.shape.size() > 1 && std::ranges::count(info.shape, info.elements) > 0;
    return info.name.ends_with(".feeds_softmax") ||
           (lies_along_one_axis && (info.name.ends_with(".input") || info.name.ends_with(".input_by_loss") ||
                                    info.name.ends_with(".output_sensitivity")));
  };
  if (!std::ranges::all_of(source.catalog().tensors, is_own_entry))
    return read_activations(source, label, about, stop);
  about.kind = kOwnImportance;
  return read_own_importance(source, InputFile(InputFile::InMemory{label}));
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

}  // namespace

ImportanceFile read_importance_file(const std::string& path, const std::stop_token& stop,
                                    const TensorSource* in_memory) {
  ImportanceFile file;
  if (in_memory == nullptr && is_memory_spec(path)) fail_as_not_saved(path);
  file.entries = in_memory != nullptr ? importance_in_memory(*in_memory, path, file, stop)
                                      : read_importance(path, file, stop);
  require_usable(file.entries, path);
  if (file.entries.empty()) throw Error(path + ": it holds no floats to take importance from");
  return file;
}

}  // namespace quantscope
