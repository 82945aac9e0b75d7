// Eight threads at once. `./dev test threads` runs this under ThreadSanitizer.
#include <latch>
#include <thread>
#include <vector>

#include <xpsim/catch2/compat.hpp>
#include <xpsim/ledger.hpp>
#include <xpsim/profile.hpp>
#include <xpsim/xpsim.hpp>

namespace xpsim::tests {
namespace {

constexpr int thread_count = 8;
constexpr int rounds = 50;

// Catch2's assertions are for one thread, so each thread hands back a number.
template <class Work>
std::vector<double> on_eight_threads(Work work) {
  std::vector<double> results(thread_count);
  std::latch start(thread_count);
  std::vector<std::thread> threads;
  for (int number = 0; number < thread_count; ++number) {
    threads.emplace_back([&, number] {
      start.arrive_and_wait();
      results[static_cast<std::size_t>(number)] = work(number);
    });
  }
  for (std::thread& thread : threads) thread.join();
  return results;
}

// It touches most kernel families, and reads back twice: a count and the total, which is 16.
double mixed_work(const Array& ones) {
  const Array square = reshape(sort(ones * 1.0), {4, 4});
  const Array spectrum = abs(fft::rfft(matmul(square, eye(4, ones.device(), ones.dtype()))));
  return sum(spectrum[spectrum > 1]).item().real();
}

}  // namespace

TEST_CASE("threads that share a device and an array keep their own ledgers") {
  const Array shared = ones({16}, device("device1"), float32);
  const std::size_t before = shared.device()->live_bytes();
  const std::vector<double> syncs = on_eight_threads([&](int number) {
    const Ledger ledger;
    const Budget budget({.syncs = 2 * (rounds + number)});
    for (int round = 0; round < rounds + number; ++round) {
      if (mixed_work(shared) != 16) return -1.0;
    }
    return static_cast<double>(ledger.counts().syncs) - 2 * number;
  });
  CHECK(syncs == std::vector<double>(thread_count, 2 * rounds));
  CHECK(shared.device()->live_bytes() == before);
}

TEST_CASE("threads define and use devices of their own") {
  const std::vector<double> totals = on_eight_threads([](int number) {
    const DeviceRef own =
        define_device("thread" + std::to_string(number), {.like = number % 2 == 0 ? "hostile" : "jax_like"});
    double total = 0;
    for (int round = 0; round < rounds; ++round) total += mixed_work(ones({16}, own, float32));
    return total;
  });
  CHECK(totals == std::vector<double>(thread_count, 16 * rounds));
}

TEST_CASE("threads with a stream each raise no false race") {
  const Array shared = ones({16}, device("device2"), float32);
  const Event ready = current_stream(shared.device()).record();
  const std::vector<double> totals = on_eight_threads([&](int /*number*/) {
    const Stream stream(shared.device());
    stream.wait(ready);
    const StreamScope scope(stream);
    double total = 0;
    for (int round = 0; round < rounds; ++round) total += mixed_work(shared);
    return total;
  });
  CHECK(totals == std::vector<double>(thread_count, 16 * rounds));
}

}  // namespace xpsim::tests
