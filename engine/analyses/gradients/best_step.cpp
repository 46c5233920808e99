#include "engine/analyses/gradients/best_step.h"

#include <algorithm>
#include <array>
#include <queue>

namespace quantscope {
namespace {

// A group of values of one sign that is treated as `weight` copies of one magnitude.
struct Atom {
  double magnitude = 0;
  double weight = 0;
};
using Atoms = std::array<std::vector<Atom>, 2>;  // positive, then negative; the largest first

// For each sign, the levels that a value passes as it grows. They are negated for the negative values.
using Ladders = std::array<std::vector<double>, 2>;

Ladders ladders_of(const Grid& grid) {
  Ladders ladders;
  for (const float level : grid.levels()) {
    if (level >= grid.nearest_level(FLT_MIN)) ladders[0].push_back(level);
    if (level <= grid.nearest_level(-FLT_MIN)) ladders[1].insert(ladders[1].begin(), -level);
  }
  return ladders;
}

Atoms gather_atoms(const TensorView& view, const Magnitudes& magnitudes, Execution& execution) {
  constexpr unsigned kDroppedBits = 11;
  constexpr std::uint32_t kAtomsPerSign = 24U << 12U;  // 24 octaves; what is smaller shares the last
  const bool is_exact = magnitudes.count <= kMostExactValues;
  const std::uint32_t top = math::bits_of(magnitudes.largest) >> kDroppedBits;
  Atoms atoms;
  for (auto& side : atoms) side.resize(is_exact ? 0 : kAtomsPerSign);
  stream_finite(view, execution, [&](FloatSpan values, WorkerQueue&) -> Execution::Merge {
    return [&, copy = std::vector(values.begin(), values.end())] {
      for (const float value : copy) {
        std::vector<Atom>& side = atoms[math::bits_of(value) >> 31U];
        const std::uint32_t below_top = top - (math::bits_of(fabsf(value)) >> kDroppedBits);
        Atom& atom = is_exact ? side.emplace_back() : side[std::min(below_top, kAtomsPerSign - 1)];
        atom = {atom.magnitude + static_cast<double>(fabsf(value)), atom.weight + 1};
      }
    };
  });
  for (auto& side : atoms) {
    std::erase_if(side, [](const Atom& atom) { return atom.weight == 0; });
    for (Atom& atom : side) atom.magnitude /= atom.weight;
    std::ranges::sort(side, std::greater(), &Atom::magnitude);
  }
  return atoms;
}

// Returns the squared error of the values beyond the last codes. It only grows as the step shrinks, so it is
// a lower bound on the error of all smaller steps.
double clipping_error(const Atoms& atoms, const Ladders& ladders, double step) {
  double error = 0;
  for (std::size_t side = 0; side < atoms.size(); ++side) {
    for (const Atom& atom : atoms[side]) {
      const double excess = atom.magnitude - ladders[side].back() * step;
      if (excess <= 0) break;
      error += atom.weight * excess * excess;
    }
  }
  return error;
}

}  // namespace

// As the step shrinks, one atom after another moves up a code. For fixed codes q the best step is
// sum(x q) / sum(q^2), and it removes sum(x q)^2 / sum(q^2) from the energy.
float find_best_step(const TensorView& view, const Magnitudes& magnitudes, const Grid& grid, float floor,
                     Execution& execution) {
  struct Move {
    double step;
    std::size_t side;
    std::size_t atom;
    std::size_t from;  // a place on the ladder
    bool operator<(const Move& other) const { return step < other.step; }
  };
  const Atoms atoms = gather_atoms(view, magnitudes, execution);
  const Ladders ladders = ladders_of(grid);
  std::priority_queue<Move> moves;
  const auto expect = [&](std::size_t side, std::size_t atom, std::size_t from) {
    if (atom < atoms[side].size() && atoms[side][atom].magnitude > 0)
      moves.push({atoms[side][atom].magnitude / ((ladders[side][from] + ladders[side][from + 1]) / 2), side,
                  atom, from});
  };
  double energy = 0;
  double cross = 0;
  double squares = 0;
  for (std::size_t side = 0; side < atoms.size(); ++side) {
    for (const Atom& atom : atoms[side]) {
      energy += atom.weight * atom.magnitude * atom.magnitude;
      cross += atom.weight * atom.magnitude * ladders[side][0];
      squares += atom.weight * ladders[side][0] * ladders[side][0];
    }
    for (std::size_t from = 0; from + 1 < ladders[side].size(); ++from) expect(side, 0, from);
  }

  double best_step = floor;
  double most_removed = 0;
  const auto consider = [&] {
    const double step = std::max<double>(cross / squares, floor);
    // Among equally good steps, the largest is kept.
    if (const double removed = step * (2 * cross - step * squares); removed > most_removed * (1 + 1e-14)) {
      most_removed = removed;
      best_step = step;
    }
  };
  if (squares > 0) consider();
  for (Count done = 1; !moves.empty(); ++done) {
    const Move move = moves.top();
    moves.pop();
    expect(move.side, move.atom + 1, move.from);
    const Atom& atom = atoms[move.side][move.atom];
    const double from = ladders[move.side][move.from];
    const double to = ladders[move.side][move.from + 1];
    cross += atom.weight * atom.magnitude * (to - from);
    squares += atom.weight * (to * to - from * from);
    consider();
    if (done % 16'384 != 0) continue;
    execution.check_stop();
    if (clipping_error(atoms, ladders, move.step) > energy - most_removed) break;
  }
  return static_cast<float>(best_step);
}

}  // namespace quantscope
