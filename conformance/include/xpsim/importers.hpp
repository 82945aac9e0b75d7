// Testing a DLPack or Arrow importer: it is offered legal but awkward exports, one at a time, and the
// report says which rules it broke. No test framework is needed.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <xpsim/arrow_owned.hpp>
#include <xpsim/dlpack.hpp>

namespace xpsim::importers {

// X(name, meaning)
#define XPSIM_DETAIL_IMPORTER_RULES(X)                                                 \
  X(never_released, "A deleter or release callback did not run.")                      \
  X(released_twice, "One ran twice.")                                                  \
  X(used_after_release, "Memory or a stream was used after its release.")              \
  X(read_device_memory, "The host touched an address that is not the host's.")         \
  X(did_not_wait, "Device memory was used with no order to the work that wrote it.")   \
  X(wrong_values, "The importer returned other values than were exported.")            \
  X(missed_failure, "It went on after an unknown major version, or a stream's error.") \
  X(refused_plain_export, "It refused the simplest export. It may refuse any other.")

/// What an importer can do wrong. A later release may add rules, and offers; an offer keeps its name.
enum class Rule : std::uint8_t {
#define XPSIM_ROW(name, meaning) name,
  XPSIM_DETAIL_IMPORTER_RULES(XPSIM_ROW)
#undef XPSIM_ROW
};

/// "never_released", and so on.
const char* name_of(Rule rule);

/// A rule that was broken, the name of the offer, and what happened.
struct Finding {
  Rule rule;
  std::string offer;
  std::string detail;
};

/// An offer at which the importer threw, and its message.
struct Refusal {
  std::string offer;
  std::string reason;
};

/// What became of each offer.
struct Report {
  std::vector<Finding> findings;
  std::vector<std::string> accepted;
  std::vector<Refusal> refused;

  /// Whether it broke no rule, and whether it broke that one.
  bool passed() const { return findings.empty(); }
  bool broke(Rule rule) const;
};

/// A summary, then a line for each finding and each refusal.
std::string to_string(const Report& report);

/// A null, a number (a bool is 0 or 1) or a string.
using Value = std::variant<std::monostate, double, std::string>;

/// What an importer read, in row-major order; nothing if its values are not to be checked. An importer
/// releases everything before it returns, and refuses by throwing a std::exception.
using Values = std::optional<std::vector<Value>>;

namespace detail {
class Trial;
}

/// One producer. It exports nothing once the importer has returned.
class Offer {
 public:
  /// For xpsim's own use.
  explicit Offer(std::shared_ptr<detail::Trial> trial) : trial_(std::move(trial)) {}

  /// What findings and Options::skip call it.
  const std::string& name() const;

  /// The device that it claims, and the one that really holds its memory.
  DeviceTag tag() const;
  const DeviceRef& device() const;

  /// Stands in for cudaStreamWaitEvent, on the current stream. Throws RaceError for what is no event.
  void wait(EventHandle event) const;

  /// Stands in for cudaMemcpy to the host, on the current stream. Throws RaceError if nothing has ordered
  /// that stream after the producer's, and BufferError for a range that was not exported.
  std::vector<std::uint8_t> read(const void* address, std::size_t bytes) const;

 protected:
  std::shared_ptr<detail::Trial> trial_;
};

/// A producer of one tensor.
struct DLPackOffer : Offer {
  using Offer::Offer;
  /// As __dlpack__ does. One offer gives the legacy struct whatever is asked.
  dlpack::Tensor tensor(const dlpack::Request& request = {}) const;
};

/// A producer of one Arrow array.
struct ArrowOffer : Offer {
  using Offer::Offer;
  arrow::Owned<ArrowSchema> schema() const;
  arrow::Owned<ArrowDeviceArray> device_array() const;
  /// Throws HostAccessError unless tag() is the CPU's.
  arrow::Owned<ArrowArray> array() const;
};

/// A producer of an Arrow stream.
struct ArrowStreamOffer : Offer {
  using Offer::Offer;
  arrow::Owned<ArrowDeviceArrayStream> device_stream() const;
  /// Throws HostAccessError unless tag() is the CPU's.
  arrow::Owned<ArrowArrayStream> stream() const;
};

/// How a check is run.
struct Options {
  /// Offers to leave out, by name.
  std::vector<std::string> skip{};
  /// Whether each Arrow column comes as the only column of a record batch.
  bool record_batches = false;
  /// Called before a release is reported as missing, so that a garbage collector can run.
  std::function<void()> collect{};
};

/// A touch of device memory is reported and does not stop the program. They throw ValueError for an
/// unknown name in `skip`, and Error if another check is running.
Report check_dlpack(const std::function<Values(const DLPackOffer&)>& importer, const Options& options = {});
Report check_arrow(const std::function<Values(const ArrowOffer&)>& importer, const Options& options = {});
Report check_arrow_stream(const std::function<Values(const ArrowStreamOffer&)>& importer,
                          const Options& options = {});

}  // namespace xpsim::importers
