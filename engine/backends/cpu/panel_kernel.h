// The inner loop of the calibrated methods. It rounds some columns of a panel of rows, with a row in each
// vector lane, so that a column's error can be passed on to the next.
#pragma once

#include <array>

#include "engine/core/count.h"
#include "engine/math/coding.h"

namespace quantscope::cpu {

constexpr Count kPanelRows = 64;

// One number for each row of a panel.
template <class T>
struct alignas(64) PerRow : std::array<T, kPanelRows> {};
using PanelFloats = PerRow<float>;

// A level is restored as step * level + offset.
struct PanelLines {
  PanelFloats step;
  PanelFloats offset;
};

// The whole numbers from `lowest` to `highest`, or the levels of a codebook, which must rise with their
// codes.
struct PanelLevels {
  float lowest = 0;
  float highest = 0;
  const math::Codebook* codebook = nullptr;
};

struct PanelColumns {
  Count count;
  const PanelFloats* values;
  const PanelFloats* targets;  // the values, with the errors of all earlier columns but these
  const float* weights;        // of each column's squared distance from its target
  // Null, or a square matrix whose row j says how much of each earlier error is added to target j.
  const float* feedback;
};

// Sets each row's cost. With feedback it also writes the errors, which are values less restored values.
// `ranks` may be null, and otherwise gets each level's place among the rising levels.
using PanelKernel = void (*)(const PanelColumns& columns, const PanelLevels& levels, const PanelLines& lines,
                             PanelFloats& costs, PanelFloats* errors, PerRow<std::uint8_t>* ranks);

// Returns that of the processor's widest vector target.
PanelKernel widest_panel_kernel();

}  // namespace quantscope::cpu
