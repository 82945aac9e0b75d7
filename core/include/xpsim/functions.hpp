// The functions of the array API standard, revision 2025.12. Besides what its header says, any of them may
// throw DeviceMismatchError, UnsupportedDTypeError, UnsupportedOperationError, OutOfMemoryError and the other
// DeviceErrors.
#pragma once

#include <xpsim/errors.hpp>
#include <xpsim/functions/creation.hpp>
#include <xpsim/functions/elementwise.hpp>
#include <xpsim/functions/fft.hpp>
#include <xpsim/functions/indexing.hpp>
#include <xpsim/functions/linalg.hpp>
#include <xpsim/functions/linear_algebra.hpp>
#include <xpsim/functions/manipulation.hpp>
#include <xpsim/functions/searching.hpp>
#include <xpsim/functions/sets.hpp>
#include <xpsim/functions/statistics.hpp>
