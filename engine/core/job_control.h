#pragma once

#include <functional>
#include <stop_token>

namespace quantscope {

// How a caller follows and stops a blocking engine call. A stopped call throws Cancelled.
struct JobControl {
  std::stop_token stop;
  // The share done, from 0 to 1. Called often, from any thread, never from two at once.
  std::function<void(double)> progress;
};

}  // namespace quantscope
