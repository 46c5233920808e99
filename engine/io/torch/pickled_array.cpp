#include "engine/io/torch/pickled_array.h"

#include <algorithm>
#include <numeric>

#include "engine/io/numpy/npy.h"
#include "engine/io/variable_length.h"

namespace quantscope {
namespace {

// Protocols before 3 have no bytes, so Python writes each byte as the character with that number, in UTF-8.
std::optional<std::uint64_t> decode_latin1(const char** next, const char* end) {
  if (*next == end) return std::nullopt;
  const auto first = static_cast<std::uint8_t>(*(*next)++);
  if (first < 0x80) return first;
  if ((first & 0xFEU) != 0xC2 || *next == end) return std::nullopt;
  return (first & 3U) << 6U | (static_cast<std::uint8_t>(*(*next)++) & 0x3FU);
}

// What the two ways of pickling an array have in common.
struct ArrayArguments {
  const Pickle::Value& shape;
  const Pickle::Value& dtype;
  const Pickle::Value& data;
  bool is_fortran;
  const Pickle::Value& axis_order;  // if it has items, the array is transposed by them
};

std::optional<ArrayArguments> array_arguments(const Pickle& pickle, const Pickle::Value& call) {
  const std::string& callable = pickle[call.callable].text;
  if (!callable.starts_with("numpy.")) return std::nullopt;
  if (callable.ends_with("._frombuffer")) {
    const auto item = [&](std::size_t i) -> auto& { return pickle.item(pickle[call.arguments], i); };
    return ArrayArguments{item(2), item(1), item(0), item(3).text == "F", item(4)};
  }
  if (!callable.ends_with("multiarray._reconstruct")) return std::nullopt;
  const auto item = [&](std::size_t i) -> auto& { return pickle.item(pickle[call.state], i); };
  return ArrayArguments{item(1), item(2), item(4), item(3).integer != 0, pickle[Pickle::kNone]};
}

void transpose_array(TensorInfo& info, const Shape& order, const InputFile& file) {
  Shape axes(info.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(order, axes))
    file.fail("tensor '" + info.name + "': the order of its axes is damaged");
  const Shape shape = info.shape;
  const Shape plain = row_major_strides(shape);
  Shape strides;
  for (std::size_t i = 0; i < order.size(); ++i) {
    info.shape[i] = shape[order[i]];
    strides.push_back(plain[order[i]]);
  }
  if (info.elements > 0) set_strides(info, std::move(strides));
}

}  // namespace

std::optional<StoredTensor> pickled_array(const TorchPickle& source, const Pickle::Value& call,
                                          const std::string& name) {
  const Pickle& pickle = source.objects;
  const InputFile& file = *source.file;
  const std::optional<ArrayArguments> array = array_arguments(pickle, call);
  if (!array) return std::nullopt;
  const std::string& code = pickle.item(pickle[array->dtype.arguments], 0).text;
  if (code.starts_with('O')) return std::nullopt;
  const StoredType type = code.ends_with(".bfloat16") ? *stored_type_named("bf16") : numpy_type(code);

  Shape shape = counts_in(pickle, array->shape, file, name);
  Shape order = array->axis_order.items.empty() ? Shape() : counts_in(pickle, array->axis_order, file, name);
  if (array->is_fortran) {
    std::ranges::reverse(shape);
    order.resize(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
  }
  TensorInfo info = stored_info(file, name, std::move(shape), type);
  if (!order.empty()) transpose_array(info, order, file);

  const bool is_text = pickle[array->data.callable].text == "_codecs.encode";
  const Range place = (is_text ? pickle.item(pickle[array->data.arguments], 0) : array->data).place();
  if (place.size() < info.bytes)
    file.fail("damaged: tensor '" + name + "' has fewer values than its shape needs");
  if (type.size == 0) info.bytes = place.size();
  RangeReader bytes = values_in_bytes(source.bytes, place.begin, 1);
  if (is_text) bytes = variable_length_values(source.file, name, bytes, place.size(), {decode_latin1, 2}, 1);
  const bool is_big_endian = pickle.item(pickle[array->dtype.state], 1).text == ">";
  return StoredTensor{std::move(info), source.file, values_in_bytes(bytes, 0, type.size, is_big_endian)};
}

}  // namespace quantscope
