// Random stream programs, judged by the race checker and by brute force.
#include <array>
#include <bitset>
#include <memory>
#include <optional>
#include <random>

#include "support.hpp"

using namespace xpsim;
using namespace support;

namespace {

constexpr int rows = 4, columns = 6, elements = rows * columns;
constexpr int allocations = 2, host_memory = allocations;
constexpr int steps = 40;

using Elements = std::bitset<elements>;
using Past = std::bitset<steps>;  // The steps that happen before something.

struct Touch {
  int memory;
  Elements where;
  bool writes;
};

// Each step runs on the device, and on a model that compares every pair of accesses element by element.
class Program {
 public:
  Program(DeviceRef device, unsigned seed) : device_(std::move(device)), random_(seed) {
    streams_.push_back({Stream::default_of(device_), std::make_shared<Past>()});
    for (int memory = 0; memory < allocations; ++memory) allocate(memory);
    // Some programs spend long on one stream, and some order nearly everything.
    alone_until_ = below(steps / 2);
    care_ = below(5);
    // And some have enough streams for their clocks to be shared.
    if (below(3) == 0) most_streams_ = 9;
  }

  ~Program() {
    for (const Queue& queue : streams_) queue.stream.synchronize();
    for (const Event& event : last_events_) event.synchronize();
  }

  /// Returns the first step on which the two disagree.
  std::optional<int> run(std::array<int, 2>& verdicts) {
    for (step_ = 0; step_ < steps; ++step_) {
      if (step_ >= alone_until_ && (streams_.size() + 2 < most_streams_ || below(10) == 0)) renew_stream();
      const Queue& on = any_stream();
      if (below(5) < care_) order(on);
      const std::optional<Outcome> outcome = access(on);
      if (!outcome) continue;
      if (outcome->expected != outcome->reported) return step_;
      ++verdicts[outcome->expected];
    }
    return std::nullopt;
  }

 private:
  struct Queue {
    Stream stream;
    std::shared_ptr<Past> past;
  };
  struct Allocation {
    Array array;
    Queue home;
    std::vector<std::shared_ptr<Past>> declared;
  };
  struct Outcome {
    bool expected, reported;
  };

  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  const Queue& any_stream() { return streams_[below(streams_.size())]; }

  void allocate(int memory) {
    const Queue home = any_stream();
    const StreamScope scope(home.stream);
    memory_[memory].emplace(Allocation{empty({rows, columns}, device_, int32), home, {}});
  }

  void renew_stream() {
    if (streams_.size() == most_streams_) {
      const auto old = streams_.begin() + 1 + below(most_streams_ - 1);
      last_events_.push_back(old->stream.record());
      events_.emplace_back(last_events_.back(), *old->past);
      streams_.erase(old);
    }
    streams_.push_back({Stream(device_), std::make_shared<Past>()});
  }

  void order(const Queue& on) {
    const Queue& other = any_stream();
    events_.emplace_back(other.stream.record(), *other.past);
    const auto& [event, past] = below(2) == 0 ? events_.back() : events_[below(events_.size())];
    if (below(5) == 0) {
      event.synchronize();
      host_past_ |= past;
    } else {
      on.stream.wait(event);
      *on.past |= past;
    }
  }

  std::pair<Slice, std::vector<int>> any_slice(int length) {
    const int first = below(length), last = first + below(length - first), step = 1 + below(3);
    std::vector<int> positions;
    const bool reversed = below(4) == 0 && first > 0;
    for (int i = 0; i <= last - first; i += step) positions.push_back(reversed ? last - i : first + i);
    return {reversed ? Slice{last, first - 1, -step} : Slice{first, last + 1, step}, positions};
  }

  // A view of either allocation, and its elements.
  std::pair<std::function<Array(const Array&)>, Elements> any_view() {
    if (below(4) == 0) return {[](const Array& x) { return x; }, Elements().set()};
    const int width = below(2) == 0 ? columns : 3 + below(2);
    const auto down = any_slice(elements / width), across = any_slice(width);
    Elements where;
    for (const int row : down.second) {
      for (const int column : across.second) where.set(row * width + column);
    }
    const auto view = [=](const Array& x) {
      const Array shaped = DeviceBuffer<int>(x).as_array({elements / width, width});
      return shaped[{down.first, across.first}].T();
    };
    return {view, where};
  }

