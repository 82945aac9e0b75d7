// Matmul and Fft, each against its definition as a sum.
#include <cmath>
#include <numbers>

#include "suite.hpp"

namespace xpsim::contract {
namespace {

using enum Layout;

struct Product {
  std::int64_t batch, m, k, n;
  Layout left, right, result = contiguous;
};

void matmul_case(Suite& suite, DType dtype, const Product& p) {
  const Tensor a = suite.tensor(dtype, {p.batch, p.m, p.k}, p.left);
  const Tensor b = suite.tensor(dtype, {p.batch, p.k, p.n}, p.right);
  std::vector<Value> expected;
  for (std::int64_t i = 0; i < p.batch * p.m * p.n; ++i) {
    std::uint64_t wrapped = 0;
    Complex sum = 0;
    for (std::int64_t j = 0; j < p.k; ++j) {
      const Value &x = a[i / p.n * p.k + j], &y = b[(i / (p.m * p.n) * p.k + j) * p.n + i % p.n];
      wrapped += static_cast<std::uint64_t>(x.integer) * static_cast<std::uint64_t>(y.integer);
      sum += x.number * y.number;
    }
    expected.push_back({wrapped, sum});
  }
  const double precision =
      std::fmax(epsilon(dtype), real_dtype(dtype) == float32 ? suite.options.matmul_epsilon : 0);
  expect_values(suite.launch(kernel::Matmul{}, {a, b}, {{dtype, {p.batch, p.m, p.n}, p.result}})[0], expected,
                {0, 32 * precision * static_cast<double>(p.k), false});
}

void fft_case(Suite& suite, kernel::Fft::Kind kind, DType dtype, std::int64_t batch, std::int64_t n,
              Layout layout) {
  using enum kernel::Fft::Kind;
  const Tensor input = suite.tensor(kind == real_forward ? real_dtype(dtype) : dtype,
                                    {batch, kind == real_inverse ? n / 2 + 1 : n}, layout);
  const Tensor write{kind == real_inverse ? real_dtype(dtype) : dtype,
                     {batch, kind == real_forward ? n / 2 + 1 : n},
                     layout};
  const std::int64_t stored = input.shape[1], length = write.shape[1];
  const double turn =
      (kind == forward || kind == real_forward ? -2 : 2) * std::numbers::pi / static_cast<double>(n);
  std::vector<Complex> roots;
  for (std::int64_t j = 0; j < n; ++j) roots.push_back(std::polar(1.0, turn * static_cast<double>(j)));

  // The imaginary parts that real_inverse ignores only reach the imaginary part of this sum.
  std::vector<Value> expected;
  for (std::int64_t i = 0; i < write.size(); ++i) {
    const std::int64_t row = i / length * stored;
    Complex sum = 0;
    for (std::int64_t j = 0; j < n; ++j) {
      sum += (j < stored ? input[row + j].number : std::conj(input[row + n - j].number)) *
             roots.data()[j * (i % length) % n];
    }
    expected.push_back(floating(sum));
  }
  expect_values(suite.launch(kernel::Fft{kind}, {input}, {write})[0], expected,
                {0, 32 * epsilon(dtype) * static_cast<double>(n), false});
}

}  // namespace

void check_matmul(Suite& suite) {
  static constexpr Product products[] = {
      {1, 1, 1, 1, contiguous, contiguous},    {2, 3, 4, 5, contiguous, contiguous},
      {1, 5, 3, 4, columns, contiguous},       {1, 4, 5, 3, contiguous, columns},
      {1, 3, 4, 5, columns, columns},          {3, 2, 4, 3, broadcast, gapped},
      {2, 3, 2, 4, reversed, broadcast},       {2, 3, 4, 2, repeated, columns},
      {3, 1, 6, 1, shifted, shifted, shifted}, {2, 4, 1, 3, shifted, contiguous},
      {2, 19, 35, 18, contiguous, shifted}};
  for (const DType dtype : suite.declared(dtypes::numeric)) {
    for (const Product& product : products) {
      suite.run("matmul", is_floating(dtype) ? "floating" : "integer",
                [&] { matmul_case(suite, dtype, product); });
    }
  }
}

void check_fft(Suite& suite) {
  using enum kernel::Fft::Kind;
  constexpr std::array names{"forward", "inverse", "real_forward", "real_inverse"};
  for (const auto kind : {forward, inverse, real_forward, real_inverse}) {
    for (const DType dtype : suite.declared(dtypes::complex_floating)) {
      for (const std::int64_t n : {1, 2, 7, 12, 64, 131}) {
        suite.run("fft", names.at(static_cast<std::size_t>(kind)),
                  [&] { fft_case(suite, kind, dtype, n < 64 ? 3 : 1, n, n == 12 ? shifted : contiguous); });
      }
    }
  }
}

}  // namespace xpsim::contract
