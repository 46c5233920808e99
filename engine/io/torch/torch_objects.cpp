#include "engine/io/torch/torch_objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "engine/core/text.h"
#include "engine/io/limits.h"

namespace quantscope {
namespace {

using PickleKind = Pickle::Value::Kind;

// Looks up the name of a storage class or of a dtype.
StoredType torch_type(const std::string& global) {
  static constexpr auto kNames =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"DoubleStorage", "f64"},
                                                                    {"FloatStorage", "f32"},
                                                                    {"HalfStorage", "f16"},
                                                                    {"BFloat16Storage", "bf16"},
                                                                    {"LongStorage", "i64"},
                                                                    {"IntStorage", "i32"},
                                                                    {"ShortStorage", "i16"},
                                                                    {"CharStorage", "i8"},
                                                                    {"ByteStorage", "u8"},
                                                                    {"UntypedStorage", "u8"},
                                                                    {"BoolStorage", "bool"},
                                                                    {"ComplexFloatStorage", "c64"},
                                                                    {"ComplexDoubleStorage", "c128"},
                                                                    {"QInt8Storage", "i8"},
                                                                    {"QUInt8Storage", "u8"},
                                                                    {"QInt32Storage", "i32"},
                                                                    {"QUInt4x2Storage", "u8"},
                                                                    {"float64", "f64"},
                                                                    {"float32", "f32"},
                                                                    {"float16", "f16"},
                                                                    {"bfloat16", "bf16"},
                                                                    {"uint16", "u16"},
                                                                    {"uint32", "u32"},
                                                                    {"uint64", "u64"},
                                                                    {"complex32", "c32"},
                                                                    {"float8_e4m3fn", "f8_e4m3"},
                                                                    {"float8_e5m2", "f8_e5m2"},
                                                                    {"float8_e8m0fnu", "f8_e8m0"},
                                                                    {"float8_e4m3fnuz", "f8_e4m3fnuz"},
                                                                    {"float8_e5m2fnuz", "f8_e5m2fnuz"}});
  const std::string_view name = std::string_view(global).substr(global.rfind('.') + 1);
  for (const auto& [theirs, ours] : kNames) {
    if (name == theirs) return *stored_type_named(ours);
  }
  return {std::string(name.substr(0, 32)), 0, TensorInfo::Content::undecoded};
}

class TorchWalk {
 public:
  TorchWalk(const SharedFile& file, const Pickle& pickle, bool is_big_endian,
            const std::function<const TorchStorage&(const std::string&)>& storage_of)
      : shard_{file}, pickle_(pickle), is_big_endian_(is_big_endian), storage_of_(storage_of) {}

  Shard run() && {
    visit(pickle_.root(), "");
    const std::string skipped = some_of({skipped_.begin(), skipped_.end()});
    if (shard_.tensors.empty() && !skipped.empty())
      shard_.file->fail("it holds no tensors, only objects that are not known: " + skipped +
                        "; save a state_dict");
    if (!skipped.empty()) shard_.notes.emplace_back("Skipped objects that are not known: " + skipped + ".");
    if (const Count repeats = shard_.tensors.size() - places_.size(); repeats > 0)
      shard_.notes.emplace_back(counted(repeats, "tensor") + (repeats == 1 ? " has" : " have") +
                                " the same storage as another, and totals count both.");
    return std::move(shard_);
  }

 private:
  using Value = Pickle::Value;

  [[noreturn]] void fail(const std::string& name, const std::string& cause) const {
    shard_.file->fail(fmt::format("tensor '{}': {}", name, cause));
  }

  void visit(Pickle::Ref ref, const std::string& name) {
    // Shared objects are visited once for each name that leads to them.
    if (++visits_ > limits::kPickleInstructions)
      shard_.file->fail(
          fmt::format("its objects have more names than the limit of {}", limits::kPickleInstructions));
    const Value& value = pickle_[ref];
    if (!may_hold_tensors(value) || std::ranges::count(path_, ref) > 0) return;
    if (path_.size() == limits::kNesting)
      shard_.file->fail(fmt::format("its objects are nested deeper than the limit of {}", limits::kNesting));
    path_.push_back(ref);
    if (value.kind == PickleKind::call)
      visit_call(pickle_[value.callable].text, pickle_[value.arguments], value, name);
    visit_items(value, name);
    path_.pop_back();
  }

