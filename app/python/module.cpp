#include "app/python/bindings.h"
#include "engine/core/version.h"

NB_MODULE(_engine, module) {
  using namespace quantscope;
  using namespace quantscope::python;
  // A graph that is still alive when Python exits holds its quantizer, which is no leak.
  nb::set_leak_warnings(false);
  PyObject* error = PyErr_NewExceptionWithDoc(
      "quantscope.Error", "Bad input or a failed operation. The message names the cause.", nullptr, nullptr);
  module.attr("Error") = nb::handle(error);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const nb::python_error&) {
          throw;
        } catch (const nb::builtin_exception&) {
          throw;
        } catch (const std::exception& failure) {
          PyErr_SetObject(static_cast<PyObject*>(type), python_text(describe(failure)).ptr());
        }
      },
      error);
  module.attr("version") = python_text(version());
  bind_commands(module);
  bind_rounding(module);
  bind_training(module);
}