  bool races(const std::vector<Touch>& touches, const Past& past) const {
    for (const auto& [step, earlier] : log_) {
      for (const Touch& touch : touches) {
        const bool clash = touch.memory == earlier.memory && (touch.where & earlier.where).any();
        if (clash && (touch.writes || earlier.writes) && !past[step] && !host_past_[step]) return true;
      }
    }
    return false;
  }

  // `past` is that of the stream, or of the host. An access that is refused has not happened.
  Outcome attempt(Past& past, const std::vector<Touch>& touches, const std::function<void()>& code) {
    const Outcome outcome{races(touches, past), !message_of<RaceError>(code).empty()};
    if (outcome.expected) return outcome;
    for (const Touch& touch : touches) log_.emplace_back(step_, touch);
    past.set(step_);
    return outcome;
  }

  std::optional<Outcome> access(const Queue& on) {
    const int memory = below(allocations), other = 1 - memory;
    const int kind = below(12);
    if (kind == 0) return free(memory);
    const Array x = memory_[memory]->array;
    if (kind == 1) {
      x.declare_use(on.stream);
      memory_[memory]->declared.push_back(on.past);
      return std::nullopt;
    }
    if (kind <= 4) return use_host(on, memory);

    const StreamScope scope(on.stream);
    const auto [view, where] = any_view();
    const Array part = view(x), other_part = view(memory_[other]->array);
    if (kind <= 6) return attempt(*on.past, {{memory, where, true}}, [&] { setitem(part, {ellipsis}, 1); });
    if (kind <= 9) return attempt(*on.past, {{memory, where, false}}, [&] { -part; });
    if (kind == 10) {
      return attempt(*on.past, {{memory, where, true}, {other, where, false}},
                     [&] { setitem(part, {ellipsis}, other_part); });
    }
    const Outcome outcome = attempt(*on.past, {{memory, where, false}}, [&] { to_vector<int>(part); });
    if (!outcome.expected) host_past_ |= *on.past;
    return outcome;
  }

  Outcome use_host(const Queue& on, int memory) {
    const std::size_t first = below(elements),
                      last = first + 1 + below(std::min<std::size_t>(elements - first, 8));
    const Elements where = Elements().set() >> (elements - (last - first)) << first;
    const bool writes = below(2) == 0;
    if (below(3) == 0) {
      return attempt(host_past_, {{host_memory, where, writes}},
                     [&] { writes ? void(host_.write(first, last)) : void(host_.read(first, last)); });
    }
    DeviceBuffer<int> buffer(memory_[memory]->array);
    auto slice = buffer.slice_mut(first, last);
    return attempt(*on.past, {{host_memory, where, writes}, {memory, where, !writes}}, [&] {
      writes ? host_.copy_from_async(slice, on.stream, first) : host_.copy_to_async(slice, on.stream, first);
    });
  }

  Outcome free(int memory) {
    Past past = *memory_[memory]->home.past;
    for (const auto& user : memory_[memory]->declared) past |= *user;
    const bool expected = races({{memory, Elements().set(), true}}, past);
    memory_[memory].reset();
    const bool reported = !message_of<RaceError>(throw_deferred_races).empty();
    std::erase_if(log_, [&](const auto& entry) { return entry.second.memory == memory; });
    allocate(memory);
    return {expected, reported};
  }

  DeviceRef device_;
  std::mt19937 random_;
  int step_ = 0, alone_until_ = 0, care_ = 0;
  std::size_t most_streams_ = 4;
  std::vector<Queue> streams_;
  std::vector<std::pair<Event, Past>> events_;
  std::vector<Event> last_events_;  // Of the streams that have gone.
  std::array<std::optional<Allocation>, allocations> memory_;
  HostBuffer<int> host_{elements};
  Past host_past_;
  std::vector<std::pair<int, Touch>> log_;
};

}  // namespace

TEST_CASE_METHOD(catch2::DeviceFixture,
                 "the race checker agrees with brute force on 10,000 random programs") {
  std::array<int, 2> verdicts{};
  for (unsigned seed = 0; seed < 10'000; ++seed) {
    const std::optional<int> step = Program(gpu(), seed).run(verdicts);
    if (step) FAIL("Program " << seed << " is misjudged at step " << *step);
  }
  // Neither answer is rare, so agreeing means something.
  CHECK(verdicts[false] > 50'000);
  CHECK(verdicts[true] > 50'000);
}
