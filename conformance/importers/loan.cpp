#include "loan.hpp"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include <xpsim/errors.hpp>
#include <xpsim/functions/creation.hpp>
#include <xpsim/scope.hpp>

namespace xpsim::importers {
namespace {

constexpr std::size_t loan_bytes = 2048;
constexpr std::size_t buffer_alignment = 256;
const auto page_bytes = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));

std::atomic<Loan*> newest_loan{nullptr};
std::atomic<bool> watching{false};
struct sigaction previous_action;
bool handler_is_in_chain = false;

std::uintptr_t page_of(std::uintptr_t address) { return address / page_bytes * page_bytes; }

/// The length of the whole pages around a loan's memory.
std::size_t pages_length(std::uintptr_t base) {
  return page_of(base + loan_bytes - 1) + page_bytes - page_of(base);
}

void protect(std::uintptr_t base, int access) {
  mprotect(reinterpret_cast<void*>(page_of(base)), pages_length(base), access);
}

void on_fault(int number, siginfo_t* info, void* context) {
  if (info->si_code > 0 && Watch::catch_fault(info->si_addr)) return;
  if ((previous_action.sa_flags & SA_SIGINFO) != 0)
    return previous_action.sa_sigaction(number, info, context);
  sigaction(number, &previous_action, nullptr);
  if (info->si_code <= 0) raise(number);  // A real fault happens again on return.
}

}  // namespace

void Loan::Part::release() noexcept {
  if (++releases == 1 && --loan.unreleased_ == 0 && loan.on_host_ && !loan.closed_)
    protect(loan.base_, PROT_NONE);
}

Loan::Loan(const char* what, const Stream& stream)
    : what_(what), on_host_(stream.device()->info().host_readable), stream_(stream) {
  void* base = nullptr;
  if (on_host_) {
    base = mmap(nullptr, loan_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) throw OutOfMemoryError("The host has no memory for an export.");
  } else {
    const StreamScope on_stream(stream);
    device_memory_ = empty({loan_bytes}, stream.device(), uint8);
    base = device_memory_->address();
  }
  base_ = reinterpret_cast<std::uintptr_t>(base);
}

Loan& Loan::open(const char* what, const Stream& stream) {
  Loan* loan = new Loan(what, stream);
  loan->older_ = newest_loan;
  while (!newest_loan.compare_exchange_weak(loan->older_, loan)) continue;
  return *loan;
}

Loan::Part& Loan::add_part() {
  ++unreleased_;
  return parts_.emplace_back(*this);
}

void* Loan::place(std::string_view bytes) {
  auto* address = reinterpret_cast<void*>(base_ + used_);
  used_ += (bytes.size() / buffer_alignment + 1) * buffer_alignment;
  stream_->device()->copy({Copy::Direction::to_device, address, bytes.data(), bytes.size()},
                          stream_->handle());
  return address;
}

bool Loan::holds(const void* address, std::size_t bytes) const {
  const std::uintptr_t skipped = reinterpret_cast<std::uintptr_t>(address) - base_;
  return !closed_ && skipped <= used_ && bytes <= used_ - skipped;
}

bool Loan::released_twice() const {
  return std::any_of(parts_.begin(), parts_.end(), [](const Part& part) { return part.releases > 1; });
}

bool Loan::catch_fault(std::uintptr_t address) noexcept {
  if (closed_ || address - page_of(base_) >= pages_length(base_)) return false;
  touch();
  // A device's addresses stand for memory elsewhere, so the importer reads zeros there.
  protect(base_, PROT_READ | PROT_WRITE);
  return true;
}

void Loan::close() noexcept {
  if (closed_.exchange(true)) return;
  if (!on_host_ && touched_) protect(base_, PROT_NONE);
  if (!released() || parts_.empty()) return;
  if (on_host_) munmap(reinterpret_cast<void*>(base_), loan_bytes);
  device_memory_.reset();
  stream_.reset();
}

Watch::Watch() {
  if (watching.exchange(true)) throw Error("Another importer is being checked. Check one at a time.");
  if (handler_is_in_chain) return;
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previous_action);
}

Watch::~Watch() {
  struct sigaction current{};
  sigaction(SIGSEGV, nullptr, &current);
  // A handler that the importer put in front passes faults on to this one, which must then stay.
  handler_is_in_chain = current.sa_sigaction != on_fault;
  if (!handler_is_in_chain) sigaction(SIGSEGV, &previous_action, nullptr);
  watching = false;
}

bool Watch::catch_fault(const void* address) noexcept {
  for (Loan* loan = newest_loan; loan != nullptr; loan = loan->older_) {
    if (loan->catch_fault(reinterpret_cast<std::uintptr_t>(address))) return true;
  }
  return false;
}

}  // namespace xpsim::importers
