// Writes the tensors of a model into one file. A layout plans the file, and apply_recipe() fills it.
#pragma once

#include <variant>

#include "engine/checkpoints/layouts/checkpoint_layout.h"
#include "engine/io/output_file.h"
#include "engine/quantize/recipe.h"
#include "engine/quantize/sinks.h"

namespace quantscope {

class Execution;

// Returns whether this is no weight, and is stored in a form that an export cannot copy, such as text or
// sparse integers. An export leaves it out.
bool lacks_plain_form(const TensorInfo& tensor);

// What a layout is asked to write.
struct ExportTarget {
  const Catalog& catalog;
  const Recipe& recipe;
  std::optional<DType> dtype;  // of floats; without it, each tensor keeps its own

  // Returns the catalog's indices of the tensors to write. Optimizer state is left out, unless the recipe
  // asks for it, and so is whatever lacks_plain_form().
  [[nodiscard]] std::vector<std::size_t> tensors() const;
  // Returns the type of a tensor, for layouts in which `dtype` applies only to the tensors that are
  // quantized.
  [[nodiscard]] DType dtype_unless_kept(std::size_t tensor) const;
};

// A CheckpointLayout::refuses for layouts that take any recipe. It refuses weights that could not be decoded.
std::optional<Notice> refuse_undecoded(const Recipe& recipe, const Catalog& catalog);

// One array in the file. A tensor of the model may become several of these, or a part of one.
struct OutputTensor {
  std::string name;
  Shape shape;
  std::string type;  // in lower case, such as f32 or i64
  Count bytes = 0;
  Count offset = 0;  // from the end of the header; set when the header is made
};

struct FileHeader {
  std::string bytes;
  Count data_bytes = 0;  // all that follows the header, with any padding
};

// Copies a tensor's bytes from its file, without decoding them.
using CopySink = std::function<void(Execution&)>;

// Says in which form a file takes a tensor. It holds std::monostate if the tensor is left out. Only a tensor
// to which the recipe gives a format may have a PackedSink.
using TensorSink = std::variant<std::monostate, ValueSink, PackedSink, CopySink>;

// Every offset is fixed before the first value is written, so tensors may arrive in any order. A writer never
// quantizes.
class Writer {
 public:
  // The catalog must outlive the writer.
  Writer(const Catalog& catalog, std::string file_name);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  // A layout plans the file with the next functions, and calls set_header() last.

  // Adds an array to the file, and returns the sink that fills it.
  ByteSink add_output(OutputTensor output);
  // Adds an array whose values are known already.
  void add_constant(OutputTensor output, std::string bytes);
  void set_sink(std::size_t tensor, TensorSink sink) { sinks_[tensor] = std::move(sink); }
  // Stores a tensor as plain values, under its own name.
  void add_values(std::size_t tensor, DType dtype);
  // Does the same, but puts an expert back into the stack that it was sliced from. The experts of a stack
  // must be added in order.
  void add_restacked_values(std::size_t tensor, DType dtype);
  void add_note(Notice note) { notes_.push_back(std::move(note)); }
  // `lay_out` sets the offset of each array, and returns the header that describes them.
  void set_header(const std::function<FileHeader(std::vector<OutputTensor>&)>& lay_out);

  // Returns the name that the file gets in a model's folder.
  [[nodiscard]] const std::string& file_name() const { return file_name_; }
  [[nodiscard]] Count file_bytes() const { return header_.bytes.size() + header_.data_bytes; }
  [[nodiscard]] const Notices& notes() const { return notes_; }

  // Sizes the file and writes its header. The sinks may be used from then on, for as long as the file lives.
  void begin(OutputFile& file);
  // `tensor` is an index into the catalog.
  [[nodiscard]] const TensorSink& sink(std::size_t tensor) const { return sinks_[tensor]; }

 private:
  [[nodiscard]] OutputTensor values_output(std::size_t tensor, DType dtype) const;
  ByteSink sink_into(std::size_t output, Count start);

  const Catalog& catalog_;
  std::string file_name_;
  std::vector<TensorSink> sinks_;
  std::vector<OutputTensor> outputs_;
  std::map<std::string, std::size_t> stacks_;  // indices into outputs_
  std::vector<std::pair<ByteSink, std::string>> constants_;
  FileHeader header_;
  Notices notes_;
  OutputFile* file_ = nullptr;
};

template <class Values>
std::string bytes_of_array(const Values& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Count rounded_up(Count value, Count step) {
  return math::divide_up(value, step) * step;
}

}  // namespace quantscope
