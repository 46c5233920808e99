// The two files that are written about a user's own model: its importance, and the log of its training.
#include "app/python/bindings.h"
#include "app/python/lent_source.h"
#include "engine/analyses/watch/recorder.h"
#include "engine/calibration/importance_writer.h"

namespace quantscope::python {
namespace {

void save_importance(nb::handle source, nb::handle path) {
  const LentSource lent(source);
  OutputFile file(engine_text(path), {}, is_importance_file);
  file.write(importance_file_bytes(*lent.open()));
  file.commit();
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

void bind_training(nb::module_& module) {
  module.def("save_importance", save_importance);
  module.def("check_importance_target",
             [](nb::handle path) { check_writable(engine_text(path), {}, is_importance_file); });
  nb::class_<Recorder>(module, "Recorder")
      .def("__init__",
           [](Recorder* self, nb::handle log, const nb::dict& given) {
             new (self) Recorder(engine_text(log), arguments_from(given));
           })
      .def("record", record_step);
}

}  // namespace quantscope::python
