#include "engine/core/version.h"

namespace quantscope {

const char* version() {
  return QUANTSCOPE_VERSION;
}

}  // namespace quantscope
