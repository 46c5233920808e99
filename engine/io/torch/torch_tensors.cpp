#include "engine/io/torch/torch_tensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "engine/io/limits.h"
#include "engine/io/torch/pickled_array.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

constexpr std::string_view kRebuild = "torch._utils._rebuild_";

std::string without_module(const std::string& global) {
  return global.substr(global.rfind('.') + 1, 100);
}

// Makes an array of a number, or of a list of numbers, that the pickle itself holds.
std::optional<StoredTensor> array_of_numbers(const TorchPickle& source, const Pickle::Value& value) {
  const auto numbers = std::make_shared<std::vector<double>>();
  for (std::size_t i = 0; i < std::max<std::size_t>(value.items.size(), 1); ++i) {
    const std::optional<double> number =
        (value.items.empty() ? value : source.objects.item(value, i)).number();
    if (!number) return std::nullopt;
    numbers->push_back(*number);
  }
  return StoredTensor{float_tensor_info("", {numbers->size()}, DType::f64), source.file,
                      [numbers](Range values, void* out) {
                        std::memcpy(out, numbers->data() + values.begin, values.size() * sizeof(double));
                      }};
}

}  // namespace

void TorchTensors::fail(const std::string& name, const std::string& cause) const {
  source_.file->fail(fmt::format("tensor '{}': {}", name, cause));
}

void TorchTensors::count_visits(Count visits) {
  visits_ += visits;
  if (visits_ > limits::kPickleInstructions)
    source_.file->fail(
        fmt::format("its objects have more names than the limit of {}", limits::kPickleInstructions));
}

std::optional<TorchTensors::Found> TorchTensors::find(const Value& value, const std::string& name) {
  if (value.kind != Value::Kind::call) return std::nullopt;
  if (std::optional<StoredTensor> array = pickled_array(source_, value, name))
    return Found{std::move(*array), {reinterpret_cast<std::uintptr_t>(&value)}};
  if (++depth_ > limits::kNesting)
    fail(name, fmt::format("it is nested deeper than the limit of {}", limits::kNesting));
  count_visits(1);
  const std::string& callable = pickle_[value.callable].text;
  std::optional<Found> found = callable.starts_with("torch._tensor._rebuild_from_type")
                                   ? subclass(pickle_[value.arguments], name)
                                   : rebuilt(callable, pickle_[value.arguments], name);
  if (!found && (callable.starts_with(kRebuild) || callable.ends_with("Tensor")))
    found = of_unknown_class(value, name);
  --depth_;
  return found;
}

std::optional<TorchTensors::Found> TorchTensors::rebuilt(const std::string& callable, const Value& arguments,
                                                         const std::string& name) {
  if (!callable.starts_with(kRebuild)) return std::nullopt;
  const std::string_view kind = std::string_view(callable).substr(kRebuild.size());
  if (kind.starts_with("tensor")) return plain(callable, arguments, name);
  if (kind == "qtensor") return quantized(arguments, name);
  if (kind == "sparse_tensor" || kind == "sparse_csr_tensor") return sparse(arguments, name);
  if (kind.starts_with("parameter") || kind.starts_with("device_tensor"))
    return find(pickle_.item(arguments, 0), name);
  if (kind == "meta_tensor_no_storage") {
    return Found{unread_tensor(source_.file, name,
                               counts_in(pickle_, pickle_.item(arguments, 1), *source_.file, name), "meta",
                               "saved from the meta device, so it has no values")};
  }
  if (kind != "wrapper_subclass") return std::nullopt;
  // The arguments begin with the class, the dtype and the size. The values are in the object's state.
  return Found{tensor_of_parts(source_.file, name,
                               counts_in(pickle_, pickle_.item(arguments, 2), *source_.file, name),
                               {without_module(pickle_.item(arguments, 0).text)})};
}

