// What is said of a saved result, beside its own finding.
#pragma once

#include <QString>

#include "engine/workspace/saved_workspace.h"

namespace quantscope::ui {

// "gpt2 · 2026-12-26 10:04", with the problem or the bits of a run.
QString origin_of(const SavedResult& result);

// How its inputs differ from those that are open, or nothing.
QString caveat_of(const SavedResult& result, const Links& open);

}  // namespace quantscope::ui