  static bool may_hold_tensors(const Value& value) {
    return value.kind == PickleKind::call || !value.items.empty();
  }

  void visit_child(Pickle::Ref ref, const std::string& parent, const Value& key, std::size_t position) {
    if (!may_hold_tensors(pickle_[ref])) return visit(ref, parent);
    const std::string part = key.kind == PickleKind::text      ? key.text
                             : key.kind == PickleKind::integer ? std::to_string(key.integer)
                                                               : std::to_string(position);
    name_bytes_ += parent.size() + part.size();
    if (name_bytes_ > limits::kHeaderBytes)
      shard_.file->fail(fmt::format("its names are longer than the limit of {} bytes", limits::kHeaderBytes));
    visit(ref, parent.empty() ? part : parent + '.' + part);
  }

  void visit_items(const Value& value, const std::string& name) {
    const std::size_t width = value.has_keys ? 2 : 1;
    for (std::size_t i = 0; i < value.items.size(); i += width)
      visit_child(value.items[i + width - 1], name, pickle_[value.has_keys ? value.items[i] : Pickle::kNone],
                  i / width);
  }

  void visit_call(const std::string& callable, const Value& arguments, const Value& call,
                  const std::string& name) {
    const Value& state = pickle_[call.state];
    visits_ += state.items.size();
    if (callable.starts_with("torch._utils._rebuild_tensor") || callable == "torch._utils._rebuild_qtensor") {
      add_tensor(callable, arguments, name.empty() ? shard_.file->path().stem().string() : name);
    } else if (callable.starts_with("torch._utils._rebuild_parameter") && !arguments.items.empty()) {
      visit(arguments.items[0], name);
    } else if (callable.starts_with("torch._tensor._rebuild_from_type") && &call != &pickle_[Pickle::kNone]) {
      // This wraps the call that rebuilds a subclass of Tensor, or a tensor with attributes.
      visit_call(pickle_.item(arguments, 0).text, pickle_.item(arguments, 2), pickle_[Pickle::kNone], name);
    } else if (pickle_.find(state, "_parameters") != Pickle::kNone) {
      for (const char* part : {"_parameters", "_buffers", "_modules"}) visit(pickle_.find(state, part), name);
    } else if (callable.starts_with("__torch__.")) {
      visit(call.state, name);
    } else if (callable == "collections.OrderedDict") {
      // Python 2 passed the items as a list of pairs.
      for (const Pickle::Ref pair : pickle_.item(arguments, 0).items) {
        ++visits_;
        if (pickle_[pair].items.size() == 2)
          visit_child(pickle_[pair].items[1], name, pickle_.item(pickle_[pair], 0), 0);
      }
    } else if (call.items.empty() && !is_plain_data(callable) && skipped_.size() < limits::kTensors) {
      skipped_.insert((callable.empty() ? "an object" : callable.substr(0, 100)) +
                      (name.empty() ? "" : " at " + name));
    }
  }

  static bool is_plain_data(const std::string& callable) {
    return (callable.starts_with("collections.") && !callable.ends_with("ChainMap")) ||
           callable.starts_with("__builtin__.") || callable.starts_with("builtins.") ||
           callable == "torch.Size" || callable == "torch.device" || callable == "_codecs.encode";
  }

  [[nodiscard]] Shape counts_in(const Value& tuple, const std::string& name) const {
    if (tuple.kind != PickleKind::sequence || tuple.items.size() > limits::kRank)
      fail(name, fmt::format("its size and its strides must be tuples of at most {} numbers", limits::kRank));
    Shape counts;
    for (const Pickle::Ref item : tuple.items) counts.push_back(count_in(pickle_[item], name));
    return counts;
  }

