// A cache of measured errors.
#pragma once

#include <map>
#include <mutex>

#include "engine/calibration/importance.h"
#include "engine/checkpoints/selection.h"
#include "engine/formats/format.h"
#include "engine/quantize/error_metrics.h"
#include "engine/quantize/weighted_error.h"

namespace quantscope {

// Remembers the metrics of one source, so that a change of formats measures only what is new. Several threads
// may use it at once.
class MetricsCache {
 public:
  // The cached values of one type.
  template <class Value>
  class Shelf {
   public:
    // `importance` is null for values that do not depend on it.
    struct Key {
      const SelectedTensor& tensor;
      const std::string& candidate;  // Its key, which for a format is the canonical spec.
      const Backend& backend;
      SharedImportance importance;
    };

    [[nodiscard]] std::optional<Value> find(const Key& key) const {
      const std::scoped_lock lock(mutex_);
      const auto found = values_.find(stored(key));
      return found != values_.end() ? std::optional(found->second) : std::nullopt;
    }
    void store(const Key& key, const Value& value) {
      const std::scoped_lock lock(mutex_);
      values_[stored(key)] = value;
    }

   private:
    using StoredKey = std::tuple<std::size_t, int, std::string, const Backend*, SharedImportance>;

    static StoredKey stored(const Key& key) {
      return {key.tensor.index, key.tensor.axis, key.candidate, &key.backend, key.importance};
    }

    mutable std::mutex mutex_;
    std::map<StoredKey, Value> values_;
  };

  Shelf<ErrorMetrics> plain;
  Shelf<PlainAndWeighted> weighted;
};

}  // namespace quantscope
