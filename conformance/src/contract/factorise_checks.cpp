// Factorise. Signs and phases are the device's to choose, so each result is held to its definition.
#include <cmath>
#include <utility>

#include <xpsim/errors.hpp>

#include "suite.hpp"

namespace xpsim::contract {
namespace {

using Kind = kernel::Factorise::Kind;

struct Matrix {
  std::int64_t rows, columns;
  std::vector<Complex> cells = std::vector<Complex>(static_cast<std::size_t>(rows * columns));

  Complex& operator()(std::int64_t i, std::int64_t j) { return cells.data()[i * columns + j]; }
  Complex operator()(std::int64_t i, std::int64_t j) const { return cells.data()[i * columns + j]; }
};

Matrix tabulate(std::int64_t rows, std::int64_t columns, Callback<Complex, std::int64_t, std::int64_t> cell) {
  Matrix made{rows, columns};
  for (std::int64_t i = 0; i < rows * columns; ++i) made.cells.data()[i] = cell(i / columns, i % columns);
  return made;
}

Matrix member(const Tensor& batch, std::int64_t b) {
  const std::int64_t rows = batch.shape[1], columns = batch.shape[2];
  return tabulate(rows, columns, [&](auto i, auto j) { return batch[(b * rows + i) * columns + j].number; });
}

Matrix diagonal(const Tensor& batch, std::int64_t b, std::int64_t rows, std::int64_t columns) {
  return tabulate(rows, columns,
                  [&](auto i, auto j) { return i == j ? batch[b * batch.shape[1] + i].number : 0; });
}

Matrix adjoint(const Matrix& a) {
  return tabulate(a.columns, a.rows, [&](auto i, auto j) { return std::conj(a(j, i)); });
}

Matrix from_lower_triangle(const Matrix& a) {
  return tabulate(a.rows, a.rows, [&](auto i, auto j) { return i >= j ? a(i, j) : std::conj(a(j, i)); });
}

Matrix operator*(const Matrix& a, const Matrix& b) {
  return tabulate(a.rows, b.columns, [&](auto i, auto j) {
    Complex sum = 0;
    for (std::int64_t k = 0; k < a.columns; ++k) sum += a(i, k) * b(k, j);
    return sum;
  });
}

Complex determinant(Matrix a) {
  Complex product = 1;
  for (std::int64_t k = 0; k < a.rows; ++k) {
    std::int64_t pivot = k;
    for (std::int64_t i = k; i < a.rows; ++i) pivot = std::abs(a(i, k)) > std::abs(a(pivot, k)) ? i : pivot;
    if (a(pivot, k) == 0.0) return 0;
    for (std::int64_t j = 0; j < a.rows; ++j) std::swap(a(k, j), a(pivot, j));
    product *= pivot == k ? a(k, k) : -a(k, k);
    for (std::int64_t i = k + 1; i < a.rows; ++i) {
      for (std::int64_t j = a.rows - 1; j >= k; --j) a(i, j) -= a(i, k) / a(k, k) * a(k, j);
    }
  }
  return product;
}

class Trial {
 public:
  Trial(Suite& suite, Kind kind, DType dtype, std::int64_t m, std::int64_t n)
      : suite_(suite), kind_(kind), dtype_(dtype), m_(m), n_(n), k_(m < n ? m : n) {
    const bool hermitian = kind == Kind::cholesky || kind == Kind::eigh;
    const bool regular = kind == Kind::solve || kind == Kind::lu;
    const std::int64_t shift = regular ? suite.below(n) : 0;
    // A heavy element in each row keeps the matrix well conditioned. Off the diagonal it forces row swaps.
    reads_.push_back(suite.tensor(
        dtype, {batch, m, n}, n == 3 ? Layout::shifted : Layout::contiguous, [&](std::int64_t i) {
          const bool heavy = (i / n % m + shift) % n == i % n;
          const Value value = suite.any(dtype);
          if (!heavy || !(hermitian || regular)) return value;
          return floating(value.real() + (kind == Kind::eigh ? 0 : 4.0 * static_cast<double>(n)));
        }));
    if (kind == Kind::solve) reads_.push_back(suite.tensor(dtype, {batch, n, 2}));
  }

