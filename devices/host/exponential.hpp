// exp() with no branch and no call, so that it vectorises.
#pragma once

#include "host/loops.hpp"

namespace xpsim::host {

/// For float32 or float64. A normal result is off by less than 0.52 units in the last place.
Loop exp_loop(DType dtype);

}  // namespace xpsim::host