// The arguments begin with the storage, the offset, the size and the strides.
TorchTensors::Found TorchTensors::plain(const std::string& callable, const Value& arguments,
                                        const std::string& name) {
  const InputFile& file = *source_.file;
  if (pickle_.item(arguments, 0).kind != Value::Kind::persistent)
    fail(name, "it has no storage; save it with torch.save");
  const StorageReference reference = storage_reference(pickle_, pickle_.item(arguments, 0));
  const bool names_its_type = callable.ends_with("_v3");
  const StoredType type = names_its_type ? torch_type(pickle_.item(arguments, 6).text) : reference.type;
  const Count first = count_in(pickle_.item(arguments, 1), file, name) + reference.first;
  TensorInfo info = stored_info(file, name, counts_in(pickle_, pickle_.item(arguments, 2), file, name), type);
  const Shape strides = counts_in(pickle_, pickle_.item(arguments, 3), file, name);
  if (strides.size() != info.shape.size()) fail(name, "its size and its strides differ in length");
  if (info.elements > 0) set_strides(info, strides);

  long double end = static_cast<long double>(first) + 1;
  for (std::size_t i = 0; i < strides.size(); ++i)
    end += static_cast<long double>(info.shape[i] - 1) * strides[i];
  if (!reference.quantized_type.empty()) {
    if (first > 0 || !info.strides.empty())
      return {unread_tensor(source_.file, name, info.shape, reference.quantized_type,
                            "a view of packed codes, which is not decoded; clone it before saving")};
    info.stored_type = reference.quantized_type;
    info.bytes = math::divide_up(info.elements, Count{info.stored_type == "u4" ? 2U : 4U});
    end = static_cast<long double>(info.bytes);
  }
  const TorchStorage& storage = source_.storage_of(reference.key);
  if (info.elements > 0 && end * type.size > storage.size)
    fail(name, fmt::format("it reaches beyond its storage of {} bytes; the file is damaged", storage.size));
  if (info.bytes > std::max(storage.size, limits::kInflatedBytes))
    fail(name,
         fmt::format("it repeats its storage to more than the limit of {} bytes", limits::kInflatedBytes));
  const Value& flags = pickle_.item(arguments, names_its_type ? 7 : 6);
  count_visits(flags.items.size());
  if (!callable.ends_with("qtensor") && pickle_[pickle_.find(flags, "neg")].integer != 0)
    mark_undecoded(info, "a negated view, which is not decoded; clone it before saving");

  View view;
  if (info.elements > 0 && info.remark.empty()) {
    view = {reinterpret_cast<std::uintptr_t>(&storage), first, info.elements,
            std::hash<std::string>()(type.name)};
    view.insert(view.end(), info.shape.begin(), info.shape.end());
    view.insert(view.end(), info.strides.begin(), info.strides.end());
  }
  return {{std::move(info), source_.file,
           values_in_bytes(storage.bytes, first * type.size, type.size, source_.is_big_endian)},
          std::move(view)};
}

// The fifth argument is (scheme, scale, zero point), and a scheme for each channel adds the axis.
TorchTensors::Found TorchTensors::quantized(const Value& arguments, const std::string& name) {
  Found codes = plain("qtensor", arguments, name);
  if (!codes.tensor.read) return codes;
  const Value& quantizer = pickle_.item(arguments, 4);
  const Shape shape = codes.tensor.info.shape;
  TensorParts parts{kAffineParts};
  parts.texts["library"] = "torch";
  parts.arrays["codes"] = std::move(codes.tensor);
  for (const auto& [position, key] : {std::pair(1, "scale"), std::pair(2, "zero_point")}) {
    const Value& value = pickle_.item(quantizer, position);
    count_visits(value.items.size());
    if (std::optional<StoredTensor> numbers = array_of_numbers(source_, value)) {
      parts.arrays[key] = std::move(*numbers);
    } else if (std::optional<Found> array = find(value, name)) {
      parts.arrays[key] = std::move(array->tensor);
    }
  }
  if (quantizer.items.size() > 3) parts.numbers["axis"] = {pickle_.item(quantizer, 3).integer};
  return {tensor_of_parts(source_.file, name, shape, std::move(parts)), std::move(codes.view)};
}

// The arguments are the layout and a tuple of the arrays, which ends with the size.
TorchTensors::Found TorchTensors::sparse(const Value& arguments, const std::string& name) {
  const Value& data = pickle_.item(arguments, 1);
  TensorParts parts{without_module(pickle_.item(pickle_[pickle_.item(arguments, 0).arguments], 0).text)};
  View view;
  std::size_t next = 0;
  if (parts.type != "sparse_coo")
    add_part(parts, view, "compressed_indices", pickle_.item(data, next++), name);
  add_part(parts, view, "indices", pickle_.item(data, next++), name);
  add_part(parts, view, "values", pickle_.item(data, next++), name);
  const Shape shape = counts_in(pickle_, pickle_.item(data, next), *source_.file, name);
  view.insert(view.end(), shape.begin(), shape.end());
  view.push_back(std::hash<std::string>()(parts.type));
  return {tensor_of_parts(source_.file, name, shape, std::move(parts)), std::move(view)};
}