  void check(bool full) {
    const Tensors results = launch(full, false);
    for (std::int64_t b = 0; b < batch; ++b) verify(results, b);
    if (kind_ != Kind::svd && kind_ != Kind::eigh && kind_ != Kind::eig) return;
    const Tensor alone = suite_.launch(kernel::Factorise{kind_}, reads_, {writes(full)[0]})[0];
    for (std::int64_t i = 0; i < alone.size(); ++i) {
      // Only eig's values may come in another order.
      bool found = false;
      for (std::int64_t j = i / k_ * k_; j < (i / k_ + 1) * k_; ++j) {
        const double distance = std::abs(alone[j].number - results[0][i].number);
        found = found || ((j == i || kind_ == Kind::eig) && distance <= 16 * slack());
      }
      expect(found, "the values differ from those that came with the vectors");
    }
  }

  void check_failure(bool nan_on_failure) {
    const bool needs_nan = kind_ == Kind::svd || kind_ == Kind::eig;
    // The second column of the second matrix.
    for (std::int64_t i = 0; i < m_; ++i)
      reads_[0][(m_ + i) * n_ + 1] = floating(needs_nan ? not_a_number : 0);
    Tensors results;
    try {
      results = launch(false, nan_on_failure);
    } catch (const LinAlgError&) {
      expect(!nan_on_failure && kind_ != Kind::lu, "it threw LinAlgError");
      return;
    }
    verify(results, 0);
    verify(results, 2);
    if (kind_ == Kind::lu) return verify(results, 1);
    expect(nan_on_failure, "a matrix that cannot be factorised threw no LinAlgError");
    for (const Tensor& result : results) {
      for (std::int64_t i = result.size() / batch; i < 2 * result.size() / batch; ++i) {
        expect(std::isnan(result[i].real()), "the results of the matrix that failed are not all NaN");
      }
    }
  }

 private:
  static constexpr std::int64_t batch = 3;

  double slack() const { return 64 * epsilon(dtype_) * static_cast<double>(m_ + n_); }

  Tensors writes(bool full) const {
    const DType real = real_dtype(dtype_), complex = complex_dtype(dtype_);
    const std::int64_t left = full ? m_ : k_, right = full ? n_ : k_;
    switch (kind_) {
      case Kind::cholesky:
        return {{dtype_, {batch, n_, n_}}};
      case Kind::lu:
        return {{dtype_, {batch, n_}}};
      case Kind::solve:
        return {{dtype_, reads_[1].shape}};
      case Kind::qr:
        return {{dtype_, {batch, m_, left}}, {dtype_, {batch, left, n_}}};
      case Kind::svd:
        return {{real, {batch, k_}}, {dtype_, {batch, m_, left}}, {dtype_, {batch, right, n_}}};
      case Kind::eigh:
        return {{real, {batch, n_}}, {dtype_, {batch, n_, n_}}};
      case Kind::eig:
        return {{complex, {batch, n_}}, {complex, {batch, n_, n_}}};
    }
    return {};
  }

  Tensors launch(bool full, bool nan_on_failure) {
    return suite_.launch(kernel::Factorise{kind_, nan_on_failure}, reads_, writes(full));
  }

  void expect_near(const Matrix& a, const Matrix& b, const char* otherwise) const {
    for (std::size_t i = 0; i < a.cells.size(); ++i) {
      expect(std::abs(a.cells[i] - b.cells[i]) <= slack() * (1 + std::abs(b.cells[i])), otherwise);
    }
  }

  void expect_orthonormal(const Matrix& a) const {
    expect_near(adjoint(a) * a,
                tabulate(a.columns, a.columns, [](auto i, auto j) { return i == j ? 1.0 : 0.0; }),
                "the vectors are not orthonormal");
  }

