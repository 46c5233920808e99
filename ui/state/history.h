#pragma once

#include <deque>
#include <optional>

namespace quantscope::ui {

// The states before and after the present one, for undo and redo.
template <class State>
class History {
 public:
  // Call it with the state that an edit is about to change.
  void record(State present) {
    constexpr std::size_t kMostSteps = 200;
    if (past_.size() == kMostSteps) past_.pop_front();
    past_.push_back(std::move(present));
    future_.clear();
  }

  // These return the state to restore, if there is one.
  std::optional<State> undo(State present) { return step(past_, future_, std::move(present)); }
  std::optional<State> redo(State present) { return step(future_, past_, std::move(present)); }
  [[nodiscard]] bool can_undo() const { return !past_.empty(); }
  [[nodiscard]] bool can_redo() const { return !future_.empty(); }

 private:
  static std::optional<State> step(std::deque<State>& from, std::deque<State>& to, State present) {
    if (from.empty()) return std::nullopt;
    to.push_back(std::move(present));
    State next = std::move(from.back());
    from.pop_back();
    return next;
  }

  std::deque<State> past_;
  std::deque<State> future_;
};

}  // namespace quantscope::ui
