#include "engine/analyses/gradients/ste_probe.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/backends/chunking.h"
#include "engine/backends/gradient_kernels.h"
#include "engine/checkpoints/synthetic/distributions.h"
#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/training/rounding/strips.h"

namespace quantscope {
namespace {

using UpstreamReader = std::function<FloatSpan(Range positions, WorkerQueue&)>;

TensorView upstream_view(const TensorSource& upstream, const TensorInfo& tensor, bool is_alone) {
  const Catalog& catalog = upstream.catalog();
  auto found = std::ranges::find(catalog.tensors, tensor.name, &TensorInfo::name);
  if (is_alone && catalog.tensors.size() == 1) found = catalog.tensors.begin();
  if (found == catalog.tensors.end())
    throw Error(fmt::format("{}: there is no upstream gradient named '{}'", catalog.label, tensor.name));
  if (found->shape != tensor.shape) {
    throw Error(fmt::format("{}: the upstream gradient '{}' has shape {}, but tensor '{}' has {}",
                            catalog.label, found->name, shape_text(found->shape), tensor.name,
                            shape_text(tensor.shape)));
  }
  if (!found->has_values())
    throw Error(
        fmt::format("{}: the upstream gradient '{}': {}", catalog.label, found->name, obstacle(*found)));
  return {upstream, static_cast<std::size_t>(found - catalog.tensors.begin())};
}

UpstreamReader upstream_reader(const Upstream& upstream, const TensorInfo& tensor, std::size_t index,
                               bool is_alone, const std::stop_token& stop) {
  if (const auto* file = std::get_if<std::shared_ptr<const TensorSource>>(&upstream)) {
    return [view = upstream_view(**file, tensor, is_alone), stop](Range positions, WorkerQueue& worker) {
      return read_floats(view, positions, worker, stop);
    };
  }
  ValueGenerator generate;
  if (const auto* random = std::get_if<RandomUpstream>(&upstream)) {
    generate = make_generator("normal", {}, {random->seed, stream_for(Draw::upstream, index)}, "upstream");
  } else {
    require_finite("the upstream gradient", std::get<double>(upstream));
    generate = [constant = static_cast<float>(std::get<double>(upstream))](Range positions, float* out) {
      std::fill_n(out, positions.size(), constant);
    };
  }
  return [generate](Range positions, WorkerQueue& worker) {
    const auto values = worker.host_array<float>(positions.size());
    generate(positions, values.data());
    return FloatSpan(values);
  };
}

void probe_with_kernels(const TensorView& view, const UpstreamReader& read_upstream,
                        const ProbeRequest& options, TensorProbe& probe, Execution& execution) {
  const SteSettings& settings = options.settings;
  const Chunking chunking(view, execution.backend());
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) -> Execution::Merge {
    FloatSpan values = read_floats(view, chunking.range(chunk), worker, execution.stop_token());
    FloatSpan upstream = read_upstream(chunking.range(chunk), worker);
    keep_finite(values, upstream, worker);
    execution.advance(chunking.range(chunk).size());
    const Count count = values.size();
    if (count == 0) return {};
    const float* x = worker.send(values.data(), count);
    const float* g = worker.send(upstream.data(), count);
    auto* slopes = worker.backend_array<float>(count);
    const auto sums = worker.host_array<math::ProbeSums>(options.estimators.size());
    math::ProbeSums* target = worker.receive(sums.data(), sums.size());
    GradientKernels& kernels = worker.queue().gradients();
    kernels.smooth(settings.smoothing(*probe.step), x, count, slopes);
    for (const Estimator& estimator : options.estimators)
      kernels.probe(settings.ste(estimator, *probe.step), x, g, slopes, count, target++);
    worker.finish();
    return [&probe, count, part = std::vector(sums.begin(), sums.end())] {
      probe.finite += count;
      for (std::size_t i = 0; i < part.size(); ++i) math::merge(probe.sums[i], part[i]);
    };
  });
}

