// Where Arrow's header comes first, arrow_abi.hpp's assertions check Arrow's own structs.
#ifdef XPSIM_FIRST
#include <xpsim/arrow_abi.hpp>
#include <xpsim/dlpack_abi.hpp>
#endif

#include <arrow/c/abi.h>
#include <arrow/c/dlpack_abi.h>

#include <type_traits>

#include <xpsim/arrow_abi.hpp>
#include <xpsim/dlpack_abi.hpp>

using namespace xpsim::dlpack;

#define SAME_MEMBER(Ours, ours, Theirs, theirs)                     \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours{}.ours) == sizeof(Theirs{}.theirs))

static_assert(sizeof(Layout) == sizeof(DLTensor) && alignof(Layout) == alignof(DLTensor));
SAME_MEMBER(Layout, data, DLTensor, data);
SAME_MEMBER(Layout, device_type, DLTensor, device.device_type);
SAME_MEMBER(Layout, device_id, DLTensor, device.device_id);
SAME_MEMBER(Layout, ndim, DLTensor, ndim);
SAME_MEMBER(Layout, dtype_code, DLTensor, dtype.code);
SAME_MEMBER(Layout, dtype_bits, DLTensor, dtype.bits);
SAME_MEMBER(Layout, dtype_lanes, DLTensor, dtype.lanes);
SAME_MEMBER(Layout, shape, DLTensor, shape);
SAME_MEMBER(Layout, strides, DLTensor, strides);
SAME_MEMBER(Layout, byte_offset, DLTensor, byte_offset);

static_assert(sizeof(Legacy) == sizeof(DLManagedTensor) && alignof(Legacy) == alignof(DLManagedTensor));
SAME_MEMBER(Legacy, layout, DLManagedTensor, dl_tensor);
SAME_MEMBER(Legacy, manager_ctx, DLManagedTensor, manager_ctx);
SAME_MEMBER(Legacy, deleter, DLManagedTensor, deleter);

static_assert(sizeof(Versioned) == sizeof(DLManagedTensorVersioned) &&
              alignof(Versioned) == alignof(DLManagedTensorVersioned));
SAME_MEMBER(Versioned, major, DLManagedTensorVersioned, version.major);
SAME_MEMBER(Versioned, minor, DLManagedTensorVersioned, version.minor);
SAME_MEMBER(Versioned, manager_ctx, DLManagedTensorVersioned, manager_ctx);
SAME_MEMBER(Versioned, deleter, DLManagedTensorVersioned, deleter);
SAME_MEMBER(Versioned, flags, DLManagedTensorVersioned, flags);
SAME_MEMBER(Versioned, layout, DLManagedTensorVersioned, dl_tensor);

static_assert(std::is_same_v<decltype(Versioned::deleter), decltype(DLManagedTensorVersioned::deleter)>);
static_assert(major_version == DLPACK_MAJOR_VERSION && read_only_flag == DLPACK_FLAG_BITMASK_READ_ONLY &&
              copied_flag == DLPACK_FLAG_BITMASK_IS_COPIED);
static_assert(ARROW_DEVICE_CUDA_HOST == kDLCUDAHost && ARROW_DEVICE_VPI == kDLVPI &&
              ARROW_DEVICE_HEXAGON == kDLHexagon);
