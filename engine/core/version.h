#pragma once

namespace quantscope {

const char* version();

}  // namespace quantscope