// The arguments are the function that rebuilds the tensor, its class, the function's arguments, and the
// state.
std::optional<TorchTensors::Found> TorchTensors::subclass(const Value& arguments, const std::string& name) {
  const std::string& callable = pickle_.item(arguments, 0).text;
  const std::string type = without_module(pickle_.item(arguments, 1).text);
  std::optional<Found> found = rebuilt(callable, pickle_.item(arguments, 2), name);
  if (!found)
    return Found{unread_tensor(source_.file, name, {}, type, "stored as " + type + ", which is not decoded")};
  TensorInfo& info = found->tensor.info;
  if (!callable.ends_with("wrapper_subclass")) {
    // The class only adds attributes to a real tensor, but if that holds integers they may be codes.
    if (info.content == TensorInfo::Content::not_floats && type != "Tensor")
      mark_undecoded(info, "stored as " + type + ", which is not decoded");
    return found;
  }
  TensorParts parts{type};
  add_attributes(parts, found->view, pickle_.item(arguments, 3), name);
  found->tensor = tensor_of_parts(source_.file, name, info.shape, std::move(parts));
  if (type == "DTensor" || type == "ShardedTensor")
    return distributed(std::move(*found), pickle_.item(arguments, 3));
  return found;
}

TorchTensors::Found TorchTensors::distributed(Found whole, const Value& state) {
  const Value& slots = state.has_keys ? state : pickle_.item(state, 1);
  const Value& spec = pickle_[pickle_[pickle_.find(slots, "_spec")].state];
  const std::vector<Pickle::Ref>& placements = pickle_[pickle_.find(spec, "placements")].items;
  count_visits(spec.items.size() + placements.size());
  // Under a Partial placement every rank has the whole shape, but only one term of a sum.
  const bool is_partial = std::ranges::any_of(placements, [&](Pickle::Ref placement) {
    return pickle_[pickle_[placement].callable].text.ends_with("Partial");
  });
  const StoredTensor* local = whole.tensor.parts->array("_local_tensor");
  if (local != nullptr && local->info.shape == whole.tensor.info.shape && !is_partial)
    return {*local, std::move(whole.view)};
  whole.tensor.parts = nullptr;
  mark_undecoded(whole.tensor.info, "only one rank's shard of it is in this file");
  return {std::move(whole.tensor), {}, true};
}

// Its shape is not known, so it takes that of its largest array.
TorchTensors::Found TorchTensors::of_unknown_class(const Value& call, const std::string& name) {
  TensorParts parts{without_module(pickle_[call.callable].text)};
  View view;
  const Value& arguments = pickle_[call.arguments];
  for (std::size_t i = 0; i < arguments.items.size(); ++i)
    add_part(parts, view, std::to_string(i), pickle_.item(arguments, i), name);
  add_attributes(parts, view, pickle_[call.state], name);
  const auto largest = std::ranges::max_element(parts.arrays, {},
                                                [](const auto& entry) { return entry.second.info.elements; });
  const Shape shape = largest != parts.arrays.end() ? largest->second.info.shape : Shape();
  Found found{tensor_of_parts(source_.file, name, shape, std::move(parts))};
  found.tensor.parts = nullptr;
  found.tensor.info.has_packed_shape = true;
  return found;
}

void TorchTensors::add_part(TensorParts& parts, View& view, const std::string& key, const Value& value,
                            const std::string& name) {
  constexpr Count kMostParts = 64;
  count_visits(1);
  if (parts.arrays.size() + parts.numbers.size() + parts.texts.size() >= kMostParts) return;
  if (std::optional<Found> array = find(value, name)) {
    if (++arrays_ > 2 * limits::kTensors)
      fail(name, fmt::format("tensors have more parts than the limit of {}", 2 * limits::kTensors));
    if (view.size() < 4 * kMostParts) view.insert(view.end(), array->view.begin(), array->view.end());
    parts.arrays[key] = std::move(array->tensor);
    return;
  }
  // A torch.Size is a call with one argument. So is a member of an enum, unless it is getattr(class, name).
  const std::size_t argument = pickle_[value.callable].text.ends_with(".getattr") ? 1 : 0;
  const Value& setting =
      value.kind == Value::Kind::call ? pickle_.item(pickle_[value.arguments], argument) : value;
  if (setting.kind == Value::Kind::integer) parts.numbers[key] = {setting.integer};
  if (!setting.text.empty()) parts.texts[key] = without_module(setting.text);
  if (setting.kind != Value::Kind::sequence || setting.items.size() > limits::kRank) return;
  for (const Pickle::Ref item : setting.items) parts.numbers[key].push_back(pickle_[item].integer);
}

// The state is a dictionary, or a pair of dictionaries if the class has slots.
void TorchTensors::add_attributes(TensorParts& parts, View& view, const Value& state,
                                  const std::string& name) {
  for (const Value* attributes : {&state, &pickle_.item(state, 0), &pickle_.item(state, 1)}) {
    for (std::size_t i = 0; attributes->has_keys && i < attributes->items.size(); i += 2) {
      add_part(parts, view, pickle_.item(*attributes, i).text.substr(0, 100),
               pickle_.item(*attributes, i + 1), name);
    }
    if (state.has_keys) return;
  }
}

}  // namespace quantscope
