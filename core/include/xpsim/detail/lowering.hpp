// How launch() checks a kernel's arguments, and turns them into a kernel::User.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <xpsim/detail/compiler.hpp>
#include <xpsim/kernel.hpp>
#include <xpsim/slice.hpp>
#include <xpsim/span.hpp>

namespace xpsim::detail {

/// A default argument cannot follow a pack, so the stream brings the caller's line.
struct StreamAndSite {
  StreamAndSite(const Stream& on, Site caller = Site::here()) : stream(on), site(caller) {}
  const Stream& stream;
  Site site;
};

/// `loan` is null for an argument that is copied.
struct LaunchArgument {
  const Loan* loan = nullptr;
  bool writes = false;
};

/// The spans become the kernel's reads and writes, each in the order of the arguments.
void launch_user(const StreamAndSite& on, const kernel::User& user,
                 std::span<const LaunchArgument> arguments);

template <class T>
inline constexpr bool never = false;

template <class T>
inline constexpr bool is_span = false;
template <class T>
inline constexpr bool is_span<Span<T>> = true;

template <class Argument>
concept OnDevice = std::is_base_of_v<DeviceElements<typename std::remove_cvref_t<Argument>::value_type>,
                                     std::remove_cvref_t<Argument>>;

template <class T>
concept HostView = requires(T view) {
  typename T::element_type;
  view.data();
};

/// The type of the kernel's parameter after the index. It is void if operator() is a template or
/// overloaded, or has too few.
template <std::size_t position, class Result, class Class, class Index, class... Parameters>
constexpr auto parameter_of(Result (Class::*)(Index, Parameters...) const) {
  if constexpr (position < sizeof...(Parameters)) {
    return std::type_identity<
        std::remove_cvref_t<std::tuple_element_t<position, std::tuple<Parameters...>>>>{};
  } else {
    return std::type_identity<void>{};
  }
}
template <class Function, std::size_t position, class = void>
struct Parameter : std::type_identity<void> {};
template <class Function, std::size_t position>
struct Parameter<Function, position, std::void_t<decltype(parameter_of<position>(&Function::operator()))>>
    : decltype(parameter_of<position>(&Function::operator())) {};

/// What the kernel receives for an Argument, given the type that it asks for.
template <class Argument, class Wanted>
struct Lowered {
  using type = std::decay_t<Argument>;
  static constexpr bool is_plain = std::is_trivially_copyable_v<type>;
  static constexpr bool is_address = std::is_pointer_v<type> || is_span<type> || HostView<type>;
  static constexpr bool valid = !is_span<Wanted> && !is_address && is_plain;

  static void explain() {
    static_assert(!is_span<Wanted>,
                  "xpsim::launch: a Span parameter takes a DeviceBuffer or a slice of one.");
    static_assert(is_span<Wanted> || !is_address,
                  "xpsim::launch: a kernel cannot follow a pointer. Pass a DeviceBuffer or a slice of one.");
    static_assert(is_span<Wanted> || is_plain,
                  "xpsim::launch: an argument must be a DeviceBuffer, a slice, or trivially copyable.");
  }
};

template <OnDevice Argument, class Wanted>
struct Lowered<Argument, Wanted> {
  using T = typename std::remove_cvref_t<Argument>::value_type;
  static constexpr bool writable =
      std::is_convertible_v<std::remove_reference_t<Argument>*, DeviceElementsMut<T>*>;
  static constexpr bool wants_to_write = std::is_same_v<Wanted, Span<T>>;
  static constexpr bool wants_to_read = std::is_same_v<Wanted, Span<const T>>;
  static constexpr bool fits = wants_to_write || wants_to_read || std::is_void_v<Wanted>;
  static constexpr bool valid = fits && (writable || !wants_to_write);
  using type = Span<std::conditional_t<writable && !wants_to_read, T, const T>>;

