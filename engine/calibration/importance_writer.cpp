#include "engine/calibration/importance_writer.h"

#include <algorithm>
#include <cstring>

#include "engine/calibration/importance_file.h"
#include "engine/checkpoints/layouts/gguf_layout.h"
#include "engine/checkpoints/layouts/safetensors_layout.h"
#include "engine/core/error.h"
#include "engine/io/file_kind.h"
#include "engine/io/gguf/gguf_entries.h"
#include "engine/io/safetensors/safetensors_header.h"

namespace quantscope {
namespace {

struct FloatArray {
  Shape shape;
  std::vector<float> values;
};

using FloatArrays = std::map<std::string, FloatArray>;

std::string file_of_arrays(const FloatArrays& arrays,
                           const std::function<FileHeader(std::vector<OutputTensor>&)>& lay_out) {
  std::vector<OutputTensor> outputs;
  for (const auto& [name, array] : arrays)
    outputs.push_back({name, array.shape, "f32", array.values.size() * sizeof(float)});
  const FileHeader header = lay_out(outputs);
  std::string bytes = header.bytes + std::string(header.data_bytes, '\0');
  for (const OutputTensor& output : outputs)
    std::memcpy(&bytes[header.bytes.size() + output.offset], arrays.at(output.name).values.data(),
                output.bytes);
  return bytes;
}

std::string own_file_of(const FloatArrays& arrays) {
  return file_of_arrays(arrays, [](std::vector<OutputTensor>& outputs) {
    return lay_out_safetensors(outputs, {{kImportanceMark, "1"}});
  });
}

}  // namespace

std::string importance_file_bytes(const Catalog& catalog,
                                  const std::map<std::size_t, TensorImportance>& tensors) {
  FloatArrays arrays;
  for (const auto& [tensor, importance] : tensors) {
    const std::string& name = catalog.tensors[tensor].name;
    for (const auto& [ending, weights] : {std::pair(".input", &importance.input),
                                          {".input_by_loss", &importance.input_by_loss},
                                          {".output_sensitivity", &importance.output_sensitivity}}) {
      FloatArray& array = arrays[name + ending] = {{1, 1}, weights->values};
      array.shape[*weights->axis] = array.values.size();
    }
    if (importance.feeds_softmax) arrays[name + ".feeds_softmax"] = {{}, {1}};
  }
  return own_file_of(arrays);
}

std::string importance_file_bytes(const TensorSource& entries) {
  FloatArrays arrays;
  for (std::size_t i = 0; i < entries.catalog().tensors.size(); ++i) {
    const TensorInfo& info = entries.catalog().tensors[i];
    arrays[info.name] = {info.shape, read_all_floats({entries, i})};
  }
  return own_file_of(arrays);
}

std::string imatrix_bytes(const Calibration& calibration) {
  const auto& [model, inputs, tokens, text_name] = calibration;
  FloatArrays arrays;
  for (const auto& [site, statistics] : inputs) {
    const WeightId& weight = site.weight;
    if (weight.role == WeightRole::output) continue;
    const std::string name = model.catalog().is_gguf ? stack_name(model.tensor_of(weight))
                                                     : weight_name(*model.architecture, Naming::gguf, weight);
    // A stack has a row for each expert. That of an idle one stays zero, with a count of zero.
    const Count rows =
        weight.expert ? model.tensor_of({WeightRole::router, false, weight.layer}).shape.front() : 1;
    const Count width = statistics.squares.size();
    FloatArray& sums =
        arrays.try_emplace(name + ".in_sum2", FloatArray{{rows, width}, std::vector<float>(rows * width)})
            .first->second;
    FloatArray& counts =
        arrays.try_emplace(name + ".counts", FloatArray{{rows, 1}, std::vector<float>(rows)}).first->second;
    std::ranges::transform(statistics.squares, &sums.values[weight.expert.value_or(0) * width],
                           [](double sum) { return static_cast<float>(sum); });
    counts.values[weight.expert.value_or(0)] = static_cast<float>(statistics.rows);
  }
  GgufModelMetadata metadata;
  add_gguf_text(metadata, "general.type", "imatrix");
  add_gguf_texts(metadata, "imatrix.datasets", {text_name});
  add_gguf_count(metadata, "imatrix.chunk_count", static_cast<std::uint32_t>(tokens.size() / model.context));
  add_gguf_count(metadata, "imatrix.chunk_size", static_cast<std::uint32_t>(model.context));
  return file_of_arrays(arrays,
                        [&](std::vector<OutputTensor>& outputs) { return lay_out_gguf(outputs, metadata); });
}

bool is_importance_file(const InputFile& file) {
  try {
    const auto shared = std::make_shared<const InputFile>(file.path());
    const FileKind kind = detect_kind(file);
    if (kind == FileKind::gguf) return read_gguf(shared).settings.contains("imatrix.chunk_count");
    return kind == FileKind::safetensors && read_safetensors(shared).metadata.contains(kImportanceMark);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace quantscope
