// A fuzzer's bytes as the fields of a struct.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <optional>

#include <xpsim/array.hpp>

#include "heap_device.hpp"

namespace fuzz {

/// When the bytes run out, every choice is the harmless one.
class Choices : public FuzzedDataProvider {
 public:
  using FuzzedDataProvider::FuzzedDataProvider;

  unsigned below(std::size_t limit) { return ConsumeIntegral<std::uint8_t>() % limit; }
  bool rarely() { return below(256) >= 248; }

  /// `usual`, or now and then any number at all.
  template <class T>
  T or_any(T usual) {
    return rarely() ? ConsumeIntegral<T>() : usual;
  }

  /// Mostly small; else near a power of two, where sizes overflow.
  std::int64_t count(unsigned limit) {
    if (!rarely()) return below(limit);
    const std::uint64_t power = std::uint64_t{1} << below(64);
    const std::uint64_t near = power - below(4);
    return static_cast<std::int64_t>(ConsumeBool() ? 0 - near : near);
  }

  const std::shared_ptr<HeapDevice>& device() { return devices[below(std::size(devices))]; }
  xpsim::Placement target() { return ConsumeBool() ? xpsim::Placement(device()) : xpsim::Placement(); }
  std::optional<bool> copy() { return ConsumeBool() ? std::optional(ConsumeBool()) : std::nullopt; }
};

inline void check(const xpsim::Array& x) { static_cast<const HeapDevice&>(*x.device()).check(x.view()); }

}  // namespace fuzz
