#include "host/folds.hpp"

#include "host/elements.hpp"
#include "host/vector_units.hpp"
#include "math/combine.hpp"

namespace xpsim::host {
namespace {

template <class T, class Combine>
T in_order(T total, const Stored<T>* x, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) total = Combine{}(total, T(x[i]));
  return total;
}

/// Independent partial results, which the compiler may not make by itself from floating-point numbers.
template <class T, class Combine, int lanes>
T in_lanes(T total, const T* x, std::int64_t count) {
  if (count < lanes) return in_order<T, Combine>(total, x, count);
  T partial[lanes];
  for (int lane = 0; lane < lanes; ++lane) partial[lane] = x[lane];
  std::int64_t i = lanes;
  for (; i + lanes <= count; i += lanes) {
    for (int lane = 0; lane < lanes; ++lane) partial[lane] = Combine{}(partial[lane], x[i + lane]);
  }
  for (int width = lanes / 2; width > 0; width /= 2) {
    for (int lane = 0; lane < width; ++lane)
      partial[lane] = Combine{}(partial[2 * lane], partial[2 * lane + 1]);
  }
  return in_order<T, Combine>(Combine{}(total, partial[0]), x + i, count - i);
}

template <class T>
T pairwise_sum(const T* x, std::int64_t count) {
  constexpr int lanes = math::is_complex<T> ? 4 : 8;
  if (count <= 16 * lanes) return in_lanes<T, math::Sum, lanes>(T{}, x, count);
  const std::int64_t half = pairwise_split(count, math::is_complex<T>);
  return math::add(pairwise_sum(x, half), pairwise_sum(x + half, count - half));
}

template <class T, class Combine>
void fold(void* total, const void* elements, std::int64_t count) {
  auto& result = *static_cast<Stored<T>*>(total);
  const auto* x = static_cast<const Stored<T>*>(elements);
  if constexpr (math::is_bool<T>) {
    result = vectorised<in_order<std::uint8_t, Combine>>(result, x, count) != 0;
  } else if constexpr (math::is_integer<T>) {
    result = vectorised<in_order<T, Combine>>(result, x, count);
  } else if constexpr (std::is_same_v<Combine, math::Sum>) {
    result = math::add(result, pairwise_sum(x, count));
  } else if constexpr (std::is_same_v<Combine, math::Prod>) {
    result = in_order<T, Combine>(result, x, count);  // Another order could overflow before it meets a zero.
  } else {
    result = vectorised<in_lanes<T, Combine, 32>>(result, x, count);
  }
}

std::int64_t count_true(const std::uint8_t* x, std::int64_t count) {
  std::int64_t total = 0;
  for (std::int64_t i = 0; i < count; ++i) total += x[i] != 0 ? 1 : 0;
  return total;
}

void fold_count(void* total, const void* elements, std::int64_t count) {
  *static_cast<std::int64_t*>(total) +=
      vectorised<count_true>(static_cast<const std::uint8_t*>(elements), count);
}

}  // namespace

Fold fold_for(kernel::Reduce::Op op, DType dtype) {
  using Op = kernel::Reduce::Op;
  Fold chosen = fold_count;
  if (op == Op::sum || op == Op::prod) {
    visit_value<dtypes::numeric>(dtype, [&]<class T>(T) {
      chosen = op == Op::sum ? fold<Signless<T>, math::Sum> : fold<Signless<T>, math::Prod>;
    });
  } else if (op != Op::count) {
    visit_value<ordered_dtypes>(
        dtype, [&]<class T>(T) { chosen = op == Op::min ? fold<T, math::Min> : fold<T, math::Max>; });
  }
  return chosen;
}

}  // namespace xpsim::host
