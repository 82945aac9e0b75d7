// Reductions and scans. Long lines take several passes, so no result depends on the order of blocks.
#pragma once

#include "cuda/kernels/access.hpp"

namespace xpsim::cuda {

// A reducer starts a Total from an Element and its position, joins two, and writes the last.

template <class Combine, class T>
struct Fold {
  using Element = T;
  using Total = T;
  __device__ static T start(T x, Index) { return x; }
  __device__ static T join(T x, T y) { return Combine{}(x, y); }
  __device__ static void finish(Indices write, Index at, T total) { store(write.address, at, total); }
};

struct Count {
  using Element = bool;
  using Total = Index;
  __device__ static Index start(bool x, Index) { return x ? 1 : 0; }
  __device__ static Index join(Index x, Index y) { return x + y; }
  __device__ static void finish(Indices write, Index at, Index total) { store_index(write, at, total); }
};

template <bool greatest, class T>
struct Extreme {
  using Element = T;
  struct Total {
    T value;
    Index position;
  };
  __device__ static Total start(T x, Index position) { return {x, position}; }
  __device__ static Total join(Total x, Total y) {
    const Total early = x.position < y.position ? x : y, late = x.position < y.position ? y : x;
    const bool beats =
        greatest ? math::beats_max(late.value, early.value) : math::beats_min(late.value, early.value);
    return beats ? late : early;
  }
  __device__ static void finish(Indices write, Index at, Total total) {
    store_index(write, at, total.position);
  }
};

/// One thread's share of a tile.
struct Lane {
  __device__ Lane(const Split& split, Index tile) {
    const int thread = threadIdx.x, lines_per_block = block_size / split.lanes;
    number = split.lanes_adjacent ? thread % split.lanes : thread / lines_per_block;
    step = split.lanes_adjacent ? 1 : lines_per_block;
    line = tile / split.chunks * lines_per_block +
           (split.lanes_adjacent ? thread / split.lanes : thread % lines_per_block);
    const Index chunk = tile % split.chunks;
    begin = chunk * split.lanes * split.items;
    end = line < split.lines ? lesser<Index>(begin + split.lanes * split.items, split.n) : begin;
    total_at = (line / split.inner * split.chunks + chunk) * split.inner + line % split.inner;
  }

  int number;  ///< Among the lanes of its line.
  int step;    ///< From its thread to the next lane's.
  Index line;
  Index begin, end;  ///< The chunk. It is empty past the last line.
  Index total_at;
};

template <class Reducer>
__device__ typename Reducer::Total fetch(const AxisArguments& a, Index start, Index j) {
  const Index at = start + j * a.read_strides.along;
  if (a.reads_totals) return load<typename Reducer::Total>(a.read, at);
  return Reducer::start(load<typename Reducer::Element>(a.read, at), j);
}

template <class Reducer>
XPSIM_GLOBAL(reduce, AxisArguments) {
  using Total = typename Reducer::Total;
  __shared__ Total totals[block_size];
  const int thread = threadIdx.x, lanes = a.split.lanes;
  XPSIM_EACH_TILE(tile, a.split.tiles) {
    const Lane lane(a.split, tile);
    const Index first = lane.begin + lane.number;
    if (first < lane.end) {
      const Index start = line_start(a.read_strides, lane.line, a.split.inner);
      Total total = fetch<Reducer>(a, start, first);
      const int items = int(lane.end - first + lanes - 1) / lanes;
      for (int k = 1; k < items; ++k)
        total = Reducer::join(total, fetch<Reducer>(a, start, first + k * lanes));
      totals[thread] = total;
    }
    for (int half = lanes / 2; half > 0; half /= 2) {
      __syncthreads();
      if (lane.number < half && first + half < lane.end) {
        totals[thread] = Reducer::join(totals[thread], totals[thread + half * lane.step]);
      }
    }
    if (lane.number == 0 && first < lane.end) {
      if (a.write != nullptr) {
        Reducer::finish({a.write, a.wide}, lane.total_at, totals[thread]);
      } else {
        store(a.totals, lane.total_at, totals[thread]);
      }
    }
    __syncthreads();
  }
}

template <class Reducer>
XPSIM_GLOBAL(scan, AxisArguments) {
  using Total = typename Reducer::Total;
  __shared__ Total totals[block_size];
  const int thread = threadIdx.x;
  XPSIM_EACH_TILE(tile, a.split.tiles) {
    const Lane lane(a.split, tile);
    const Index first = lane.begin + Index(lane.number) * a.split.items;
    const Index last = lesser<Index>(first + a.split.items, lane.end);
    const Index start = line_start(a.read_strides, lane.line, a.split.inner);
    const bool active = first < last;

    Total total{};
    if (active) total = fetch<Reducer>(a, start, first);
    for (Index j = first + 1; j < last; ++j) total = Reducer::join(total, fetch<Reducer>(a, start, j));
    totals[thread] = total;
    __syncthreads();
    for (int reach = 1; reach < a.split.lanes; reach *= 2) {
      if (active && lane.number >= reach) total = Reducer::join(totals[thread - reach * lane.step], total);
      __syncthreads();
      totals[thread] = total;
      __syncthreads();
    }

    if (active && a.write == nullptr && last == lane.end) store(a.totals, lane.total_at, total);
    if (active && a.write != nullptr) {
      if (lane.begin > 0) total = load<Total>(a.totals, lane.total_at - a.split.inner);
      if (lane.number > 0) {
        const Total before = totals[thread - lane.step];
        total = lane.begin > 0 ? Reducer::join(total, before) : before;
      }
      const Index target = line_start(a.write_strides, lane.line, a.split.inner);
      for (Index j = first; j < last; ++j) {
        const Total next = fetch<Reducer>(a, start, j);
        total = j > 0 ? Reducer::join(total, next) : next;
        store(a.write, target + j * a.write_strides.along, total);
      }
    }
    __syncthreads();
  }
}

}  // namespace xpsim::cuda
