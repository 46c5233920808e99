#include "engine/io/torch/torch_storage.h"

#include <algorithm>
#include <array>

namespace quantscope {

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
                                                                    {"QUInt2x4Storage", "u8"},
                                                                    {"float64", "f64"},
                                                                    {"float32", "f32"},
                                                                    {"float16", "f16"},
                                                                    {"bfloat16", "bf16"},
                                                                    {"bool", "bool"},
                                                                    {"int8", "i8"},
                                                                    {"int16", "i16"},
                                                                    {"int32", "i32"},
                                                                    {"int64", "i64"},
                                                                    {"uint8", "u8"},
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

// The persistent ID is ('storage', class, key, device, length). Old files add (key, offset, length) for a
// view, or None.
StorageReference storage_reference(const Pickle& pickle, const Pickle::Value& persistent) {
  const Pickle::Value& identity = pickle[persistent.arguments];
  const Pickle::Value& key = pickle.item(identity, 2);
  const std::string& type = pickle.item(identity, 1).text;
  return {key.kind == Pickle::Value::Kind::integer ? std::to_string(key.integer) : key.text.substr(0, 256),
          torch_type(type),
          std::min(static_cast<Count>(pickle.item(pickle.item(identity, 5), 1).integer), kMaxElements),
          type.ends_with("QUInt4x2Storage")   ? "u4"
          : type.ends_with("QUInt2x4Storage") ? "u2"
                                              : ""};
}

}  // namespace quantscope