// Adds the positions of a strip whose value and upstream gradient are finite, and returns their number.
Count probe_strip(Strips& strips, FloatSpan upstream, FloatSpan slopes, const Estimator& estimator,
                  Count sharing, math::ProbeSums& sums) {
  const FloatSpan values = strips.values();
  const auto for_each_finite = [&](FloatSpan found, const auto& add) {
    for (Count i = 0; i < found.size(); ++i) {
      if (std::isfinite(values[i]) && std::isfinite(upstream[i])) add(double{found[i]}, i);
    }
  };
  Count finite = 0;
  for_each_finite(strips.in_steps(), [&](double u, Count) {
    ++finite;
    sums.clipped += u < strips.grid().lowest() || u > strips.grid().highest() ? 1 : 0;
  });
  for_each_finite(strips.gradients(estimator.input, nullptr),
                  [&](double unit, Count) { sums.dead += unit == 0 ? 1 : 0; });
  for_each_finite(strips.gradients(estimator.input, upstream.data()), [&](double gradient, Count i) {
    const double given = upstream[i];
    const double ideal = given * slopes[i];
    math::merge(sums, {given * given, gradient * gradient, gradient * ideal, ideal * ideal});
  });
  if (estimator.learns_step() && sharing > 0)
    for_each_finite(strips.gradients(estimator.step, upstream.data(), sharing),
                    [&](double term, Count) { sums.step += term; });
  return finite;
}

// Probes the estimators whose ties go as the plan's do.
void probe_with_formulas(const TensorView& view, const UpstreamReader& read_upstream,
                         const ProbeRequest& options, const RoundingPlan& plan, TensorProbe& probe,
                         Execution& execution) {
  probe.finite = 0;
  visit_strips(view, plan, execution, [&](Strips& strips) -> Execution::Merge {
    WorkerQueue worker(execution.backend());
    const Range all = strips.all_positions();
    const FloatSpan upstream = read_upstream(all, worker);
    std::vector<math::ProbeSums> sums(options.estimators.size());
    std::vector<float> slopes;
    Count finite = 0;
    while (strips.next()) {
      const FloatSpan smoothed = strips.smoothed_slopes(options.settings.sigma);
      slopes.assign(smoothed.begin(), smoothed.end());
      Count own = 0;
      for (std::size_t i = 0; i < sums.size(); ++i) {
        if (options.estimators[i].rounding == plan.ties)
          own = probe_strip(strips, upstream.subspan(strips.positions().begin - all.begin), slopes,
                            options.estimators[i], plan.steps != nullptr ? plan.steps->length : 0, sums[i]);
      }
      finite += own;
    }
    return [&probe, finite, sums] {
      probe.finite += finite;
      for (std::size_t i = 0; i < sums.size(); ++i) math::merge(probe.sums[i], sums[i]);
    };
  });
}

void probe_values(const TensorView& view, RandomKey draws, const UpstreamReader& read_upstream,
                  const ProbeRequest& options, const Grid& grid, TensorProbe& probe, Execution& execution) {
  const SteSettings& settings = options.settings;
  probe.sums.resize(options.estimators.size());
  if (view.size() == 0) return;
  std::optional<Steps> steps;
  if (!grid.spec().format) {
    steps = starting_steps(view, settings, grid, execution);
    probe.step = steps->mean();
    probe.rows = steps->steps.size();
  } else if (probe.obstacle = grid.spec().format->obstacle(view.columns()); !probe.obstacle.empty()) {
    return;
  }
  if (std::ranges::all_of(options.estimators,
                          [&](const Estimator& estimator) { return settings.suits_kernel(estimator); }))
    return probe_with_kernels(view, read_upstream, options, probe, execution);
  for (const math::Rounding ties : {math::Rounding::away, math::Rounding::even}) {
    if (std::ranges::count(options.estimators, ties, &Estimator::rounding) > 0)
      probe_with_formulas(view, read_upstream, options,
                          {grid, steps ? &*steps : nullptr, ties, static_cast<float>(settings.delta), draws},
                          probe, execution);
  }
}

