#include "engine/model/rope.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace quantscope {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

struct RopeFrequencies {
  std::vector<double> of_pairs;  // in radians for each position
  double amplitude = 1;
};

RopeFrequencies plain_frequencies(double base, Count head_size) {
  RopeFrequencies rope{std::vector<double>(head_size / 2)};
  for (Count i = 0; i < head_size / 2; ++i)
    rope.of_pairs[i] = std::pow(base, -2 * static_cast<double>(i) / static_cast<double>(head_size));
  return rope;
}

std::vector<float> turns_of(const RopeFrequencies& rope, Count context) {
  const Count half = rope.of_pairs.size();
  std::vector<float> turns(context * 2 * half);
  for (Count position = 0; position < context; ++position) {
    for (Count i = 0; i < half; ++i) {
      const double angle = static_cast<double>(position) * rope.of_pairs[i];
      turns[position * 2 * half + i] = static_cast<float>(rope.amplitude * std::cos(angle));
      turns[position * 2 * half + half + i] = static_cast<float>(rope.amplitude * std::sin(angle));
    }
  }
  return turns;
}

op::Rotate rotation_of(const RopeFrequencies& rope, Count context) {
  return {2 * rope.of_pairs.size(), std::async(std::launch::deferred, turns_of, rope, context)};
}

// Reads a rope's own settings, which versions of transformers and GGUF keep in different places.
class RopeScaling {
 public:
  RopeScaling(const RunSettings& settings, std::vector<std::string> groups, double base, Count context)
      : settings_(settings),
        groups_(std::move(groups)),
        base_(base),
        head_size_(settings.count(Hyperparameter::head_size)),
        context_(static_cast<double>(context)) {}

  [[nodiscard]] RopeFrequencies frequencies() const {
    for (const std::string& name :
         {key("partial_rotary_factor"), {"partial_rotary_factor"}, key("attn_factor")}) {
      if (settings_.number(name).value_or(1) != 1) settings_.refuse(name);
    }
    const std::string type_key = settings_.find(key("rope_type")) ? key("rope_type") : key("type");
    // A GGUF file that gives only a factor means linear scaling.
    const ModelSetting type = settings_.find(type_key).value_or(
        std::string(settings_.is_gguf() && settings_.is_set(key("factor")) ? "linear" : "none"));
    const auto is = [&](const char* name) { return type == ModelSetting(std::string(name)); };
    if (is("none") || is("default")) return plain_frequencies(base_, head_size_);
    if (is("linear")) return divided([factor = required("factor")](Count, double) { return factor; });
    if (is("dynamic")) return dynamic();
    if (is("llama3")) return llama3();
    if (is("yarn")) return yarn();
    if (is("longrope") || is("su")) return longrope();
    settings_.refuse(type_key);
  }

 private:
  [[nodiscard]] std::string key(const std::string& name) const {
    const auto group = std::ranges::find_if(
        groups_, [&](const std::string& each) { return settings_.find(each + name).has_value(); });
    return (group != groups_.end() ? *group : groups_.back()) + name;
  }
  [[nodiscard]] std::optional<double> optional(const std::string& name) const {
    return settings_.number(key(name));
  }
  [[nodiscard]] double required(const std::string& name) const {
    if (optional(name).value_or(0) <= 0) settings_.refuse(key(name));
    return *optional(name);
  }
  [[nodiscard]] double longest() const { return settings_.positive(Hyperparameter::context); }
  [[nodiscard]] double unscaled_context() const {
    const bool is_given = settings_.number(Hyperparameter::rope_original_context).has_value();
    return is_given ? settings_.positive(Hyperparameter::rope_original_context) : longest();
  }
  [[nodiscard]] double factor_or_ratio() const {
    return optional("factor") ? required("factor") : longest() / unscaled_context();
  }

  // `divisor` gets a pair's index and its plain frequency.
  template <class Divisor>
  [[nodiscard]] RopeFrequencies divided(const Divisor& divisor, double amplitude = 1) const {
    RopeFrequencies rope = plain_frequencies(base_, head_size_);
    for (Count i = 0; i < rope.of_pairs.size(); ++i) rope.of_pairs[i] /= divisor(i, rope.of_pairs[i]);
    rope.amplitude = amplitude;
    return rope;
  }

  // Returns the divisor that mixes this share of the scaled frequency into the plain one.
  static double blend(double factor, double share) {
    share = std::clamp(share, 0.0, 1.0);
    return 1 / (share / factor + 1 - share);
  }

