#include "engine/analyses/model/candidate.h"

#include <atomic>

#include "engine/checkpoints/source_spec.h"
#include "engine/core/text.h"

namespace quantscope {

Candidate::Candidate(Format format)
    : label_(format.spec), key_(format.canonical), value_(std::move(format)) {}

Candidate::Candidate(std::shared_ptr<const OtherCheckpoint> other)
    : label_(printable(short_spec(other->source().catalog().label))), value_(std::move(other)) {
  static std::atomic<Count> opened = 0;  // A file that is opened again may have changed.
  key_ = "checkpoint " + std::to_string(++opened);
}

const OtherCheckpoint* Candidate::other() const {
  return format() == nullptr ? std::get<1>(value_).get() : nullptr;
}

Work work_of(const std::vector<Candidate>& candidates) {
  Work work;
  for (const Candidate& candidate : candidates) {
    if (candidate.format() != nullptr) work.formats.push_back(*candidate.format());
    work.is_comparison = work.is_comparison || candidate.other() != nullptr;
  }
  return work;
}

}  // namespace quantscope
