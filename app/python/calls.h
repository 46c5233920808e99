// What every binding needs: text in both directions, and long calls that Ctrl-C can stop.
#pragma once

#include <nanobind/nanobind.h>

#include "engine/core/job_control.h"
#include "engine/core/option_fields.h"

namespace quantscope::python {

namespace nb = nanobind;

// Names and paths need not be UTF-8. Their other bytes travel as Python's surrogate escapes.
nb::str python_text(std::string_view text);
std::string engine_text(nb::handle text);
// Takes a dict of lists of strings.
Arguments arguments_from(const nb::dict& given);

// Lets other Python threads run during the work.
void without_gil(const std::function<void()>& work);

// Runs the work on a thread of its own, without the GIL. Meanwhile this thread runs Python's signal handlers,
// and passes the share that is done to `progress` unless that is None. If either raises, the work is stopped.
void run_interruptibly(const std::function<void(const JobControl&)>& work, nb::handle progress = nb::none());

}  // namespace quantscope::python