ProbeMetrics metrics_from(const math::ProbeSums& sums, Count finite) {
  if (finite == 0) return {};
  ProbeMetrics metrics{sums.dead / static_cast<double>(finite), sums.clipped / static_cast<double>(finite)};
  metrics.is_finite = std::isfinite(sums.gradient + sums.step);
  if (!metrics.is_finite) return metrics;
  if (sums.upstream > 0) metrics.norm_ratio = std::sqrt(sums.gradient / sums.upstream);
  if (sums.gradient > 0 && sums.smoothed > 0)
    metrics.cosine = std::clamp(sums.cross / std::sqrt(sums.gradient) / std::sqrt(sums.smoothed), -1.0, 1.0);
  return metrics;
}

}  // namespace

ProbeMetrics ProbeResult::metrics(const TensorProbe& tensor, std::size_t estimator) const {
  if (tensor.finite == 0) return {};
  ProbeMetrics found = metrics_from(tensor.sums[estimator], tensor.finite);
  if (tensor.step && found.is_finite)
    found.step_gradient =
        tensor.sums[estimator].step / static_cast<double>(tensor.rows) *
            estimators[estimator].step_factor(grid, math::divide_up(tensor.finite, tensor.rows)) +
        0.0;
  return found;
}

ProbeMetrics ProbeResult::total(std::size_t estimator) const {
  math::ProbeSums sums;
  for (const TensorProbe& tensor : tensors) {
    if (!tensor.kept && tensor.finite > 0) math::merge(sums, tensor.sums[estimator]);
  }
  return metrics_from(sums, counted_values());
}

Count ProbeResult::counted_values() const {
  Count values = 0;
  for (const TensorProbe& tensor : tensors) values += tensor.kept ? 0 : tensor.finite;
  return values;
}

ProbeResult probe_source(const std::shared_ptr<const TensorSource>& source, const ProbeRequest& options,
                         Execution& execution) {
  options.settings.check();
  const Catalog& catalog = source->catalog();
  const Selection selection = select_one_or_by_rules(catalog, options.tensor, options.rules);
  ProbeResult result{.source = source,
                     .estimators = options.estimators,
                     .grid = options.settings.grid(),
                     .notes = catalog.notes,
                     .backend = execution.backend().name()};
  result.notes.insert(result.notes.end(), selection.notes.begin(), selection.notes.end());
  std::vector<UpstreamReader> upstream(selection.tensors.size());
  for (std::size_t i = 0; i < upstream.size(); ++i) {
    const std::size_t index = selection.tensors[i].index;
    if (!catalog.tensors[index].has_values()) continue;
    upstream[i] = upstream_reader(options.upstream, catalog.tensors[index], index, upstream.size() == 1,
                                  execution.stop_token());
    execution.expect(catalog.tensors[index].elements * (options.settings.step ? 1 : 2));
  }
  execution.run_in_order(selection.tensors.size(), [&](Count i) -> Execution::Merge {
    const SelectedTensor& selected = selection.tensors[i];
    TensorProbe probe{&catalog.tensors[selected.index],
                      selected.kept || (catalog.tensors[selected.index].kind() == TensorKind::optimizer &&
                                        !options.tensor)};
    if (upstream[i]) {
      source->check_unchanged(selected.index);
      probe_values({*source, selected.index}, {options.seed, stream_for(Draw::rounding, selected.index)},
                   upstream[i], options, result.grid, probe, execution);
    }
    return [&, probe] {
      result.tensors.push_back(probe);
      if (options.on_tensor) options.on_tensor(result);
    };
  });
  result.is_complete = true;
  return result;
}

}  // namespace quantscope
