#include "app/python/calls.h"

#include <unistd.h>

#include <atomic>
#include <future>
#include <thread>

namespace quantscope::python {

nb::str python_text(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is passed too.
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::string engine_text(nb::handle text) {
  const nb::bytes encoded(text.attr("encode")("utf-8", "surrogateescape"));
  return {encoded.c_str(), encoded.size()};
}

Arguments arguments_from(const nb::dict& given) {
  Arguments arguments;
  for (const auto& [name, values] : given) {
    for (const nb::handle value : values) arguments[engine_text(name)].push_back(engine_text(value));
  }
  return arguments;
}

void without_gil(const std::function<void()>& work) {
  std::packaged_task task(work);
  PyThreadState* state = PyEval_SaveThread();
  task();
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // While Python exits, it unwinds a daemon thread that asks for the GIL. Destructors that need the GIL
    // would then abort the process.
    while (true) pause();
  }
  task.get_future().get();
}

void run_interruptibly(const std::function<void(const JobControl&)>& work, nb::handle progress) {
  std::atomic<double> share = 0;
  std::packaged_task task(
      [&](const std::stop_token& stop) { work({stop, [&share](double done) { share = done; }}); });
  std::future<void> outcome = task.get_future();
  std::jthread thread(std::move(task));
  try {
    for (bool is_done = false; !is_done;) {
      without_gil(
          [&] { is_done = outcome.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready; });
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!progress.is_none()) progress(is_done ? 1.0 : share.load());
    }
  } catch (const nb::python_error&) {
    // The work may need the GIL to finish.
    thread.request_stop();
    without_gil([&] { thread.join(); });
    throw;
  }
  outcome.get();
}

}  // namespace quantscope::python
