// Fetches a model with the user's own `hf` program, which has their account and their settings.
#pragma once

#include "engine/core/option_fields.h"
#include "ui/state/job_runner.h"

namespace quantscope::ui {

// True if the spec names a Hugging Face model that is not in the cache, and the user has that program.
bool can_download(const std::string& spec);
// Runs the program to its end, or until the job is stopped. Throws, with the program's last words, if it
// fails.
void download(const std::string& spec, const JobControl& control);

}  // namespace quantscope::ui
