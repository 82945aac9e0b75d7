#include <vector>

#include <xpsim/catch2/compat.hpp>
#include <xpsim/xpsim.hpp>
#include <xpsim/xtensor.hpp>

using xpsim::catch2::ContainsSubstring;

TEST_CASE("an xtensor array goes to a device and its result comes back") {
  const auto a = xpsim::from_xtensor(xt::xarray<float>{1, 2, 3}, xpsim::device("device1"));
  CHECK(a.device() == xpsim::device("device1"));
  const auto total = xpsim::to_xtensor<float>(xpsim::sum(a * a).to_device(xpsim::device("cpu")));
  CHECK(total.dimension() == 0);
  CHECK(total() == 14);
}

TEST_CASE("xtensor expressions and other layouts keep their indices") {
  const xt::xarray<int, xt::layout_type::column_major> columns{{1, 2, 3}, {4, 5, 6}};
  const auto x = xpsim::from_xtensor(columns, xpsim::device("cpu"));
  CHECK(xpsim::to_vector<int>(x) == std::vector{1, 2, 3, 4, 5, 6});
  CHECK(xpsim::to_vector<bool>(xpsim::from_xtensor(columns > 4, x.device())) ==
        std::vector{false, false, false, false, true, true});
  const auto transposed = xpsim::to_xtensor<int>(x.T());
  CHECK(transposed.shape(0) == 3);
  CHECK(transposed(2, 0) == 3);
}

TEST_CASE("an empty array keeps its shape through xtensor") {
  const auto empty = xpsim::to_xtensor<int>(xpsim::zeros({0, 3}, xpsim::device("cpu"), xpsim::int32));
  CHECK(xpsim::from_xtensor(empty, xpsim::device("cpu")).shape() == xpsim::Shape{0, 3});
}

TEST_CASE("to_xtensor refuses a device that the host cannot read, and another dtype") {
  const auto x = xpsim::zeros({2}, xpsim::device("device1"), xpsim::int32);
  CHECK_THROWS_AS(xpsim::to_xtensor<int>(x), xpsim::HostAccessError);
  CHECK_THROWS_WITH(xpsim::to_xtensor<int>(x), ContainsSubstring("to_device"));
  CHECK_THROWS_AS(xpsim::to_xtensor<float>(x.to_device(xpsim::device("cpu"))), xpsim::TypeError);
}

TEST_CASE("from_xtensor refuses an element type that the device lacks") {
  CHECK_THROWS_AS(xpsim::from_xtensor(xt::xarray<int>{1} * 0.5, xpsim::device("no_float64")),
                  xpsim::UnsupportedDTypeError);
}
