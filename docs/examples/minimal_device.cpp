// A device of your own, held to the contract.
#include <cstdio>
#include <cstring>
#include <new>

#include <xpsim/contract.hpp>
#include <xpsim/host.hpp>
#include <xpsim/xpsim.hpp>

class TinyDevice : public xpsim::Device {
 public:
  TinyDevice()
      : Device({.name = "tiny",
                .dtypes = {xpsim::bool_, xpsim::uint8, xpsim::int32, xpsim::float32, xpsim::complex64},
                .default_real = xpsim::float32,
                .default_integer = xpsim::int32,
                .default_index = xpsim::int32}) {}

  void* allocate(std::size_t bytes, xpsim::StreamHandle) override {
    if (bytes > (1U << 30U)) throw xpsim::OutOfMemoryError("tiny allocates at most 1 GiB at once.");
    return bytes == 0 ? nullptr : ::operator new(bytes, alignment);
  }

  void deallocate(void* address, std::size_t, xpsim::StreamHandle) noexcept override {
    ::operator delete(address, alignment);
  }

  void copy(const xpsim::Copy& copy, xpsim::StreamHandle) override {
    if (copy.bytes > 0) std::memcpy(copy.destination, copy.source, copy.bytes);
  }

  void launch(const xpsim::Kernel& kernel, xpsim::StreamHandle) override {
    if (std::holds_alternative<xpsim::kernel::Fft>(kernel.family)) {
      throw xpsim::UnsupportedOperationError("tiny has no Fourier transforms.");
    }
    xpsim::run_on_host(kernel);  // Replace this with your own kernels, one family at a time.
  }

 private:
  static constexpr std::align_val_t alignment{xpsim::allocation_alignment};
};

int main() {
  const xpsim::DeviceRef tiny = std::make_shared<TinyDevice>();
  const xpsim::contract::Report report = xpsim::contract::check(*tiny, {.may_lack = {"fft"}});
  std::fputs(to_string(report).c_str(), stdout);

  const xpsim::Array total = xpsim::sum(xpsim::ones({2, 3}, tiny));
  return report.passed() && total.item().real() == 6 ? 0 : 1;
}
