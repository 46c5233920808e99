// The names under which optimizers save their state.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace quantscope {

// optimizer.state.3.exp_avg is the field exp_avg of the entry optimizer.state.3.
struct StateName {
  std::string entry;  // the same for all the state of one parameter; it may be empty
  std::string field;
};

// The extra level of keys in which bitsandbytes wraps its state is left out.
StateName split_state_name(const std::string& name);

// The fields of the first and the second moment.
struct MomentFields {
  std::string_view m;
  std::string_view v;
};

// PyTorch's Adam and its relatives, bitsandbytes' optimizers, and PyTorch's Adafactor, which has no m.
inline constexpr auto kMomentFields =
    std::to_array<MomentFields>({{"exp_avg", "exp_avg_sq"}, {"state1", "state2"}, {"", "variance"}});

// The stored_type of a second moment that was rebuilt from Adafactor's two factors.
inline constexpr std::string_view kFactoredType = "factored";

}  // namespace quantscope
