#pragma once

namespace quantscope {

// Returns the project's version number.
const char* version();
// Such as "GNU 12.2.0, Release".
const char* compiler();
// It ends in "-dirty" if files had been changed, and is empty if the source was not in git.
const char* commit();

}  // namespace quantscope
