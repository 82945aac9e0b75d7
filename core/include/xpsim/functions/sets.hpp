// Distinct values. Every NaN is distinct, and the two zeros are one value. The unique functions make
// the host wait, and the standard promises no order for their results.
#pragma once

#include <xpsim/array.hpp>

namespace xpsim {

/// The standard's named tuples. They gain no field, so structured bindings keep working.
struct UniqueAllResult {
  Array values;
  Array indices;          ///< Where each value first stands in the flattened x.
  Array inverse_indices;  ///< For each element of x, its place in values.
  Array counts;
};

struct UniqueCountsResult {
  Array values, counts;
};

struct UniqueInverseResult {
  Array values, inverse_indices;
};

/// The distinct values, with more or less about them. They throw UnsupportedOperationError on a device that
/// must know every shape in advance.
UniqueAllResult unique_all(const Array& x);
UniqueCountsResult unique_counts(const Array& x);
UniqueInverseResult unique_inverse(const Array& x);
Array unique_values(const Array& x);

/// Whether each integer of x1 is (or, with invert, is not) among those of x2.
Array isin(const Operand& x1, const Operand& x2, bool invert = false);

}  // namespace xpsim
