#include "engine/core/version.h"

#include "quantscope_commit.h"

namespace quantscope {

const char* version() {
  return QUANTSCOPE_VERSION;
}

const char* compiler() {
  return QUANTSCOPE_COMPILER;
}

const char* commit() {
  return QUANTSCOPE_COMMIT;
}

}  // namespace quantscope
