#include "engine/checkpoints/layouts/optimizer/compressed_state.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <utility>

#include "engine/checkpoints/layouts/optimizer/state_names.h"
#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/checkpoints/layouts/parts/part_decoders.h"
#include "engine/io/limits.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

// A value is the level of its code times the absmax of its block. Versions before 0.44 have blocks of 2,048
// values, and could also keep one maximum for the whole tensor. AdEMAMix stacks two moments in one tensor.
RangeReader bitsandbytes_moment(const StoredTensor& codes, const StoredTensor* levels,
                                const StoredTensor* absmax) {
  const TensorInfo& scales = PackedWeight::require(absmax, "scales").info;
  const Count stacked = scales.shape.size() == 2 ? scales.shape[0] : 1;
  const Count each = codes.info.elements / stacked;
  for (const Count block : {Count{256}, Count{2048}, each}) {
    if (each * stacked == codes.info.elements && stacked * math::divide_up(each, block) == scales.elements)
      return scaled_reader(
          bit_stream_reader(byte_reader(PackedWeight::require(&codes, "codes")), {stored_levels(levels, 8)}),
          {{stacked, each}, {1, block}, float_reader(*absmax)});
  }
  PackedWeight::give_up("its scales of shape " + shape_text(scales.shape) + " do not fit it");
}

// In each matrix, v is the product of the row's factor and the column's, over the mean of the rows' factors.
class FactoredMoment {
 public:
  FactoredMoment(const StoredTensor& of_rows, const StoredTensor& of_columns, Count rows, Count columns)
      : of_rows_(float_reader(of_rows)),
        of_columns_(float_reader(of_columns)),
        rows_(rows),
        columns_(columns) {}

  void read(Range values, float* out) {
    if (values.empty()) return;
    const Range rows{values.begin / columns_, (values.end - 1) / columns_ + 1};
    const Range matrices{rows.begin / rows_, (rows.end - 1) / rows_ + 1};
    const std::vector<float> of_row = floats(of_rows_, rows);
    const std::vector<float> of_column =
        floats(of_columns_, {matrices.begin * columns_, matrices.end * columns_});
    const std::vector<float> means = means_of(matrices);
    while (!values.empty()) {
      const Count row = values.begin / columns_;
      const Count matrix = row / rows_ - matrices.begin;
      const float share = means[matrix] == 0 ? 0 : of_row[row - rows.begin] / means[matrix];
      const Count count = std::min(columns_ - values.begin % columns_, values.size());
      const float* factor = &of_column[matrix * columns_ + values.begin % columns_];
      out = std::transform(factor, factor + count, out, [share](float value) { return share * value; });
      values.begin += count;
    }
  }

 private:
  static std::vector<float> floats(const RangeReader& read, Range range) {
    std::vector<float> values(range.size());
    read(range, values.data());
    return values;
  }

  // A large matrix is read in many pieces, so the latest means are kept.
  std::vector<float> means_of(Range matrices) {
    const std::scoped_lock lock(mutex_);
    if (matrices == latest_) return means_;
    const std::vector<float> factors = floats(of_rows_, {matrices.begin * rows_, matrices.end * rows_});
    means_.clear();
    for (const float* first = factors.data(); means_.size() < matrices.size(); first += rows_)
      means_.push_back(
          static_cast<float>(std::accumulate(first, first + rows_, 0.0) / static_cast<double>(rows_)));
    latest_ = matrices;
    return means_;
  }

  RangeReader of_rows_;
  RangeReader of_columns_;
  Count rows_;
  Count columns_;
  std::mutex mutex_;
  Range latest_;
  std::vector<float> means_;
};

// transformers drops the axis that a factor averages over, and PyTorch keeps it with an extent of 1.
RangeReader factored_moment(TensorInfo& moment, const StoredTensor& of_rows, const StoredTensor& of_columns,
                            bool keeps_axes) {
  Shape shape = PackedWeight::require(&of_rows, "factors").info.shape;
  const TensorInfo& other = PackedWeight::require(&of_columns, "factors").info;
  if (keeps_axes && !shape.empty()) shape.pop_back();
  if (shape.empty() || other.shape.empty() || !of_rows.info.strides.empty() || !other.strides.empty())
    PackedWeight::give_up("its factors do not fit each other");
  const Count rows = shape.back();
  shape.push_back(other.shape.back());
  const Count elements = element_count(shape).value_or(0);
  if (elements > limits::kInflatedBytes / sizeof(float) || elements / shape.back() != of_rows.info.elements ||
      elements / rows != other.elements)
    PackedWeight::give_up("its factors do not fit each other");
  const auto reader = std::make_shared<FactoredMoment>(of_rows, of_columns, rows, shape.back());
  moment.shape = std::move(shape);
  moment.elements = elements;
  return [reader](Range values, void* out) { reader->read(values, static_cast<float*>(out)); };
}

}  // namespace

void decode_compressed_state(RawCheckpoint& checkpoint) {
  std::map<std::string, const StoredTensor*> by_name;
  for (const StoredTensor& tensor : checkpoint.tensors) by_name.emplace(tensor.info.name, &tensor);
  std::set<std::string> taken;
  for (StoredTensor& tensor : checkpoint.tensors) {
    TensorInfo& info = tensor.info;
    if (info.use != TensorKind::optimizer || info.elements == 0) continue;
    const std::string start = info.name.substr(0, info.name.rfind('.') + 1);
    const std::string field = info.name.substr(start.size());
    const StoredTensor stored = tensor;
    const auto take = [&](const std::string& other) -> const StoredTensor* {
      const auto found = by_name.find(start + other);
      if (found == by_name.end()) return nullptr;
      taken.insert(found->first);
      info.bytes += found->second->info.bytes;
      return found->second;
    };
    if ((field == "state1" || field == "state2") && info.stored_type == "u8") {
      const std::string number = field.substr(5);
      const StoredTensor* levels = take("qmap" + number);
      const std::string by_block = "absmax" + number;
      const StoredTensor* absmax = take(by_name.contains(start + by_block) ? by_block : "max" + number);
      info.stored_type = "bnb-8bit";
      info.strides.clear();
      decode_or_give_reason(tensor, [&] { return bitsandbytes_moment(stored, levels, absmax); });
    } else if (const bool is_pytorch = field == "row_var"; is_pytorch || field == "exp_avg_sq_row") {
      const std::string name = start + (is_pytorch ? "variance" : "exp_avg_sq");
      const StoredTensor* of_columns =
          by_name.contains(name) ? nullptr : take(is_pytorch ? "col_var" : "exp_avg_sq_col");
      if (of_columns == nullptr) continue;
      taken.insert(std::exchange(info.name, name));
      info.stored_type = kFactoredType;
      decode_or_give_reason(tensor, [&] { return factored_moment(info, stored, *of_columns, is_pytorch); });
    }
  }
  std::erase_if(checkpoint.tensors,
                [&](const StoredTensor& tensor) { return taken.contains(tensor.info.name); });
  checkpoint.absorbed.merge(taken);
}

}  // namespace quantscope
