// The linalg extension. Each function works on the last two axes of a batch of matrices. A failed
// factorisation, or a matrix that is not square where it must be, throws LinAlgError.
#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include <xpsim/functions/linear_algebra.hpp>

namespace xpsim::linalg {

using xpsim::matmul;
using xpsim::matrix_transpose;
using xpsim::tensordot;
using xpsim::vecdot;

/// The standard's named tuples. They gain no field, so structured bindings keep working.
struct EigResult {
  Array eigenvalues, eigenvectors;
};
struct EighResult {
  Array eigenvalues, eigenvectors;
};
struct QRResult {
  Array Q, R;
};
struct SlogdetResult {
  Array sign, logabsdet;
};
struct SVDResult {
  Array U, S, Vh;
};

/// The lower (or upper) factor of a Hermitian positive definite matrix.
Array cholesky(const Array& x, bool upper = false);

/// The determinant; or its sign and the logarithm of its magnitude, which do not overflow.
Array det(const Array& x);
SlogdetResult slogdet(const Array& x);

/// The complex eigenvalues of any square matrix, with eigenvectors as columns or without.
EigResult eig(const Array& x);
Array eigvals(const Array& x);

/// The real eigenvalues of a Hermitian matrix, ascending, with eigenvectors as columns or without.
EighResult eigh(const Array& x);
Array eigvalsh(const Array& x);

/// The inverse.
Array inv(const Array& x);

/// The X with x1 @ X == x2. x2 is one vector if it is 1-D, and otherwise a batch of matrices.
Array solve(const Array& x1, const Array& x2);

/// mode is "reduced" or "complete".
QRResult qr(const Array& x, std::string_view mode = "reduced");

/// The singular values, descending, with their vectors or without.
SVDResult svd(const Array& x, bool full_matrices = true);
Array svdvals(const Array& x);

/// Singular values up to rtol times the largest count as zero. rtol defaults to max(M, N) * eps.
Array matrix_rank(const Array& x, const std::optional<Operand>& rtol = {});
Array pinv(const Array& x, const std::optional<Operand>& rtol = {});

/// x multiplied by itself n times; its inverse, if n is negative.
Array matrix_power(const Array& x, std::int64_t n);

/// ord is "fro", "nuc", or 1, 2 or infinity of either sign.
using MatrixOrder = std::variant<double, std::string_view>;
Array matrix_norm(const Array& x, bool keepdims = false, const MatrixOrder& ord = "fro");

/// The norm of any order over the axes.
Array vector_norm(const Array& x, const Axes& axis = all_axes, bool keepdims = false, double ord = 2);

/// The cross product of vectors of length 3 along an axis, which is counted from the end.
Array cross(const Array& x1, const Array& x2, std::int64_t axis = -1);

/// The products of all pairs from two 1-D arrays.
Array outer(const Array& x1, const Array& x2);

/// The diagonal that is `offset` above the main one (read-only), or its sum.
Array diagonal(const Array& x, std::int64_t offset = 0);
Array trace(const Array& x, std::int64_t offset = 0, std::optional<DType> dtype = {});

}  // namespace xpsim::linalg
