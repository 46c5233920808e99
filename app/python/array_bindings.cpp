// The engine's functions that write arrays or follow a training run.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "app/python/bindings.h"
#include "app/python/lent_source.h"
#include "engine/analyses/gradients/autograd_quantizer.h"
#include "engine/analyses/watch/recorder.h"
#include "engine/backends/cpu/cpu_backend.h"
#include "engine/calibration/importance_writer.h"
#include "engine/checkpoints/load_format.h"
#include "engine/quantize/restored_stream.h"

namespace quantscope::python {
namespace {

using Matrix = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using WritableMatrix = nb::ndarray<float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Floats = std::vector<float>;

void restore_array(nb::handle source, nb::handle spec,
                   const nb::ndarray<nb::c_contig, nb::device::cpu>& out) {
  const LentSource lent(source);
  run_interruptibly([&, text = engine_text(spec)](const JobControl& control) {
    const Format format = load_format(text);
    const auto opened = lent.open();
    const TensorView view(*opened, 0);
    if (out.nbytes() != view.info().bytes) throw Error("the output has another size than the array");
    Execution execution(cpu_backend(), 0, control);
    restore_into(view, format, out.data(), execution);
  });
}

void save_importance(nb::handle source, nb::handle path) {
  const LentSource lent(source);
  OutputFile file(engine_text(path), {}, is_importance_file);
  file.write(importance_file_bytes(*lent.open()));
  file.commit();
}

AutogradQuantizer::Operand operand_of(const Matrix& values, const WritableMatrix& other, Floats steps,
                                      Floats offsets, std::uint64_t seed) {
  if (other.size() != values.size()) throw Error("the two arrays differ in size");
  return {{values.data(), values.size()}, values.shape(1), std::move(steps), std::move(offsets), seed};
}

void record_step(Recorder& recorder, Count step, Count run_start, nb::handle weights, nb::handle state,
                 double epsilon) {
  const LentSource lent_weights(weights);
  const LentSource lent_state(state);
  run_interruptibly([&](const JobControl& control) {
    recorder.record(step, run_start, lent_weights.open(), lent_state.open(), epsilon, control);
  });
}

}  // namespace

void bind_arrays(nb::module_& module) {
  module.def("restore", restore_array, nb::arg(), nb::arg(), nb::arg().noconvert());
  module.def("save_importance", save_importance);
  module.def("check_importance_target",
             [](nb::handle path) { check_writable(engine_text(path), {}, is_importance_file); });

  nb::class_<AutogradQuantizer>(module, "AutogradQuantizer")
      .def("__init__", [](AutogradQuantizer* self,
                          const nb::dict& given) { new (self) AutogradQuantizer(arguments_from(given)); })
      .def("is_stochastic", &AutogradQuantizer::is_stochastic)
      .def("forward",
           [](const AutogradQuantizer& self, const Matrix& values, const WritableMatrix& out, Floats steps,
              Floats offsets, std::uint64_t seed) {
             const nb::gil_scoped_release released;
             return self.forward(operand_of(values, out, std::move(steps), std::move(offsets), seed),
                                 out.data());
           })
      .def("backward", [](const AutogradQuantizer& self, const Matrix& values, const WritableMatrix& gradient,
                          Floats steps, Floats offsets, std::uint64_t seed) {
        const nb::gil_scoped_release released;
        auto found = self.backward(operand_of(values, gradient, std::move(steps), std::move(offsets), seed),
                                   gradient.data());
        return std::pair(std::move(found.steps), std::move(found.offsets));
      });

  nb::class_<Recorder>(module, "Recorder")
      .def("__init__",
           [](Recorder* self, nb::handle log, const nb::dict& given) {
             new (self) Recorder(engine_text(log), arguments_from(given));
           })
      .def("record", record_step);
}

}  // namespace quantscope::python
