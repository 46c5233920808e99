// Restoring an array, and fake quantization.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "app/python/bindings.h"
#include "app/python/lent_source.h"
#include "engine/analyses/gradients/autograd_quantizer.h"
#include "engine/backends/cpu/cpu_backend.h"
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

// Binds either pass, both of which take an operand and an array of its size.
template <auto kPass>
auto run_pass(const AutogradQuantizer& quantizer, const Matrix& values, const WritableMatrix& other,
              Floats steps, Floats offsets, std::uint64_t seed) {
  if (other.size() != values.size()) throw Error("the two arrays differ in size");
  const AutogradQuantizer::Operand operand{
      {values.data(), values.size()}, values.shape(1), std::move(steps), std::move(offsets), seed};
  decltype((quantizer.*kPass)(operand, nullptr)) found;
  without_gil([&] { found = (quantizer.*kPass)(operand, other.data()); });
  return found;
}

}  // namespace

void bind_rounding(nb::module_& module) {
  module.def("restore", restore_array, nb::arg(), nb::arg(), nb::arg().noconvert());
  nb::class_<AutogradQuantizer>(module, "AutogradQuantizer")
      .def("__init__", [](AutogradQuantizer* self,
                          const nb::dict& given) { new (self) AutogradQuantizer(arguments_from(given)); })
      .def("is_stochastic", &AutogradQuantizer::is_stochastic)
      .def("learns_step", &AutogradQuantizer::learns_step)
      .def("forward", run_pass<&AutogradQuantizer::forward>)
      .def("backward", run_pass<&AutogradQuantizer::backward>);
}

}  // namespace quantscope::python
