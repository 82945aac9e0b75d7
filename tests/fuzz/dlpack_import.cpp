// from_dlpack on any tensor, and to_dlpack on what it accepts.
#include <xpsim/dlpack.hpp>

#include "choices.hpp"

using namespace xpsim;

namespace {

int deletions = 0;

void import_and_export(dlpack::Tensor tensor, fuzz::Choices& choose) {
  const Placement target = choose.target();
  const Array x = from_dlpack(std::move(tensor), fuzz::find, target, choose.copy());
  fuzz::check(x);
  dlpack::Request request{
      .legacy = choose.ConsumeBool(), .device = choose.target().device, .copy = choose.copy()};
  if (choose.ConsumeBool()) request.stream = choose.count(4);
  dlpack::Tensor exported = to_dlpack(x, request);
  try {
    const Array y = from_dlpack(std::move(exported), fuzz::find);
    fuzz::check(y);
    fuzz::require(y.shape() == x.shape() && y.dtype() == x.dtype());
  } catch (const Error&) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::Choices choose(data, size);
  const auto& device = choose.device();
  const std::int32_t ndim = choose.or_any<std::int32_t>(choose.below(choose.rarely() ? 70 : 5));
  std::vector<std::int64_t> shape(ndim >= 0 && ndim < 70 ? ndim : 0);
  std::vector<std::int64_t> strides(shape.size());
  for (std::int64_t& length : shape) length = choose.rarely() ? choose.count(1) : (choose.below(5) + 1) % 5;
  for (std::int64_t& stride : strides)
    stride = choose.ConsumeBool() ? choose.count(20) : -std::int64_t{choose.below(9)};
  const dlpack::Layout layout{
      .data =
          choose.rarely() ? nullptr : device->lend(std::vector<std::uint8_t>(1024 - 4 * choose.below(256))),
      .device_type = choose.or_any(device->info().tag.type),
      .device_id = choose.or_any(0),
      .ndim = ndim,
      .dtype_code = static_cast<std::uint8_t>(choose.below(8)),
      .dtype_bits = choose.or_any<std::uint8_t>(8 << choose.below(5)),
      .dtype_lanes = choose.or_any<std::uint16_t>(1),
      .shape = choose.rarely() ? nullptr : shape.data(),
      .strides = choose.ConsumeBool() ? strides.data() : nullptr,
      .byte_offset = static_cast<std::uint64_t>(choose.count(256))};
  dlpack::Legacy legacy{layout, nullptr, [](DLManagedTensor*) { ++deletions; }};
  dlpack::Versioned versioned{choose.or_any(1U), choose.below(9),
                              nullptr,           [](DLManagedTensorVersioned*) { ++deletions; },
                              choose.below(8),   layout};
  const bool has_deleter = !choose.rarely();
  if (!has_deleter) legacy.deleter = nullptr, versioned.deleter = nullptr;

  deletions = 0;
  try {
    import_and_export(choose.ConsumeBool() ? dlpack::Tensor(&legacy) : dlpack::Tensor(&versioned), choose);
  } catch (const Error&) {  // A refusal is an answer.
  }
  fuzz::require(deletions == (has_deleter ? 1 : 0));
  for (const auto& each : fuzz::devices) each->end_loans();
  return 0;
}
