#include "host/families.hpp"
#include "host/lanes.hpp"
#include "host/pace.hpp"
#include "math/combine.hpp"

namespace xpsim::host {
namespace {

template <class T, bool (*beats)(T, T)>
void find_extremes(const View& in, const View& out) {
  constexpr std::int64_t stretch = 1 << 16;
  const std::int64_t n = in.shape[1];
  Pace pace;
  for (std::int64_t outer = 0, place = 0; outer < in.shape[0]; ++outer) {
    for (std::int64_t inner = 0; inner < in.shape[2]; ++inner) {
      const Lane<const T> lane = lane_of<const T>(in, outer, inner);
      T best = lane[0];
      std::int64_t position = 0;
      for (std::int64_t i = 0; i < n;) {
        const std::int64_t count = n - i < stretch ? n - i : stretch;
        for (const std::int64_t end = i + count; i < end; ++i) {
          if (beats(lane[i], best)) [[unlikely]] {
            best = lane[i];
            position = i;
          }
        }
        pace.advance(count);
      }
      store_index(out, place++, position);
    }
  }
}

}  // namespace

void run(const Kernel& kernel, const kernel::ArgReduce& reduce) {
  const View &in = kernel.reads[0], &out = kernel.writes[0];
  visit_value<dtypes::real_numeric>(in.dtype, [&]<class T>(T) {
    if (reduce.op == kernel::ArgReduce::Op::min) {
      find_extremes<T, math::beats_min<T>>(in, out);
    } else {
      find_extremes<T, math::beats_max<T>>(in, out);
    }
  });
}

}  // namespace xpsim::host
