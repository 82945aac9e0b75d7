// A device of one's own, a ledger, a budget and an injected failure, from C++.
#include <iostream>

#include <xpsim/xpsim.hpp>

namespace {

xpsim::Array normalised(const xpsim::Array& x) { return x / xpsim::sum(x); }

}  // namespace

int main() {
  auto small = xpsim::define_device(
      "small", {.like = "cuda_like", .without_dtypes = {xpsim::float64}, .memory = "64 MiB"});
  const xpsim::Array x = xpsim::ones({1000}, small);

  const xpsim::Ledger ledger;
  const xpsim::Budget budget({.syncs = 0, .to_host = 0});
  normalised(x);
  std::cout << xpsim::to_string(ledger.counts()) << '\n';

  const std::vector<xpsim::Leak> leaks = xpsim::fail_each_allocation(small, [&] { normalised(x); });
  return leaks.empty() ? 0 : 1;
}
