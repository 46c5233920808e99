// Turns the engine's SVG files into images and PDF files, so that all three show the same. Any thread may
// call these.
#pragma once

#include <QImage>
#include <string>

namespace quantscope::ui {

// Returns the largest image that fits.
QImage image_of_svg(const std::string& svg, QSize most_pixels);
// These take the figure's width in points. A PNG file has 300 pixels to the inch.
std::string png_of_svg(const std::string& svg, double points);
std::string pdf_of_svg(const std::string& svg, double points);

}  // namespace quantscope::ui
