#include "engine/checkpoints/synthetic/distributions.h"

#include <Random123/philox.h>
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numbers>

#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/math/portable.h"

namespace quantscope {
namespace {

using Quad = std::array<float, 4>;
using Words = std::array<std::uint32_t, 4>;

// The random bits behind four neighbouring values. Each draw is independent of the others.
struct Bits {
  RandomKey key;
  Count quad;

  [[nodiscard]] Words draw(std::uint32_t number) const {
    const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
    const auto words = r123::Philox4x32()({{low(quad), low(quad >> 32U), key.stream, number}},
                                          {{low(key.seed), low(key.seed >> 32U)}});
    return {words[0], words[1], words[2], words[3]};
  }
};

// Maps a word into (0, 1]. The results are finely spaced near 0, which is where the tails come from.
float unit(std::uint32_t word) {
  return (static_cast<float>(word) + 0.5F) * 0x1p-32F;
}

float angle(std::uint32_t word) {
  return 2 * std::numbers::pi_v<float> * unit(word);
}

// The Box-Muller transform.
Quad standard_normals(const Words& words) {
  Quad values{};
  for (std::size_t i = 0; i < 4; i += 2) {
    const float radius = std::sqrt(-2 * std::log(unit(words[i])));
    values[i] = radius * std::cos(angle(words[i + 1]));
    values[i + 1] = radius * std::sin(angle(words[i + 1]));
  }
  return values;
}

template <class MakeQuad>
ValueGenerator from_quads(RandomKey key, MakeQuad make_quad) {
  return [key, make_quad](Range indices, float* out) {
    for (Count i = indices.begin; i < indices.end;) {
      const Quad values = make_quad(Bits{key, i / 4});
      for (const Count end = std::min(i / 4 * 4 + 4, indices.end); i < end; ++i)
        *out++ = math::saturate(values[i % 4]);
    }
  };
}

template <class Function>
Quad each_of_four(const Function& value_at) {
  return {value_at(0), value_at(1), value_at(2), value_at(3)};
}

float parameter(const OptionValues& options, const char* key, double least = -3e38, double most = 3e38) {
  const double value = parse_finite(options.at(key)).value_or(0);
  if (value < least || value > most) {
    throw Error(fmt::format("{} must be from {:g} to {:g}, not {}", key, least, most, options.at(key)));
  }
  return static_cast<float>(value);
}

ValueGenerator make_normal(const OptionValues& options, RandomKey key) {
  return from_quads(key,
                    [mean = parameter(options, "mean"), spread = parameter(options, "std", 0)](Bits bits) {
                      const Quad normals = standard_normals(bits.draw(0));
                      return each_of_four([&](std::size_t i) { return mean + spread * normals[i]; });
                    });
}

ValueGenerator make_uniform(const OptionValues& options, RandomKey key) {
  const float low = parameter(options, "low");
  const float high = parameter(options, "high");
  if (high < low) throw Error(fmt::format("high must not be below low, and {} is below {}", high, low));
  return from_quads(key, [low, high](Bits bits) {
    const Words words = bits.draw(0);
    return each_of_four([&](std::size_t i) { return std::lerp(low, high, unit(words[i])); });
  });
}

ValueGenerator make_laplace(const OptionValues& options, RandomKey key) {
  return from_quads(key,
                    [mean = parameter(options, "mean"), scale = parameter(options, "scale", 0)](Bits bits) {
                      const Words words = bits.draw(0);
                      return each_of_four([&](std::size_t i) {
                        return mean + ((words[i] & 1U) != 0 ? scale : -scale) * std::log(unit(words[i]));
                      });
                    });
}

// Bailey's polar method.
ValueGenerator make_student(const OptionValues& options, RandomKey key) {
  return from_quads(
      key, [df = parameter(options, "df", 1, 1e4), scale = parameter(options, "scale", 0)](Bits bits) {
        const Words radii = bits.draw(0);
        const Words angles = bits.draw(1);
        return each_of_four([&](std::size_t i) {
          const float radius = std::sqrt(df * (std::pow(unit(radii[i]), -2 / df) - 1));
          return scale * (radius * std::cos(angle(angles[i])));
        });
      });
}

ValueGenerator make_outliers(const OptionValues& options, RandomKey key) {
  const float spread = parameter(options, "std", 0);
  const float share = parameter(options, "share", 0, 1);
  const float magnitude = parameter(options, "magnitude", 0);
  return from_quads(key, [=](Bits bits) {
    const Quad normals = standard_normals(bits.draw(0));
    const Words chances = bits.draw(1);
    return each_of_four([&](std::size_t i) {
      return spread * (unit(chances[i]) <= share ? std::copysign(magnitude, normals[i]) : normals[i]);
    });
  });
}

OptionInfo real(const char* key, const char* label, const char* fallback) {
  return {.key = key, .label = label, .fallback = fallback, .number = OptionInfo::Number::real};
}

}  // namespace

std::vector<double> random_shares(RandomKey key, Range indices) {
  std::vector<double> shares;
  shares.reserve(indices.size());
  for (Count i = indices.begin; i < indices.end;) {
    const auto four = Bits{key, i / 4}.draw(0);
    for (const Count end = std::min(i / 4 * 4 + 4, indices.end); i < end; ++i)
      shares.push_back(four[i % 4] * 0x1p-32);
  }
  return shares;
}

const std::vector<Distribution>& distributions() {
  static const std::vector<Distribution> all = {
      {"normal", {real("mean", "Mean", "0"), real("std", "Standard deviation", "1")}, make_normal},
      {"uniform", {real("low", "Lowest", "-1"), real("high", "Highest", "1")}, make_uniform},
      {"laplace", {real("mean", "Mean", "0"), real("scale", "Scale", "1")}, make_laplace},
      {"student", {real("df", "Degrees of freedom", "4"), real("scale", "Scale", "1")}, make_student},
      {"outliers",
       {real("std", "Standard deviation", "1"), real("share", "Share of outliers", "0.001"),
        real("magnitude", "Outlier size, in deviations", "20")},
       make_outliers},
  };
  return all;
}

ValueGenerator make_generator(const std::string& name, const std::vector<std::string>& options, RandomKey key,
                              const std::string& subject) {
  std::vector<std::string> names;
  for (const Distribution& distribution : distributions()) {
    names.push_back(distribution.name);
    if (distribution.name != name) continue;
    std::vector<OptionInfo> known = distribution.options;
    known.push_back(
        {.key = "seed", .fallback = std::to_string(key.seed), .number = OptionInfo::Number::whole});
    const OptionValues values = parse_options(options, known, subject);
    key.seed = parse_count(values.at("seed")).value_or(0);
    try {
      return distribution.make(values, key);
    } catch (const Error& failure) {
      throw Error(fmt::format("{}: {}", subject, failure.what()));
    }
  }
  throw Error(fmt::format("{}: unknown distribution '{}'; the distributions are {}", subject, name,
                          join_as_prose(names)));
}

}  // namespace quantscope
