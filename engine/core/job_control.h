#pragma once

#include <functional>
#include <stop_token>

namespace quantscope {

// How a caller follows and stops a blocking engine call. A stopped call throws Cancelled.
struct JobControl {
  std::stop_token stop;
  // Receives the share of the work that is done, from 0 to 1. It is called often and from any thread, but
  // never from two at once.
  std::function<void(double)> progress;
};

}  // namespace quantscope
