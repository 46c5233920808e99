#include "engine/results/palette.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace quantscope {
namespace {

Rgb mixed(Rgb from, Rgb to, double share) {
  Rgb colour = 0;
  for (const unsigned shift : {0U, 8U, 16U})
    colour |= static_cast<Rgb>(std::lround(std::lerp(from >> shift & 255U, to >> shift & 255U, share)))
              << shift;
  return colour;
}

}  // namespace

Rgb series_rgb(std::size_t index, bool on_dark) {
  constexpr std::array<Rgb, 8> kOnLight = {0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7,
                                           0xD55E00, 0x56B4E9, 0x9C9212, 0x444444};
  constexpr std::array<Rgb, 8> kOnDark = {0x3F9FE0, 0xF0AE24, 0x1FBF92, 0xDB8FBA,
                                          0xF07A2B, 0x9AD6F7, 0xF0E442, 0xC8C8C8};
  const Rgb colour = (on_dark ? kOnDark : kOnLight)[index % kOnLight.size()];
  return index / kOnLight.size() % 2 == 0 ? colour : mixed(0, colour, 1 / 1.7);
}

Rgb heat_rgb(double share, bool on_dark) {
  constexpr std::array<Rgb, 9> kStops = {0x000004, 0x1C1044, 0x4F127B, 0x812581, 0xB5367A,
                                         0xE55064, 0xFB8761, 0xFEC287, 0xFCFDBF};
  const double level = std::clamp(on_dark ? share : 1 - share, 0.0, 1.0) * (kStops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(level), kStops.size() - 2);
  return mixed(kStops[below], kStops[below + 1], level - static_cast<double>(below));
}

bool is_light(Rgb colour) {
  return 11 * (colour >> 16U & 255U) + 16 * (colour >> 8U & 255U) + 5 * (colour & 255U) > 135 * 32;
}

}  // namespace quantscope
