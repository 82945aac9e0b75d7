// Running a user's kernel on a device.
#pragma once

#include <cstddef>
#include <utility>

#include <xpsim/detail/lowering.hpp>
#include <xpsim/slice.hpp>
#include <xpsim/span.hpp>
#include <xpsim/stream.hpp>

namespace xpsim {
inline namespace XPSIM_DETAIL_COMPILER {

/// Queues kernel(i, arguments...) on a Stream, for each i below `count`, in no promised order.
///
/// `kernel` is a trivially copyable function object whose operator() is const and marked XPSIM_KERNEL. A
/// buffer or a slice reaches it as a Span of the same length. Any other argument is copied, and may not be
/// a pointer. The kernel counts as reading all of each Span<const T>, and as writing all of each Span<T>.
///
/// Throws DeviceMismatchError for an argument on another device, and UnsupportedOperationError on a GPU
/// unless nvcc compiled the call. A simulated device also throws what the kernel does.
template <class Function, class... Arguments>
void launch(detail::StreamAndSite stream, std::size_t count, const Function& kernel,
            Arguments&&... arguments) {
  detail::lower_and_launch(std::index_sequence_for<Arguments...>{}, stream, count, kernel, arguments...);
}

}  // namespace XPSIM_DETAIL_COMPILER
}  // namespace xpsim
