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
  using Ranges = std::array<std::array<Rgb, 8>, 3>;
  constexpr Ranges kOnLight = {
      {{0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0xD55E00, 0x56B4E9, 0x9C9212, 0x444444},
       {0x5B4BC4, 0xC2305C, 0x7FB02F, 0x8C5A2B, 0x19B8C4, 0x25395F, 0xB85FDC, 0x8794A8},
       {0x7C889C, 0x232A38, 0xA9B2C1, 0x4B5568, 0xD2D8E2, 0x636E82, 0x939DAF, 0x373F50}}};
  constexpr Ranges kOnDark = {
      {{0x3F9FE0, 0xF0AE24, 0x1FBF92, 0xDB8FBA, 0xF07A2B, 0x9AD6F7, 0xF0E442, 0xC8C8C8},
       {0x9A8CFF, 0xFF6B8E, 0xA6DA54, 0xC9966A, 0x3FD0D8, 0xE8E0C8, 0xDC8CF5, 0x8794A8},
       {0x8793A7, 0xEEF1F6, 0x66718A, 0xC4CBD8, 0x464F60, 0xA5AFC0, 0x566075, 0xD9DEE7}}};
  const Rgb colour = (on_dark ? kOnDark : kOnLight)[index / kind_colour(0) % 3][index % 8];
  if (index / 8 % 2 == 0) return colour;
  return on_dark ? mixed(0xFFFFFF, colour, 0.45) : mixed(0, colour, 1 / 1.7);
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
