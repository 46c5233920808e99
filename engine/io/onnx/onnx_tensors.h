// Reads ONNX's TensorProto and SparseTensorProto messages.
#pragma once

#include <map>

#include "engine/io/onnx/protobuf_file.h"

namespace quantscope {

class OnnxTensors {
 public:
  // The model must outlive this object.
  explicit OnnxTensors(ProtobufFile& model) : model_(model) {}

  // Both throw if the values do not fit the shape, or if their data file is missing.
  StoredTensor dense(Range message);
  StoredTensor sparse(Range message);
  // Returns the files of external data that have been opened.
  [[nodiscard]] std::vector<std::filesystem::path> data_files() const;

 private:
  struct Fields;

  Fields fields_of(Range message);
  // Returns the file that holds a tensor's external data, and their place in it.
  std::pair<SharedFile, Range> external_data(const Fields& fields);

  ProtobufFile& model_;
  std::map<std::string, SharedFile> data_files_;
};

}  // namespace quantscope
