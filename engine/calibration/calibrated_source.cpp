#include "engine/calibration/calibrated_source.h"

namespace quantscope {

void CalibratedSource::read(std::size_t tensor, Range values, void* out) const {
  const auto found = changed_.find(tensor);
  if (found == changed_.end()) return original_->read(tensor, values, out);
  const Change& change = *found->second;
  if (change.reader) return change.reader->read(values, DType::f32, out);
  spool_.read(
      {change.codes.begin + values.begin * sizeof(float), change.codes.begin + values.end * sizeof(float)},
      out);
}

Range CalibratedSource::append(const void* data, Count bytes) {
  if (bytes > 0) spool_.append(data, bytes);
  return {spool_.size() - bytes, spool_.size()};
}

void CalibratedSource::replace(std::size_t tensor, const std::shared_ptr<const Change>& change, int axis) {
  for (std::size_t i = 0; i < catalog_.tensors.size(); ++i) {
    TensorInfo& info = catalog_.tensors[i];
    const TensorInfo& owner = catalog_.tensors[tensor];
    if (i != tensor && (!info.is_tied_copy() || info.owner != owner.name || info.shape != owner.shape))
      continue;
    changed_[i] = change;
    info.dtype = DType::f32;
    set_strides(info, strides_by_rows(info.shape, axis));
  }
}

void CalibratedSource::store(std::size_t tensor, const PackedTensor& packed, int axis) {
  const auto change = std::make_shared<Change>();
  change->codes = append(packed.codes.data(), packed.codes.size());
  change->scales = append(packed.scales.data(), packed.scales.size());
  change->constants = constants_of(packed);
  const auto bytes_from = [this](Count first) {
    return
        [this, first](Range bytes, void* out) { spool_.read({first + bytes.begin, first + bytes.end}, out); };
  };
  change->reader.emplace(packed.format, packed.rows, packed.columns, change->constants,
                         bytes_from(change->codes.begin), bytes_from(change->scales.begin));
  replace(tensor, change, axis);
}

void CalibratedSource::store(std::size_t tensor, std::span<const float> values) {
  replace(tensor, std::make_shared<const Change>(Change{append(values.data(), values.size_bytes())}), 0);
}

void CalibratedSource::send_packed(std::size_t tensor, const PackedSink& sink) const {
  constexpr Count kPiece = Count{1} << 22U;
  const Change& change = *changed_.at(tensor);
  std::vector<std::uint8_t> piece;
  for (const auto& [bytes, target] : {std::pair(change.codes, &sink.codes), {change.scales, &sink.scales}}) {
    for (Count first = bytes.begin; first < bytes.end; first += kPiece) {
      piece.resize(std::min(kPiece, bytes.end - first));
      spool_.read({first, first + piece.size()}, piece.data());
      send(*target, first - bytes.begin, piece);
    }
  }
  send(sink.constants, 0, change.constants);
}

Recipe CalibratedSource::rest_of(Recipe recipe) const {
  for (const auto& [tensor, change] : changed_) recipe.weights[tensor].format = nullptr;
  return recipe;
}

}  // namespace quantscope
