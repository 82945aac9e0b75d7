// The scalar math of every device: xpsim::math has one function for each row of elementwise_table.hpp,
// under the row's name. It compiles for the host, under nvcc and under NVRTC, and no input is undefined.
#pragma once

#include "math/arithmetic.hpp"
#include "math/cast.hpp"
#include "math/combine.hpp"
#include "math/complex_functions.hpp"
#include "math/numbers.hpp"
#include "math/real_functions.hpp"