  static void explain() {
    static_assert(fits || !is_span<Wanted>,
                  "xpsim::launch: the argument's element type is not that of the kernel's Span.");
    static_assert(fits || is_span<Wanted>,
                  "xpsim::launch: the kernel must take a buffer or a slice as a Span.");
    static_assert(
        writable || !wants_to_write,
        "xpsim::launch: the kernel's Span is mutable, but the argument is a shared slice or is const. "
        "Pass slice_mut(), or make the parameter a Span<const T>.");
  }
};

template <class Function, std::size_t position, class Argument>
using LoweredFor = Lowered<Argument, typename Parameter<Function, position>::type>;

/// Hands a device's views back out, in the order in which launch_user took them in.
struct Views {
  const View *reads, *writes;
};

/// An argument on its way to the kernel. A span gets its address from the device.
template <class T>
struct Carried {
  explicit Carried(const T& argument) : value(argument) {}
  static LaunchArgument describe(const T& /*argument*/) { return {}; }
  T resolve(Views& /*views*/) const { return value; }
  T value;
};
template <class T>
struct Carried<Span<T>> {
  using Elements = DeviceElements<std::remove_const_t<T>>;
  explicit Carried(const Elements& argument) : size(argument.size()) {}
  static LaunchArgument describe(const Elements& argument) {
    return {&Loans::of(argument), !std::is_const_v<T>};
  }
  Span<T> resolve(Views& views) const {
    const View*& next = std::is_const_v<T> ? views.reads : views.writes;
    return {static_cast<T*>((next++)->address), size};
  }
  std::size_t size;
};

inline namespace XPSIM_DETAIL_COMPILER {

#ifdef __CUDACC__
template <class Function, class... Values>
__global__ void run_each_index(std::size_t count, Function function, Values... values) {
  const std::size_t threads = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads) {
    static_cast<const Function&>(function)(std::size_t{i}, Values(values)...);
  }
}
#endif

template <class Function, class Positions, class... Values>
struct Closure;

template <class Function, std::size_t... positions, class... Values>
struct Closure<Function, std::index_sequence<positions...>, Values...> {
  const Function& function;
  std::tuple<Carried<Values>...> carried;

  std::tuple<Values...> resolve(std::span<const View> reads, std::span<const View> writes) const {
    [[maybe_unused]] Views views{reads.data(), writes.data()};
    return std::tuple<Values...>{std::get<positions>(carried).resolve(views)...};  // Braces run in order.
  }

  static void run_on_host(void* closure, std::span<const View> reads, std::span<const View> writes,
                          std::size_t first, std::size_t last) {
    const auto& self = *static_cast<const Closure*>(closure);
    [[maybe_unused]] const auto values = self.resolve(reads, writes);
    for (std::size_t i = first; i < last; ++i)
      self.function(std::size_t{i}, Values(std::get<positions>(values))...);
  }

#ifdef __CUDACC__
  static int launch_on_cuda(void* closure, std::span<const View> reads, std::span<const View> writes,
                            std::size_t count, StreamHandle stream) {
    if (count == 0) return cudaSuccess;  // CUDA refuses an empty grid.
    const auto& self = *static_cast<const Closure*>(closure);
    [[maybe_unused]] auto values = self.resolve(reads, writes);
    Function function = self.function;
    void* parameters[] = {&count, &function, &std::get<positions>(values)...};
    constexpr unsigned block = 256;
    constexpr std::size_t most_blocks = 0x7fffffff;
    const auto blocks = static_cast<unsigned>(std::min((count - 1) / block + 1, most_blocks));
    void (*entry)(std::size_t, Function, Values...) = run_each_index<Function, Values...>;
    return cudaLaunchKernel(reinterpret_cast<const void*>(entry), dim3(blocks), dim3(block), parameters, 0,
                            static_cast<cudaStream_t>(stream));
  }
#else
  static constexpr std::nullptr_t launch_on_cuda = nullptr;
#endif
};

template <class... Values, class Function, class... Arguments>
void launch_as(const StreamAndSite& on, std::size_t count, const Function& function,
               Arguments&... arguments) {
  using Work = Closure<Function, std::index_sequence_for<Values...>, Values...>;
  Work work{function, std::make_tuple(Carried<Values>(arguments)...)};
  const std::array<LaunchArgument, sizeof...(Values)> described{Carried<Values>::describe(arguments)...};
  launch_user(on, {count, &work, Work::run_on_host, Work::launch_on_cuda}, described);
}

/// Each mistake fails one static_assert, and nothing is then compiled that could bury its message.
template <std::size_t... positions, class Function, class... Arguments>
void lower_and_launch(std::index_sequence<positions...>, const StreamAndSite& on, std::size_t count,
                      const Function& function, Arguments&... arguments) {
  if constexpr (!std::is_class_v<Function> || !std::is_trivially_copyable_v<Function>) {
    static_assert(never<Function>, "xpsim::launch: a kernel is a trivially copyable function object.");
  } else if constexpr (!(LoweredFor<Function, positions, Arguments>::valid && ...)) {
    (LoweredFor<Function, positions, Arguments>::explain(), ...);
  } else if constexpr (!std::is_invocable_v<const Function&, std::size_t,
                                            typename LoweredFor<Function, positions, Arguments>::type...>) {
    static_assert(never<Function>,
                  "xpsim::launch: the kernel has no const operator() for an index and these arguments.");
  } else {
    launch_as<typename LoweredFor<Function, positions, Arguments>::type...>(on, count, function,
                                                                            arguments...);
  }
}

}  // namespace XPSIM_DETAIL_COMPILER
}  // namespace xpsim::detail
