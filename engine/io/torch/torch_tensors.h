// Describes the tensor that a call in a pickle would rebuild. The calls are those of torch._utils.
#pragma once

#include "engine/io/tensor_parts.h"
#include "engine/io/torch/torch_storage.h"

namespace quantscope {

class TorchTensors {
 public:
  // Which values a tensor shows. Two tensors with equal, non-empty views are the same tensor.
  using View = std::vector<Count>;
  struct Found {
    StoredTensor tensor;
    View view;
    bool is_shard = false;  // whether the file has only one rank's part of it
  };

  // The source must outlive this object.
  explicit TorchTensors(const TorchPickle& source) : source_(source), pickle_(source.objects) {}

  // Returns nothing if the value is not a tensor. Throws if it is a damaged one.
  std::optional<Found> find(const Pickle::Value& value, const std::string& name);
  // Counts work towards the limit on a pickle's instructions, since an object is visited once for each name
  // that leads to it. Throws past the limit.
  void count_visits(Count visits);

 private:
  using Value = Pickle::Value;

  [[noreturn]] void fail(const std::string& name, const std::string& cause) const;
  std::optional<Found> rebuilt(const std::string& callable, const Value& arguments, const std::string& name);
  Found plain(const std::string& callable, const Value& arguments, const std::string& name);
  Found quantized(const Value& arguments, const std::string& name);
  Found sparse(const Value& arguments, const std::string& name);
  std::optional<Found> subclass(const Value& arguments, const std::string& name);
  Found distributed(Found whole, const Value& state);
  Found of_unknown_class(const Value& call, const std::string& name);

  // These add to the parts of the tensor `name`, and to its view.
  void add_part(TensorParts& parts, View& view, const std::string& key, const Value& value,
                const std::string& name);
  void add_attributes(TensorParts& parts, View& view, const Value& state, const std::string& name);

  const TorchPickle& source_;
  const Pickle& pickle_;
  Count visits_ = 0;
  Count depth_ = 0;
  Count arrays_ = 0;  // within other tensors
};

}  // namespace quantscope
