// Mistakes that must not compile, each beside its fix. The build compiles the fixes. With XPSIM_MISTAKES,
// tests/python/test_cpp_misuse.py expects one error at each line, with the words in its comment.
#include <string>
#include <utility>
#include <vector>

#include <xpsim/buffer.hpp>
#include <xpsim/launch.hpp>

#ifdef XPSIM_MISTAKES
#define EITHER(mistake, fix) mistake
#else
#define EITHER(mistake, fix) fix
#endif

namespace misuse {

using namespace xpsim;
using Buffer = DeviceBuffer<float>;
using Row = DeviceSliceMut<float>;

struct Write {
  void operator()(std::size_t i, Span<float> out) const { out[i] = 0; }
};
struct Anything {
  template <class T>
  void operator()(std::size_t, T) const {}
};
struct TakesNumber {
  void operator()(std::size_t, float) const {}
};
struct OwnsHeap : Write {
  std::vector<float> table;
};

Buffer temporary(const Buffer& like) { return {like.device(), 4}; }

// clang-format off
void borrowing(Buffer& buffer, const Buffer& constant, Row& row, const Stream& on) {
  { auto copy = EITHER(buffer, std::move(buffer)); }  // error: delete
  { auto copy = EITHER(row, std::move(row)); }  // error: delete
  EITHER(temporary(constant), constant).slice(0, 1);  // error: delete
  EITHER(temporary(constant), constant).split_at(1);  // error: delete
  EITHER(temporary(constant), constant).chunks(1);  // error: delete
  EITHER(constant.slice(0, 1), Buffer(on, 1)).copy_from(constant, on);  // error: copy_from
}
void borrowing_mutably(Buffer& buffer, const Buffer& constant, Row& a, Row& b, Row& c) {
  EITHER(temporary(buffer), buffer).slice_mut(0, 1);  // error: delete
  EITHER(temporary(buffer), buffer).split_at_mut(1);  // error: delete
  EITHER(temporary(buffer), buffer).chunks_mut(1);  // error: delete
  EITHER(constant.slice_mut(0, 1), constant.slice(0, 1));  // error: slice_mut
  EITHER(a, std::move(a)).split_at_mut(1);  // error: split_at_mut
  EITHER(b, std::move(b)).chunks_mut(1);  // error: chunks_mut
  EITHER(c, std::move(c)).into_shared();  // error: into_shared
}
void copying(Buffer& buffer, const Stream& on) {
  buffer.copy_from(std::vector<EITHER(double, float)>(4), on);  // error: copy_from
}
void launching(Buffer& buffer, const Buffer& constant, [[maybe_unused]] DeviceBuffer<int>& integers, const Stream& on) {
  launch(on, 1, Write{}, EITHER(integers, buffer));  // error: element type is not that of the kernel's Span
  launch(on, 1, Write{}, EITHER(buffer.slice(0, 1), buffer.slice_mut(0, 1)));  // error: Pass slice_mut()
  launch(on, 1, Write{}, EITHER(constant, buffer));  // error: a shared slice or is const
  launch(on, 1, Write{}, EITHER(std::vector<float>(1), buffer));  // error: a Span parameter takes a DeviceBuffer
  launch(on, 1, TakesNumber{}, EITHER(buffer, 1.0f));  // error: must take a buffer or a slice as a Span
  launch(on, 1, Anything{}, EITHER(constant.data(), constant));  // error: cannot follow a pointer
  launch(on, 1, Anything{}, EITHER(std::span<float>(), 1));  // error: cannot follow a pointer
  launch(on, 1, Anything{}, EITHER(std::string(), 'a'));  // error: or trivially copyable
  launch(on, 1, EITHER(OwnsHeap{}, Write{}), buffer);  // error: a kernel is a trivially copyable function object
  EITHER(launch(on, 1, Write{}), launch(on, 1, Write{}, buffer));  // error: no const operator() for an index
}
// clang-format on

}  // namespace misuse
