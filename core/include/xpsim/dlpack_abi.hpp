// The structs of DLPack 1.3. They have names of their own, so dlpack.h may be included as well, in
// either order. Pointers that cross to other libraries have dlpack.h's types.
#pragma once

#include <cstddef>
#include <cstdint>

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace xpsim::dlpack {

/// The version that exports carry. A later release may raise the minor one.
inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint32_t minor_version = 3;

/// The bits of Versioned::flags.
inline constexpr std::uint64_t read_only_flag = 1;
inline constexpr std::uint64_t copied_flag = 2;

/// DLTensor.
struct [[gnu::may_alias]] Layout {
  void* data;
  std::int32_t device_type;
  std::int32_t device_id;
  std::int32_t ndim;
  std::uint8_t dtype_code;
  std::uint8_t dtype_bits;
  std::uint16_t dtype_lanes;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

/// DLManagedTensor.
struct [[gnu::may_alias]] Legacy {
  Layout layout;
  void* manager_ctx;
  void (*deleter)(DLManagedTensor*);
};

/// DLManagedTensorVersioned. Under another major version, only the deleter may be used.
struct [[gnu::may_alias]] Versioned {
  std::uint32_t major;
  std::uint32_t minor;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned*);
  std::uint64_t flags;
  Layout layout;
};

static_assert(sizeof(Layout) == 48 && alignof(Layout) == 8 && offsetof(Layout, data) == 0 &&
              offsetof(Layout, device_type) == 8 && offsetof(Layout, device_id) == 12 &&
              offsetof(Layout, ndim) == 16 && offsetof(Layout, dtype_code) == 20 &&
              offsetof(Layout, dtype_bits) == 21 && offsetof(Layout, dtype_lanes) == 22 &&
              offsetof(Layout, shape) == 24 && offsetof(Layout, strides) == 32 &&
              offsetof(Layout, byte_offset) == 40);
static_assert(sizeof(Legacy) == 64 && alignof(Legacy) == 8 && offsetof(Legacy, layout) == 0 &&
              offsetof(Legacy, manager_ctx) == 48 && offsetof(Legacy, deleter) == 56);
static_assert(sizeof(Versioned) == 80 && alignof(Versioned) == 8 && offsetof(Versioned, major) == 0 &&
              offsetof(Versioned, minor) == 4 && offsetof(Versioned, manager_ctx) == 8 &&
              offsetof(Versioned, deleter) == 16 && offsetof(Versioned, flags) == 24 &&
              offsetof(Versioned, layout) == 32);

}  // namespace xpsim::dlpack
