// The product of integer matrices, which cuBLAS lacks, and the steps around cuSOLVER's calls.
#pragma once

#include "cuda/kernels/access.hpp"

namespace xpsim::cuda {

template <class T>
XPSIM_GLOBAL(multiply_matrices, ProductArguments) {
  __shared__ T left[product_tile][product_tile];
  __shared__ T right[product_tile][product_tile];
  const int x = threadIdx.x % product_tile, y = threadIdx.x / product_tile;
  const LineStrides l = a.left_strides, r = a.right_strides;
  XPSIM_EACH_TILE(tile, a.tiles) {
    const Index batch = tile / a.tiles_across / a.tiles_down;
    const Index row = tile / a.tiles_across % a.tiles_down * product_tile + y;
    const Index column = tile % a.tiles_across * product_tile + x;
    T sum = 0;
    for (Index k = 0; k < a.k; k += product_tile) {
      const bool in_left = row < a.m && k + x < a.k, in_right = k + y < a.k && column < a.n;
      left[y][x] = in_left ? load<T>(a.left, batch * l.outer + row * l.along + (k + x) * l.inner) : T(0);
      right[y][x] =
          in_right ? load<T>(a.right, batch * r.outer + (k + y) * r.along + column * r.inner) : T(0);
      __syncthreads();
      for (int j = 0; j < product_tile; ++j) sum = math::add(sum, math::multiply(left[y][j], right[j][x]));
      __syncthreads();
    }
    if (row < a.m && column < a.n) store(a.write, (batch * a.m + row) * a.n + column, sum);
  }
}

/// Zeroes what is above, or else below, each diagonal.
template <class T>
XPSIM_GLOBAL(clear_triangle, MatrixArguments) {
  XPSIM_EACH_INDEX(i, a.batch * a.rows * a.columns) {
    const Index row = i / a.columns % a.rows, column = i % a.columns;
    if (a.above ? column > row : column < row) store(a.matrices, i, T{});
  }
}

/// Zeroes NaN and infinity, on which an iteration might not end, and marks their matrix in `write`.
template <class T>
XPSIM_GLOBAL(screen, MatrixArguments) {
  XPSIM_EACH_INDEX(i, a.batch * a.rows * a.columns) {
    if (math::isfinite(load<T>(a.matrices, i))) continue;
    store(a.matrices, i, T{});
    store(a.write, i / (a.rows * a.columns), 1);
  }
}

/// Fills with NaN each matrix for which either row of `info`, here a [2, batch], is not zero.
template <class T>
XPSIM_GLOBAL(spoil, MatrixArguments) {
  XPSIM_EACH_INDEX(i, a.batch * a.rows * a.columns) {
    const Index matrix = i / (a.rows * a.columns);
    if (a.info[matrix] == 0 && a.info[a.batch + matrix] == 0) continue;
    store(a.matrices, i, math::cast<T>(Complex<double>{math::not_a_number(), math::not_a_number()}));
  }
}

/// The diagonals, with the first element negated if `extra`, getrf's pivots from 1, swap an odd number of
/// rows. getrf promises nothing of what follows a zero pivot, so that is given as zeros.
template <class T>
XPSIM_GLOBAL(signed_diagonal, MatrixArguments) {
  XPSIM_EACH_INDEX(i, a.batch * a.rows) {
    const int zero_pivot = a.info[i / a.rows];
    T value = zero_pivot > 0 && i % a.rows >= zero_pivot ? T{} : load<T>(a.matrices, i * a.rows + i % a.rows);
    for (Index row = 0; i % a.rows == 0 && row < a.rows; ++row) {
      if (load<Index>(a.extra, i + row) != row + 1) value = math::negative(value);
    }
    store(a.write, i, value);
  }
}

/// For a real matrix geev packs the vectors of two conjugate values, in `extra`, as a real and an
/// imaginary column. This writes them out, and turns column-major into row-major.
template <class T>
XPSIM_GLOBAL(unpack_eigenvectors, MatrixArguments) {
  const Index n = a.rows;
  XPSIM_EACH_INDEX(i, a.batch * n * n) {
    const Index vector = i / (n * n) * n + i % n, at = vector * n + i / n % n;
    const T imaginary = load<Complex<T>>(a.extra, vector).im, own = load<T>(a.matrices, at);
    Complex<T> element{own, 0};
    if (imaginary > 0 && i % n + 1 < n) element = {own, load<T>(a.matrices, at + n)};
    if (imaginary < 0 && i % n > 0) element = {load<T>(a.matrices, at - n), -own};
    store(a.write, i, element);
  }
}

}  // namespace xpsim::cuda
