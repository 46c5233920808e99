// The colours of data, as 0xRRGGBB, which the window and the SVG files share.
#pragma once

#include <cstddef>
#include <cstdint>

namespace quantscope {

using Rgb = std::uint32_t;

// Follows Okabe and Ito's palette, which holds under every kind of colour blindness. Its second round is
// darker.
Rgb series_rgb(std::size_t index, bool on_dark);
// Follows matplotlib's "magma". A share of 0 is close to the background, and 1 stands out most.
Rgb heat_rgb(double share, bool on_dark);
// The shade behind marked text. It is laid on thinly, so it suits both backgrounds.
constexpr Rgb kShadeRgb = 0xF0761E;

// Whether text on this colour should be black rather than white.
bool is_light(Rgb colour);

}  // namespace quantscope
