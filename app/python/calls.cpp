#include "app/python/calls.h"

#include <atomic>
#include <future>
#include <thread>

namespace quantscope::python {

nb::str python_text(std::string_view text) {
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

void run_interruptibly(const std::function<void(const JobControl&)>& work, nb::handle progress) {
  std::atomic<double> share = 0;
  std::packaged_task task(
      [&](const std::stop_token& stop) { work({stop, [&share](double done) { share = done; }}); });
  std::future<void> outcome = task.get_future();
  // The thread is stopped and joined before the GIL is taken back, because it may need the GIL to finish.
  const nb::gil_scoped_release released;
  const std::jthread thread(std::move(task));
  while (outcome.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!progress.is_none()) progress(share.load());
  }
  outcome.get();
}

}  // namespace quantscope::python
