#include "engine/checkpoints/layouts/writer.h"

#include <fmt/core.h>

#include "engine/core/error.h"

namespace quantscope {

bool lacks_plain_form(const TensorInfo& tensor) {
  if (tensor.is_parameter() || tensor.content == TensorInfo::Content::floats) return false;
  const std::optional<StoredType> type = stored_type_named(tensor.stored_type);
  return !type || type->content != tensor.content;
}

std::vector<std::size_t> ExportTarget::tensors() const {
  std::vector<std::size_t> written;
  for (std::size_t i = 0; i < catalog.tensors.size(); ++i) {
    if (lacks_plain_form(catalog.tensors[i])) continue;
    if (catalog.tensors[i].kind() != TensorKind::optimizer || !recipe.weights[i].is_ignored)
      written.push_back(i);
  }
  return written;
}

DType ExportTarget::dtype_unless_kept(std::size_t tensor) const {
  const DType own = catalog.tensors[tensor].dtype;
  return recipe.weights[tensor].format ? dtype.value_or(own) : own;
}

std::optional<Notice> refuse_undecoded(const Recipe& /*recipe*/, const Catalog& catalog) {
  for (const TensorInfo& info : catalog.tensors) {
    if (info.kind() != TensorKind::unread || info.elements == 0) continue;
    return fmt::format("tensor '{}' ({}) cannot be exported: {}; open the model from before it was quantized",
                       info.name, info.stored_type, obstacle(info));
  }
  return std::nullopt;
}

Writer::Writer(const Catalog& catalog, std::string file_name)
    : catalog_(catalog), file_name_(std::move(file_name)), sinks_(catalog.tensors.size()) {}

ByteSink Writer::add_output(OutputTensor output) {
  outputs_.push_back(std::move(output));
  return sink_into(outputs_.size() - 1, 0);
}

void Writer::add_constant(OutputTensor output, std::string bytes) {
  output.bytes = bytes.size();
  constants_.emplace_back(add_output(std::move(output)), std::move(bytes));
}

void Writer::add_values(std::size_t tensor, DType dtype) {
  set_sink(tensor, ValueSink{dtype, add_output(values_output(tensor, dtype))});
}

void Writer::add_restacked_values(std::size_t tensor, DType dtype) {
  const TensorInfo& info = catalog_.tensors[tensor];
  if (!info.stack_index) return add_values(tensor, dtype);
  OutputTensor slice = values_output(tensor, dtype);
  slice.shape.insert(slice.shape.begin(), 0);
  const auto [place, is_new] = stacks_.emplace(stack_name(info), outputs_.size());
  if (is_new) outputs_.push_back({place->first, slice.shape, slice.type});
  OutputTensor& stack = outputs_[place->second];
  slice.shape[0] = *info.stack_index;  // which must be the number of experts so far
  if (slice.shape != stack.shape || slice.type != stack.type)
    throw Error(fmt::format("tensor '{}' differs in shape or type from the rest of its stack", info.name));
  set_sink(tensor, ValueSink{dtype, sink_into(place->second, stack.bytes)});
  ++stack.shape[0];
  stack.bytes += slice.bytes;
}

void Writer::set_header(const std::function<FileHeader(std::vector<OutputTensor>&)>& lay_out) {
  header_ = lay_out(outputs_);
}

void Writer::begin(OutputFile& file) {
  file_ = &file;
  file.reserve(file_bytes());
  file.write_at(0, header_.bytes.data(), header_.bytes.size());
  for (const auto& [sink, bytes] : constants_) send(sink, 0, bytes);
}

OutputTensor Writer::values_output(std::size_t tensor, DType dtype) const {
  const TensorInfo& info = catalog_.tensors[tensor];
  if (info.content != TensorInfo::Content::floats)
    return {info.name, info.shape, info.stored_type, info.bytes};
  return {info.name, info.shape, std::string(name_of(dtype)), info.elements * size_of(dtype)};
}

ByteSink Writer::sink_into(std::size_t output, Count start) {
  return [this, output, start](Count offset, std::span<const std::uint8_t> bytes) {
    file_->write_at(header_.bytes.size() + outputs_[output].offset + start + offset, bytes.data(),
                    bytes.size());
  };
}

}  // namespace quantscope
