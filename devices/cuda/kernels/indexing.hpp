// Kernels that move elements by index.
#pragma once

#include "cuda/kernels/access.hpp"

namespace xpsim::cuda {

/// Adds one index array's share to the offsets. A stray index counts as 0, so nothing faults.
template <class I>
XPSIM_GLOBAL(locate, LocateArguments) {
  XPSIM_EACH_INDEX(i, a.walk.count) {
    Index at[1];
    find_offsets(a.walk, i, at);
    Index index = load<I>(a.index, at[0]);
    if (index < -a.extent || index >= a.extent) {
      if (a.stray != nullptr) *a.stray = index;
      index = 0;
    }
    a.offsets[i] = (a.first ? 0 : a.offsets[i]) + (index < 0 ? index + a.extent : index) * a.stride;
  }
}

template <class T>
XPSIM_GLOBAL(move_located, MoveArguments) {
  XPSIM_EACH_INDEX(i, a.walk.count) {
    Index at[3];
    find_offsets(a.walk, i, at);
    const Index in_whole = at[1] + a.offsets[at[2]];
    if (a.into_whole) {
      store(a.whole, in_whole, load<T>(a.part, at[0]));
    } else {
      store(a.part, at[0], load<T>(a.whole, in_whole));
    }
  }
}

template <class I>
XPSIM_GLOBAL(compact, CompactArguments) {
  XPSIM_EACH_INDEX(i, a.count) {
    const Index before = i > 0 ? a.running_counts[i - 1] : 0;
    if (a.running_counts[i] > before && before < a.room) store(a.write, before, I(i));
  }
}

}  // namespace xpsim::cuda
