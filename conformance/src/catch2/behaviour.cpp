// The verdicts on a piece of code.
#include <xpsim/catch2/detail/verdicts.hpp>
#include <xpsim/detail/message.hpp>
#include <xpsim/detectors.hpp>

namespace xpsim::catch2::detail {
namespace {

std::string leak(const LedgerEvent& failed, std::size_t bytes) {
  return xpsim::detail::join({"It leaked ", bytes, " bytes on ", failed.device, " when ", failed.op,
                              "() failed at ", to_string(failed.site), "."});
}

}  // namespace

Verdict over_budget(const Code& code, const Limits& limits) {
  try {
    const Budget budget(limits);
    code();
  } catch (const BudgetError& error) {
    return error.what();
  }
  return std::nullopt;
}

Verdict unclean_failure(const Code& code, const DeviceRef& device, const FailAt& at) {
  const Failure failure(device, at);
  const std::size_t before = device->live_bytes();
  try {
    code();
  } catch (const std::exception&) {
    if (!failure.event()) throw;
  }
  const std::optional<LedgerEvent> failed = failure.event();
  if (!failed) return "It never reached the step that was to fail.";
  if (device->live_bytes() > before) return leak(*failed, device->live_bytes() - before);
  return std::nullopt;
}

Verdict leaks_on_failure(const Code& code, const DeviceRef& device) {
  Verdict verdict;
  for (const Leak& found : fail_each_allocation(device, code)) {
    verdict = (verdict ? *verdict + "\n" : "") + leak(found.event, found.bytes);
  }
  return verdict;
}

Verdict missing_fault(const Code& code, const std::string& text) {
  const std::optional<std::string> report = device_fault_of(code);
  if (!report) return "It returned.";
  if (report->find(text) == std::string::npos) return "Its report lacks \"" + text + "\":\n" + *report;
  return std::nullopt;
}

}  // namespace xpsim::catch2::detail
