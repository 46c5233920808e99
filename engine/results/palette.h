// The colours of data, as 0xRRGGBB, which the window and the SVG files share.
#pragma once

#include <cstddef>
#include <cstdint>

namespace quantscope {

using Rgb = std::uint32_t;

// The palette has three ranges of places, so that a colour means one thing on a page. The first is for what
// is compared, such as formats. It follows Okabe and Ito, and holds under every kind of colour blindness. The
// second is for kinds of things beside them, such as families or parts of a size.
constexpr std::size_t kind_colour(std::size_t index) {
  return 1024 + index;
}
// The third has only shades of grey.
constexpr std::size_t grey_colour(std::size_t index) {
  return 2048 + index;
}
// A range's second round of eight lies further from the background.
Rgb series_rgb(std::size_t index, bool on_dark);
// Follows matplotlib's "magma". A share of 0 is close to the background, and 1 stands out most.
Rgb heat_rgb(double share, bool on_dark);
// The shade behind marked text. It is laid on thinly, so it suits both backgrounds.
constexpr Rgb kShadeRgb = 0xF0761E;

// Whether text on this colour should be black rather than white.
bool is_light(Rgb colour);

}  // namespace quantscope