  [[nodiscard]] Count count_in(const Value& value, const std::string& name) const {
    if (value.kind != PickleKind::integer || static_cast<Count>(value.integer) > kMaxElements)
      fail(name, "an offset, a size or a stride is out of range");
    return static_cast<Count>(value.integer);
  }

  // The arguments begin with the storage, the offset, the size and the strides.
  void add_tensor(const std::string& callable, const Value& arguments, const std::string& name) {
    if (pickle_.item(arguments, 0).kind != PickleKind::persistent)
      fail(name, "it has no storage; save it with torch.save");
    const StorageReference reference = storage_reference(pickle_, pickle_.item(arguments, 0));
    const bool names_its_type = callable.ends_with("_v3");
    const StoredType type = names_its_type ? torch_type(pickle_.item(arguments, 6).text) : reference.type;
    const Count first = count_in(pickle_.item(arguments, 1), name) + reference.first;
    TensorInfo info = stored_info(*shard_.file, name, counts_in(pickle_.item(arguments, 2), name), type);
    const Shape strides = counts_in(pickle_.item(arguments, 3), name);
    if (strides.size() != info.shape.size()) fail(name, "its size and its strides differ in length");
    const TorchStorage& storage = storage_of_(reference.key);
    long double end = static_cast<long double>(first) + 1;
    for (std::size_t i = 0; i < strides.size(); ++i)
      end += static_cast<long double>(info.shape[i] - 1) * strides[i];
    if (info.elements > 0 && end * type.size > storage.size)
      fail(name, fmt::format("it reaches beyond its storage of {} bytes; the file is damaged", storage.size));
    if (info.bytes > std::max(storage.size, limits::kInflatedBytes))
      fail(name,
           fmt::format("it repeats its storage to more than the limit of {} bytes", limits::kInflatedBytes));
    if (info.elements > 0) set_strides(info, strides);
    if (callable.ends_with("qtensor")) mark_undecoded(info, "quantized by PyTorch, and not decoded");
    const Value& flags = pickle_.item(arguments, names_its_type ? 7 : 6);
    visits_ += flags.items.size();
    if (pickle_[pickle_.find(flags, "neg")].integer != 0)
      mark_undecoded(info, "a negated view, which is not decoded; clone it before saving");

    check_tensor_count(*shard_.file, shard_.tensors.size() + 1);
    places_.emplace(info.elements == 0 ? nullptr : &storage, info.elements == 0 ? places_.size() : first,
                    info.elements);
    shard_.tensors.push_back({std::move(info), shard_.file,
                              values_in_bytes(storage.bytes, first * type.size, type.size, is_big_endian_)});
  }

  Shard shard_;
  const Pickle& pickle_;
  bool is_big_endian_;
  const std::function<const TorchStorage&(const std::string&)>& storage_of_;
  std::vector<Pickle::Ref> path_;
  std::set<std::string> skipped_;
  std::set<std::tuple<const TorchStorage*, Count, Count>> places_;
  Count visits_ = 0;
  Count name_bytes_ = 0;
};

}  // namespace

// The persistent ID is ('storage', class, key, device, length). Old files add (key, offset, length) for a
// view, or None.
StorageReference storage_reference(const Pickle& pickle, const Pickle::Value& persistent) {
  const Pickle::Value& identity = pickle[persistent.arguments];
  const Pickle::Value& key = pickle.item(identity, 2);
  return {key.kind == PickleKind::integer ? std::to_string(key.integer) : key.text.substr(0, 256),
          torch_type(pickle.item(identity, 1).text),
          std::min(static_cast<Count>(pickle.item(pickle.item(identity, 5), 1).integer), kMaxElements)};
}

Shard collect_torch_tensors(const SharedFile& file, const Pickle& pickle, bool is_big_endian,
                            const std::function<const TorchStorage&(const std::string&)>& storage_of) {
  return TorchWalk(file, pickle, is_big_endian, storage_of).run();
}

}  // namespace quantscope