  [[nodiscard]] RopeFrequencies dynamic() const {
    const auto size = static_cast<double>(head_size_);
    const double growth = required("factor") * (std::max(context_ / longest(), 1.0) - 1) + 1;
    return plain_frequencies(base_ * std::pow(growth, size / (size - 2)), head_size_);
  }

  [[nodiscard]] RopeFrequencies llama3() const {
    const double high = required("high_freq_factor");
    return divided([&](Count, double frequency) {
      const double turns = unscaled_context() * frequency / kTurn;
      return blend(required("factor"), (high - turns) / (high - required("low_freq_factor")));
    });
  }

  [[nodiscard]] RopeFrequencies yarn() const {
    const double factor = factor_or_ratio();
    const auto size = static_cast<double>(head_size_);
    const auto pair_with_turns = [&](const std::string& name, double usual) {
      const double turns = optional(name).value_or(optional("yarn_" + name).value_or(0));
      return size * std::log(unscaled_context() / ((turns > 0 ? turns : usual) * kTurn)) /
             (2 * std::log(base_));
    };
    const bool truncates = optional("truncate").value_or(1) != 0;
    const double fast = pair_with_turns("beta_fast", 32);
    const double slow = pair_with_turns("beta_slow", 1);
    const double low = std::max(truncates ? std::floor(fast) : fast, 0.0);
    const double high = std::min(truncates ? std::ceil(slow) : slow, size - 1);
    const auto gain = [&](double weight) { return factor > 1 ? 0.1 * weight * std::log(factor) + 1 : 1; };
    const double own = optional("mscale").value_or(0);
    const double all = optional("mscale_all_dim").value_or(0);
    if (settings_.number(key("yarn_attn_factor")).value_or(1) != 1) settings_.refuse(key("yarn_attn_factor"));
    return divided(
        [&](Count pair, double) {
          return blend(factor, (static_cast<double>(pair) - low) / (high != low ? high - low : 1e-3));
        },
        optional("attention_factor").value_or(own != 0 && all != 0 ? gain(own) / gain(all) : gain(1)));
  }

  [[nodiscard]] RopeFrequencies longrope() const {
    const std::string list_key = key(context_ > unscaled_context() ? "long_factor" : "short_factor");
    const ModelSetting stated = settings_.find(list_key).value_or(false);
    const auto* list = std::get_if<SettingList>(&stated);
    if (list == nullptr || list->numbers.size() != head_size_ / 2) settings_.refuse(list_key);
    const double usual =
        std::sqrt(1 + std::log(std::max(factor_or_ratio(), 1.0)) / std::log(unscaled_context()));
    return divided([&](Count pair, double) { return list->numbers[pair]; },
                   optional("attention_factor").value_or(usual));
  }

  const RunSettings& settings_;
  std::vector<std::string> groups_;
  double base_;
  Count head_size_;
  double context_;
};

RopeFrequencies global_frequencies(const RunSettings& settings, Count context) {
  return RopeScaling(
             settings,
             {"rope_parameters.full_attention.", "rope_parameters.", "rope.scaling.", "rope_scaling."},
             settings.positive(Hyperparameter::rope_base), context)
      .frequencies();
}

}  // namespace

std::vector<float> rope_divisors(const RunSettings& settings) {
  const RopeFrequencies plain = plain_frequencies(settings.positive(Hyperparameter::rope_base),
                                                  settings.count(Hyperparameter::head_size));
  std::vector<float> divisors(plain.of_pairs.size());
  std::ranges::transform(
      plain.of_pairs, global_frequencies(settings, 1).of_pairs, divisors.begin(),
      [](double unscaled, double scaled) { return static_cast<float>(unscaled / scaled); });
  return divisors;
}

op::Rotate scaled_rope(const RunSettings& settings, Count context, std::span<const float> divisors) {
  const Count head_size = settings.count(Hyperparameter::head_size);
  if (settings.number("rope.dimension_count").value_or(static_cast<double>(head_size)) !=
      static_cast<double>(head_size))
    settings.refuse("rope.dimension_count");
  settings.refuse_if_set({"rope.scale_linear"});
  RopeFrequencies rope = global_frequencies(settings, context);
  if (!divisors.empty() && divisors.size() != rope.of_pairs.size())
    settings.fail("rope_freqs.weight does not fit the size of a head");
  for (Count i = 0; i < divisors.size(); ++i) rope.of_pairs[i] /= divisors[i];
  return rotation_of(rope, context);
}

op::Rotate local_rope(const RunSettings& settings, Count context) {
  const RopeScaling scaling(settings, {"rope_parameters.sliding_attention."},
                            settings.positive(Hyperparameter::local_rope_base), context);
  return rotation_of(scaling.frequencies(), context);
}

}  // namespace quantscope