  static void expect_upper(const Matrix& a) {
    for (std::int64_t i = 0; i < a.rows; ++i) {
      for (std::int64_t j = 0; j < i && j < a.columns; ++j)
        expect(a(i, j) == 0.0, "a factor is not triangular");
    }
  }

  void verify(const Tensors& results, std::int64_t b) const {
    const Matrix a = member(reads_[0], b);
    const Matrix last = kind_ == Kind::lu ? a : member(results.back(), b);
    const auto value = [&](std::int64_t i) { return results[0][b * k_ + i].number; };
    switch (kind_) {
      case Kind::cholesky:
        expect_upper(adjoint(last));
        for (std::int64_t i = 0; i < n_; ++i) expect(last(i, i).real() > 0, "L's diagonal is not positive");
        return expect_near(last * adjoint(last), from_lower_triangle(a), "L L^H is not A");
      case Kind::lu: {
        Complex product = 1;
        for (std::int64_t i = 0; i < n_; ++i) product *= value(i);
        return expect_near({1, 1, {product}}, {1, 1, {determinant(a)}}, "the product is not the determinant");
      }
      case Kind::solve:
        return expect_near(a * last, member(reads_[1], b), "A X is not B");
      case Kind::qr:
        expect_upper(last);
        expect_orthonormal(member(results[0], b));
        return expect_near(member(results[0], b) * last, a, "Q R is not A");
      case Kind::svd: {
        const Matrix u = member(results[1], b);
        for (std::int64_t i = 0; i < k_; ++i) {
          expect(value(i).real() >= (i + 1 < k_ ? value(i + 1).real() : 0),
                 "S does not descend to at least 0");
        }
        expect_orthonormal(u);
        expect_orthonormal(adjoint(last));
        return expect_near(u * diagonal(results[0], b, u.columns, last.rows) * last, a, "U S Vh is not A");
      }
      case Kind::eigh:
        for (std::int64_t i = 1; i < n_; ++i)
          expect(value(i - 1).real() <= value(i).real(), "w does not ascend");
        expect_orthonormal(last);
        return expect_near(from_lower_triangle(a) * last, last * diagonal(results[0], b, n_, n_),
                           "A V is not V w");
      case Kind::eig: {
        const Matrix gram = adjoint(last) * last;
        Complex excess = 0;
        for (std::int64_t i = 0; i < n_; ++i) {
          expect(std::abs(gram(i, i) - 1.0) <= slack(), "an eigenvector's length is not 1");
          excess += value(i) - a(i, i);
        }
        expect(std::abs(excess) <= 4 * slack(), "w does not add up to the trace");
        return expect_near(a * last, last * diagonal(results[0], b, n_, n_), "A V is not V w");
      }
    }
  }

  Suite& suite_;
  Kind kind_;
  DType dtype_;
  std::int64_t m_, n_, k_;
  Tensors reads_;
};

}  // namespace

void check_factorise(Suite& suite) {
  using enum Kind;
  constexpr std::array names{"cholesky", "lu", "solve", "qr", "svd", "eigh", "eig"};
  for (const Kind kind : {cholesky, lu, solve, qr, svd, eigh, eig}) {
    const char* name = names.at(static_cast<std::size_t>(kind));
    for (const DType dtype : suite.declared(dtypes::floating)) {
      if (kind == eig && suite.declared({complex_dtype(dtype)}).empty()) continue;
      for (const std::int64_t n : {1, 2, 3, 6, 9}) {
        suite.run("factorise", name, [&] { Trial(suite, kind, dtype, n, n).check(false); });
      }
      for (const bool option : {false, true}) {
        if (kind == qr || kind == svd) {
          suite.run("factorise", name, [&] { Trial(suite, kind, dtype, 7, 3).check(option); });
          suite.run("factorise", name, [&] { Trial(suite, kind, dtype, 2, 5).check(option); });
        }
        if (kind != qr && kind != eigh) {
          suite.run("factorise", name, [&] { Trial(suite, kind, dtype, 4, 4).check_failure(option); });
        }
      }
    }
  }
}

}  // namespace xpsim::contract
