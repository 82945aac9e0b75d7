// A stable merge sort of many lines at once, and binary search. sort_runs sorts runs of up to a tile
// in shared memory; then each pair of split_merges and merge_runs doubles their length.
#pragma once

#include "cuda/kernels/access.hpp"

namespace xpsim::cuda {

template <class T>
__device__ bool goes_before(T x, T y, bool descending) {
  return descending ? math::sorts_before(y, x) : math::sorts_before(x, y);
}

/// How many of the first `taken` merged keys come from the first run. That run wins ties.
template <class I, class Keys>
__device__ I split_point(const Keys& keys, I begin, I middle, I end, I taken, bool descending) {
  I low = taken > end - middle ? taken - (end - middle) : 0, high = lesser(taken, middle - begin);
  while (low < high) {
    const I probe = low + (high - low) / 2;
    if (goes_before(keys[middle + taken - 1 - probe], keys[begin + probe], descending)) {
      high = probe;
    } else {
      low = probe + 1;
    }
  }
  return low;
}

/// Keys in shared memory, each with the place in the tile at which it was loaded.
template <class T>
struct Tile {
  /// The gaps put the items of neighbouring threads in different banks.
  __device__ static int slot(int place) { return place + place / 32; }
  __device__ T operator[](int place) const { return keys[slot(place)]; }
  __device__ int origin(int place) const { return origins[slot(place)]; }
  __device__ void put(int place, T key, int origin) {
    keys[slot(place)] = key;
    origins[slot(place)] = short(origin);
  }

  /// The whole block merges [begin, middle) with [middle, end); each thread passes the pair of runs
  /// that its own places lie in.
  __device__ void merge(int begin, int middle, int end, bool descending) {
    const int first = threadIdx.x * sort_items;
    T merged[sort_items] = {};
    int sources[sort_items] = {};
    __syncthreads();
    if (first < end) {
      int i = begin + split_point(*this, begin, middle, end, first - begin, descending);
      int j = middle + first - i;
      for (int k = 0; k < sort_items; ++k) {
        if (first + k >= end) continue;
        const bool second = i == middle || (j < end && goes_before((*this)[j], (*this)[i], descending));
        const int place = second ? j++ : i++;
        merged[k] = (*this)[place];
        sources[k] = origin(place);
      }
    }
    __syncthreads();
    for (int k = 0; k < sort_items; ++k) put(first + k, merged[k], sources[k]);
  }

  T keys[sort_tile + sort_tile / 32];
  short origins[sort_tile + sort_tile / 32];
};

template <class T>
XPSIM_GLOBAL(sort_runs, SortArguments) {
  __shared__ Tile<T> tile;
  const int run = int(a.run), first = threadIdx.x * sort_items;
  XPSIM_EACH_TILE(number, a.tiles) {
    const Index first_piece = number * (sort_tile / run);
    for (int place = threadIdx.x; place < sort_tile; place += block_size) {
      const Index piece = first_piece + place / run, line = piece / a.pieces;
      const Index j = piece % a.pieces * run + place % run;
      const Index at = line_start(a.from.strides, line, a.inner) + j * a.from.strides.along;
      tile.put(place, line < a.lines && j < a.n ? load<T>(a.from.keys, at) : from_bytes<T>(a.padding), place);
    }
    __syncthreads();

    for (int place = first + 1; place < first + sort_items; ++place) {
      const T key = tile[place];
      int hole = place;
      for (; hole > first && goes_before(key, tile[hole - 1], a.descending); --hole) {
        tile.put(hole, tile[hole - 1], tile.origin(hole - 1));
      }
      tile.put(hole, key, place);
    }
    for (int length = sort_items; length < run; length *= 2) {
      const int begin = first - first % (2 * length);
      tile.merge(begin, begin + length, begin + 2 * length, a.descending);
    }
    __syncthreads();

    for (int place = threadIdx.x; place < sort_tile; place += block_size) {
      const Index piece = first_piece + place / run, line = piece / a.pieces;
      const Index begin = piece % a.pieces * run, j = begin + place % run;
      if (line >= a.lines || j >= a.n) continue;
      const Index at = line_start(a.to.strides, line, a.inner) + j * a.to.strides.along;
      if (a.to.keys != nullptr) store(a.to.keys, at, tile[place]);
      if (a.to.positions.address != nullptr)
        store_index(a.to.positions, at, begin + tile.origin(place) % run);
    }
    __syncthreads();
  }
}

/// The pair of runs that a tile of the output comes from. The lines that are merged lie one after another.
struct Merge {
  __device__ Merge(const SortArguments& a, Index tile)
      : line(tile / a.pieces),
        first(tile % a.pieces * sort_tile),
        begin(first - first % (2 * a.run)),
        middle(lesser(begin + a.run, a.n)),
        end(lesser(middle + a.run, a.n)) {}
  Index line, first, begin, middle, end;
};

template <class T>
XPSIM_GLOBAL(split_merges, SortArguments) {
  XPSIM_EACH_INDEX(tile, a.tiles) {
    const Merge m(a, tile);
    const T* keys = static_cast<const T*>(a.from.keys) + m.line * a.n;
    a.splits[tile] = split_point(keys, m.begin, m.middle, m.end, m.first - m.begin, a.descending);
  }
}

template <class T>
XPSIM_GLOBAL(merge_runs, SortArguments) {
  __shared__ Tile<T> tile;
  XPSIM_EACH_TILE(number, a.tiles) {
    const Merge m(a, number);
    const int count = int(lesser<Index>(sort_tile, m.end - m.first));
    const Index skipped = a.splits[number];
    const int from_first =
        int((m.first + count == m.end ? m.middle - m.begin : a.splits[number + 1]) - skipped);
    // Added to a place in the tile, these give its key's offset in the first or the second run.
    const Index in_first = m.line * a.n + m.begin + skipped;
    const Index in_second = m.line * a.n + m.middle + (m.first - m.begin - skipped) - from_first;
    for (int place = threadIdx.x; place < count; place += block_size) {
      tile.put(place, load<T>(a.from.keys, (place < from_first ? in_first : in_second) + place), place);
    }
    tile.merge(0, from_first, count, a.descending);
    __syncthreads();

    const Index target = line_start(a.to.strides, m.line, a.inner);
    for (int place = threadIdx.x; place < count; place += block_size) {
      const Index at = target + (m.first + place) * a.to.strides.along;
      if (a.to.keys != nullptr) store(a.to.keys, at, tile[place]);
      if (a.to.positions.address == nullptr) continue;
      const int origin = tile.origin(place);
      store_index(a.to.positions, at,
                  load_index(a.from.positions, (origin < from_first ? in_first : in_second) + origin));
    }
    __syncthreads();
  }
}

template <class T>
XPSIM_GLOBAL(search, SearchArguments) {
  XPSIM_EACH_INDEX(i, a.count) {
    const T value = load<T>(a.values, i);
    Index low = 0, high = a.length;
    while (low < high) {
      const Index probe = low + (high - low) / 2;
      const T key = load<T>(a.sorted, probe);
      if (a.right ? !math::sorts_before(value, key) : math::sorts_before(key, value)) {
        low = probe + 1;
      } else {
        high = probe;
      }
    }
    store_index(a.write, i, low);
  }
}

}  // namespace xpsim::cuda
