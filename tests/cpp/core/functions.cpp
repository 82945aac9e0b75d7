// What each chapter of the standard computes, through the C++ API.
#include <cmath>
#include <limits>

#include "arrays.hpp"

namespace xpsim::tests {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

TEST_CASE("dtypes promote within their kind, and never across") {
  CHECK(result_type(int8, uint8) == int16);
  CHECK(result_type(uint32, int16) == int64);
  CHECK(result_type(float64, complex64) == complex128);
  CHECK(result_type(float32, Scalar(std::complex(0.0, 1.0))) == complex64);
  CHECK(can_cast(uint8, int16));
  CHECK_FALSE(can_cast(int32, float64));
  CHECK(isdtype(uint8, "integral"));
  CHECK(iinfo(int8).min == -128);
  CHECK(finfo(complex64).dtype == float32);
  CHECK_THROWS_AS(result_type(int64, uint64), TypeError);
  CHECK_THROWS_AS(result_type(bool_, int8), TypeError);
  CHECK_THROWS_WITH(ones({1}, gpu(), int32) + ones({1}, gpu(), float32),
                    ContainsSubstring("xp.astype(x, xp.float32)"));
}

TEST_CASE("a number takes the array's dtype if it fits") {
  const Array bytes = make({2}, {1, 2}, uint8);
  CHECK((bytes + 254).dtype() == uint8);
  CHECK(values(bytes + 254) == Values{255, 0});
  CHECK_THROWS_AS(bytes + 256, OverflowError);
  CHECK_THROWS_AS(bytes + -1, OverflowError);
  CHECK_THROWS_AS(bytes + 1.5, TypeError);
  CHECK_THROWS_AS(bytes + true, TypeError);
}

TEST_CASE("creation functions make the values that they name") {
  CHECK(values(arange(5, -1, -2, gpu())) == Values{5, 3, 1});
  CHECK(values(arange(0.0, 1.0, 0.25, gpu())) == Values{0, 0.25, 0.5, 0.75});
  CHECK(values(linspace(0, 1, 3, gpu())) == Values{0, 0.5, 1});
  CHECK(values(imag(linspace(0, std::complex(0.0, 4.0), 2, gpu(), {}, false))) == Values{0, 2});
  CHECK(values(eye(2, 3, 1, gpu())) == Values{0, 1, 0, 0, 0, 1});
  CHECK(values(full_like(zeros({2}, gpu()), 7)) == Values{7, 7});
  CHECK(values(tril(ones({2, 2}, gpu()))) == Values{1, 0, 1, 1});
  CHECK(values(triu(ones({2, 2}, gpu()), 1)) == Values{0, 1, 0, 0});
  CHECK(to_vector<float>(asarray({1.5F, 2.5F}, gpu())) == std::vector{1.5F, 2.5F});
  const std::vector<Array> grids = meshgrid(std::vector{counting({3}), counting({2})});
  CHECK(values(grids[0]) == Values{0, 1, 2, 0, 1, 2});
  CHECK(values(grids[1]) == Values{0, 0, 0, 1, 1, 1});
}

TEST_CASE("elementwise operations broadcast") {
  const Array column = make({2, 1}, {10, 20});
  CHECK(values(column + counting({3})) == Values{10, 11, 12, 20, 21, 22});
  CHECK(values(1 - counting({2})) == Values{1, 0});
  CHECK(values(where(counting({3}) > 0, column, -1)) == Values{-1, 10, 10, -1, 20, 20});
  CHECK(values(clip(counting({4}), 1, 2)) == Values{1, 1, 2, 2});
  CHECK(values(clip(make({2}, {-5, 100}, int8), {}, make({1}, {1000}, int32))) == Values{-5, 100});
  CHECK(values(make({2}, {5, -5}, int32) % 3) == Values{2, 1});
  CHECK_THROWS_AS(counting({2}) + counting({3}), ValueError);
  CHECK_THROWS_WITH(exp(make({1}, {1}, int32)), ContainsSubstring("xp.astype(x, xp.float64)"));
}

TEST_CASE("an in-place operator keeps the dtype and the shape") {
  Array x = make({2}, {1, 2}, float32);
  const Array alias = x;
  x *= 2;
  CHECK(values(alias) == Values{2, 4});
  CHECK_THROWS_AS(x += counting({2}), TypeError);
  CHECK_THROWS_AS(x += ones({2, 2}, gpu(), float32), ValueError);
  CHECK(values(x) == Values{2, 4});
}

TEST_CASE("keys select views, masks and points") {
  const Array x = counting({3, 4});
  CHECK(values(x[{1, Slice{{}, {}, -2}}]) == Values{7, 5});
  CHECK(x[{newaxis, ellipsis, -1}].shape() == Shape{1, 3});
  CHECK(values(x[x > 9]) == Values{10, 11});
  CHECK(values(x.T()[x.T() > 6]) == Values{8, 9, 10, 7, 11});
  CHECK(values(x[{make({2}, {2, 0}, int8), -1}]) == Values{11, 3});
  CHECK(values(x[{Slice{1}, asarray(2, gpu())}]) == Values{6, 10});
  CHECK(values(take(x, make({1}, {-1}, int64), 1)) == Values{3, 7, 11});
  CHECK(values(take_along_axis(x, make({3, 1}, {0, 1, 2}, int32), 1)) == Values{0, 5, 10});
}

TEST_CASE("a key that the standard leaves out is refused") {
  const Array x = counting({3, 4});
  const Array rows = make({1}, {0}, int64);
  CHECK_THROWS_WITH(x[0], ContainsSubstring("x[i, ...]"));
  CHECK_THROWS_WITH((x[{rows, Slice{}}]), ContainsSubstring("xp.take"));
  CHECK_THROWS_AS((x[{Slice{0, 4}, 0}]), IndexError);
  CHECK_THROWS_AS((x[{3, 0}]), IndexError);
  CHECK_THROWS_AS(setitem(x, {rows, 0}, 1), IndexError);
  CHECK_THROWS_AS(take(x, full({1}, ~std::uint64_t{0}, gpu(), uint64), 0), IndexError);
}

TEST_CASE("an unsigned index that has wrapped around does not count from the end") {
  const Array x = counting({3});
  CHECK(values(x[std::size_t{2}]) == Values{2});
  CHECK_THROWS_AS(x[std::size_t{0} - 1], IndexError);
}

TEST_CASE("assignment reads its value before it writes") {
  Array x = counting({5});
  setitem(x, {Slice{1}}, x[Slice{0, 4}]);
  CHECK(values(x) == Values{0, 0, 1, 2, 3});
  x += flip(x);
  CHECK(values(x) == Values{3, 2, 2, 2, 3});
  setitem(x, {x == 2}, x[Slice{0, 3}]);
  CHECK(values(x) == Values{3, 3, 2, 2, 3});
  setitem(x, {x == 3}, 0);
  CHECK(values(x) == Values{0, 0, 2, 2, 0});
  CHECK_THROWS_WITH(setitem(broadcast_to(x, {2, 5}), {ellipsis}, 1), ContainsSubstring("read-only"));
}

TEST_CASE("reshape is a view wherever the strides allow one") {
  const Array strided = counting({4, 6})[{Slice{}, Slice{0, {}, 2}}];
  CHECK(values(reshape(strided, {2, -1}, false)) == Values{0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22});
  CHECK(reshape(counting({2, 6}).T(), {2, 3, 1, 2}, false).strides()[0] == 3);
  CHECK_THROWS_AS(reshape(counting({2, 3}).T(), {6}, false), CopyRequiredError);
  CHECK(values(reshape(counting({2, 3}).T(), {6})) == Values{0, 3, 1, 4, 2, 5});
  CHECK_THROWS_AS(reshape(strided, {5, -1}), ValueError);
}

TEST_CASE("arrays are rearranged and joined") {
  const Array x = counting({2, 2});
  CHECK(values(concat({x, x[{Slice{}, Slice{1}}]}, 1)) == Values{0, 1, 1, 2, 3, 3});
  CHECK(values(stack(unstack(x), 1)) == Values{0, 2, 1, 3});
  CHECK(values(roll(x, {1})) == Values{3, 0, 1, 2});
  CHECK(values(tile(x, {2})) == Values{0, 1, 0, 1, 2, 3, 2, 3});
  CHECK(values(repeat(x, 2, 1)) == Values{0, 0, 1, 1, 2, 2, 3, 3});
  CHECK(values(repeat(x, make({2}, {0, 2}, uint8), 0)) == Values{2, 3, 2, 3});
  CHECK(moveaxis(counting({2, 3, 4}), 0, -1).shape() == Shape{3, 4, 2});
  CHECK(permute_dims(counting({2, 3, 4}), {1, 0, 2}).shape() == Shape{3, 2, 4});
  CHECK(squeeze(expand_dims(x, {0, -1}), 0).shape() == Shape{2, 2, 1});
  CHECK(broadcast_arrays(std::vector{x, counting({3, 1, 1})})[0].shape() == Shape{3, 2, 2});
  CHECK_THROWS_AS(repeat(x, make({2}, {3, -1}, int8), 0), ValueError);
}

TEST_CASE("reductions take any set of axes") {
  const Array x = counting({2, 2, 2});
  CHECK(values(sum(x)) == Values{28});
  CHECK(values(sum(x, {0, 2})) == Values{10, 18});
  CHECK(prod(x, 1, {}, true).shape() == Shape{2, 1, 2});
  CHECK(values(max(x, -1) - min(x, -1)) == Values{1, 1, 1, 1});
  CHECK(values(mean(x)) == Values{3.5});
  CHECK(values(var(x, all_axes, 1)) == Values{6});
  CHECK(values(std_(x, 0)) == Values{2, 2, 2, 2});
  CHECK(values(cumulative_sum(counting({3}), {}, {}, true)) == Values{0, 0, 1, 3});
  CHECK(values(cumulative_prod(counting({3}) + 1)) == Values{1, 2, 6});
  CHECK(values(diff(square(counting({4})), 0, 2)) == Values{2, 2});
  CHECK(values(stack({all(x), any(x), all(zeros({0}, gpu()))})) == Values{0, 1, 1});
  CHECK(sum(ones({1}, gpu(), uint8)).dtype() == uint64);
  CHECK_THROWS_AS(max(zeros({0}, gpu())), ValueError);
  CHECK_THROWS_AS(sum(x, 3), AxisError);
  CHECK_THROWS_AS(sum(x, {0, -3}), ValueError);
}

TEST_CASE("searching and sorting put NaN last and keep ties in order") {
  const Array x = make({4}, {2, nan, 0, 2});
  CHECK(values(argsort(x)) == Values{2, 0, 3, 1});
  CHECK(values(argsort(x, -1, true)) == Values{1, 0, 3, 2});
  CHECK(values(searchsorted(sort(x), 2, "right")) == Values{3});
  CHECK(values(stack({argmax(x), argmin(x), count_nonzero(x)})) == Values{1, 1, 3});
  CHECK(values(stack(nonzero(reshape(x, {2, 2})))) == Values{0, 0, 1, 0, 1, 1});
}

TEST_CASE("unique values come with their places and counts") {
  const Array x = make({2, 2}, {5, 3, 5, 4}, int16);
  const UniqueAllResult all = unique_all(x);
  CHECK(values(all.values) == Values{3, 4, 5});
  CHECK(values(all.indices) == Values{1, 3, 0});
  CHECK(values(unique_inverse(x).inverse_indices) == Values{2, 0, 2, 1});
  CHECK(values(unique_counts(x).counts) == Values{1, 1, 2});
  CHECK(unique_values(make({4}, {nan, nan, 0.0, -0.0})).size() == 3);
  CHECK(unique_all(zeros({0}, gpu())).counts.size() == 0);
  CHECK(values(isin(x, make({2}, {4, 5}, int8))) == Values{1, 0, 1, 1});
}

TEST_CASE("products contract the axes that they name") {
  const Array a = counting({2, 3});
  CHECK(values(matmul(a, a.T())) == Values{5, 14, 14, 50});
  CHECK(values(matmul(a, counting({3}))) == Values{5, 14});
  CHECK(values(matmul(zeros({1, 0}, gpu()), zeros({0, 2}, gpu()))) == Values{0, 0});
  CHECK(values(tensordot(a, a)) == Values{55});
  CHECK(values(vecdot(a, a)) == Values{5, 50});
  CHECK(values(linalg::cross(a[{0, ellipsis}], a[{1, ellipsis}])) == Values{-3, 6, -3});
  CHECK(values(linalg::outer(counting({2}), counting({2}))) == Values{0, 0, 0, 1});
  CHECK(values(linalg::trace(a, 1)) == Values{6});
  CHECK(values(linalg::diagonal(a, -1)) == Values{3});
  CHECK_THROWS_AS(matmul(a, a), ValueError);
}

TEST_CASE("a product over broadcast batches does not spell them out") {
  const auto peak_bytes = [](const auto& work) {
    const Ledger ledger;
    work();
    return ledger.counts().peak_bytes;
  };
  const std::pair<Shape, Shape> cases[] = {{{6, 1, 2, 90}, {5, 90, 3}},
                                           {{5, 2, 90}, {6, 1, 90, 3}},
                                           {{4, 5, 1, 90}, {5, 90, 2}},
                                           {{3, 2, 1, 1, 2, 90}, {1, 2, 1, 4, 90, 1}}};
  for (const auto& shapes : cases) {
    const Array a = counting(shapes.first);
    const Array b = counting(shapes.second);
    const Array rows = expand_dims(a, -2);
    const Array columns = expand_dims(b.mT(), -3);
    const Array expected = sum(rows * columns, -1);
    CHECK(matmul(a, b).shape() == expected.shape());
    CHECK(matmul(a, b).is_contiguous());
    CHECK(values(matmul(a, b)) == values(expected));
    CHECK(vecdot(rows, columns).shape() == expected.shape());
    CHECK(values(vecdot(rows, columns)) == values(expected));
    const std::size_t enough = a.nbytes() + b.nbytes() + 2 * expected.nbytes();
    CHECK(peak_bytes([&] { matmul(a, b); }) <= enough);
    CHECK(peak_bytes([&] { vecdot(rows, columns); }) <= enough);
  }
  const Array imaginary = counting({4, 1, 3}) * std::complex(0.0, 1.0);
  CHECK(values(imag(vecdot(imaginary, counting({5, 3})))) ==
        values(-vecdot(counting({4, 1, 3}), counting({5, 3}))));
}

TEST_CASE("factors multiply back to their matrix") {
  const Array a = make({2, 2}, {4, 1, 1, 3});
  const Array identity = eye(2, gpu());
  const Array lower = linalg::cholesky(a);
  const auto [q, r] = linalg::qr(a);
  const auto [u, s, vh] = linalg::svd(a);
  const auto [w, v] = linalg::eigh(a);
  const auto [any_w, any_v] = linalg::eig(a);
  constexpr double tolerance = 1e-13;
  CHECK(distance(matmul(lower, lower.T()), a) < tolerance);
  CHECK(distance(matmul(q, r), a) < tolerance);
  CHECK(distance(matmul(u * s, vh), a) < tolerance);
  CHECK(distance(matmul(a, v), v * w) < tolerance);
  CHECK(distance(matmul(a, any_v), any_v * any_w) < tolerance);
  CHECK(distance(linalg::svdvals(a), flip(linalg::eigvalsh(a))) < tolerance);
  CHECK(distance(sum(linalg::eigvals(a)), linalg::trace(a)) < tolerance);
  CHECK(distance(linalg::solve(a, a), identity) < tolerance);
  CHECK(distance(linalg::pinv(a), linalg::inv(a)) < tolerance);
  CHECK(distance(matmul(linalg::matrix_power(a, -3), linalg::matrix_power(a, 3)), identity) < tolerance);
  CHECK(distance(exp(linalg::slogdet(a).logabsdet), linalg::det(a)) < tolerance);
  CHECK(values(linalg::det(flip(identity, 0))) == Values{-1});
  CHECK(values(linalg::matrix_rank(ones({2, 2}, gpu()))) == Values{1});
  CHECK(values(linalg::matrix_norm(a, false, 1.0)) == Values{5});
  CHECK(values(linalg::vector_norm(make({2}, {3, 4}))) == Values{5});
  CHECK_THROWS_AS(linalg::cholesky(-a), LinAlgError);
  CHECK_THROWS_AS(linalg::inv(counting({2, 3})), LinAlgError);
}

TEST_CASE("each Fourier transform is undone by its inverse") {
  const Array x = square(counting({3, 4}));
  const Array z = astype(x, complex128);
  constexpr double tolerance = 1e-12;
  CHECK(values(real(fft::fft(ones({4}, gpu(), complex128)))) == Values{4, 0, 0, 0});
  CHECK(distance(fft::ifft(fft::fft(z, {}, 0, "ortho"), {}, 0, "ortho"), z) < tolerance);
  CHECK(distance(fft::irfft(fft::rfft(x)), x) < tolerance);
  CHECK(distance(fft::hfft(fft::ihfft(x)), x) < tolerance);
  CHECK(distance(fft::ifftn(fft::fftn(z)), z) < tolerance);
  CHECK(distance(fft::irfftn(fft::rfftn(x)), x) < tolerance);
  CHECK(values(fft::fftshift(fft::fftfreq(4, gpu()))) == Values{-0.5, -0.25, 0, 0.25});
  CHECK(values(fft::ifftshift(fft::rfftfreq(4, gpu()))) == Values{0.25, 0.5, 0});
  CHECK_THROWS_AS(fft::fft(x), TypeError);
  CHECK_THROWS_AS(fft::fft(z, 0), ValueError);
}

TEST_CASE("a size that cannot be had is refused at once") {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  CHECK_THROWS_AS(zeros({huge, huge}, gpu()), ValueError);
  CHECK_THROWS_AS(zeros({0, huge, huge}, gpu()), ValueError);
  CHECK_THROWS_AS(zeros({-1}, gpu()), ValueError);
  CHECK_THROWS_AS(zeros(Shape::filled(max_ndim + 1, 1), gpu()), ValueError);
  CHECK_THROWS_AS(expand_dims(zeros(Shape::filled(max_ndim, 1), gpu()), 0), ValueError);
  CHECK_THROWS_AS(tile(counting({2}), {huge, huge}), ValueError);
  CHECK_THROWS_AS(arange(1e300, gpu()), ValueError);
  CHECK_THROWS_AS(arange(0, 300, 1, gpu(), uint8), OverflowError);
  CHECK_THROWS_AS(zeros({huge, 1 << 18}, gpu()), OutOfMemoryError);
}

}  // namespace xpsim::tests
