// What is held against the original values: a format, or another checkpoint.
#pragma once

#include <variant>

#include "engine/checkpoints/other_checkpoint.h"
#include "engine/devices/backend_choice.h"
#include "engine/formats/format.h"

namespace quantscope {

class Candidate {
 public:
  Candidate(Format format);
  Candidate(std::shared_ptr<const OtherCheckpoint> other);

  // Exactly one of these is not null.
  [[nodiscard]] const Format* format() const { return std::get_if<Format>(&value_); }
  [[nodiscard]] const OtherCheckpoint* other() const;
  // The format's spec as it was typed, or the checkpoint's short name.
  [[nodiscard]] const std::string& label() const { return label_; }
  // Equal for candidates that give equal results.
  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  std::string label_;
  std::string key_;
  std::variant<Format, std::shared_ptr<const OtherCheckpoint>> value_;
};

// Describes the measuring of these candidates. The caller adds the number of values.
Work work_of(const std::vector<Candidate>& candidates);

}  // namespace quantscope
