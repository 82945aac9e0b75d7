#include <cerrno>
#include <deque>
#include <thread>

#include <xpsim/catch2/compat.hpp>
#include <xpsim/detectors.hpp>
#include <xpsim/importers.hpp>
#include <xpsim/xpsim.hpp>

#include "interchange/every_path.hpp"

using namespace xpsim;
using arrow::Data;
using arrow::Owned;
using arrow::Reader;
using catch2::ContainsSubstring;

namespace {

int releases = 0;

template <class Struct>
void count_release(Struct* self) {
  ++releases;
  self->release = nullptr;
}

/// The strings "a" and "bc".
struct Strings {
  std::int32_t offsets[3]{0, 1, 3};
  const void* buffers[3]{nullptr, offsets, "abc"};
  ArrowSchema schema{.format = "u", .release = count_release};
  ArrowDeviceArray placed{
      {.length = 2, .n_buffers = 3, .buffers = buffers, .release = count_release}, -1, ARROW_DEVICE_CPU};
  ArrowArray& array = placed.array;

  Data import() { return {Owned(&schema), Owned(&placed), device_with_tag}; }
};

/// The numbers 1 and 2.
struct Pair {
  std::int32_t values[2]{1, 2};
  std::int64_t shape[2]{2, 1};
  std::int64_t strides[2]{1, 1};
  dlpack::Versioned managed{1,       0,
                            nullptr, [](DLManagedTensorVersioned*) { ++releases; },
                            0,       {values, 1, 0, 2, 0, 32, 1, shape, strides, 0}};
  dlpack::Layout& layout = managed.layout;

  Array import() { return from_dlpack(dlpack::Tensor(&managed), device_with_tag); }
};

template <class Producer>
struct Spoilt {
  const char* message;
  void (*spoil)(Producer&);
};

void* const unreadable = reinterpret_cast<void*>(8);

}  // namespace

TEST_CASE("a malformed or unknown tensor is refused, and deleted once") {
  const Spoilt<Pair> cases[] = {
      {"version 2.0",
       [](Pair& p) { p.managed.major = 2, p.layout.shape = static_cast<std::int64_t*>(unreadable); }},
      {"device type 99", [](Pair& p) { p.layout.device_type = 99, p.layout.data = unreadable; }},
      {"id -1", [](Pair& p) { p.layout.device_type = 9, p.layout.device_id = -1; }},
      {"device1",
       [](Pair& p) { p.layout.device_type = 9, p.layout.device_id = device("device1")->info().tag.id; }},
      {"lanes=2", [](Pair& p) { p.layout.dtype_lanes = 2; }},
      {"ndim=-1", [](Pair& p) { p.layout.ndim = -1; }},
      {"ndim=65", [](Pair& p) { p.layout.ndim = 65; }},
      {"null shape", [](Pair& p) { p.layout.shape = nullptr; }},
      {"null address", [](Pair& p) { p.layout.data = nullptr, p.layout.byte_offset = 8; }},
      {"negative length", [](Pair& p) { p.shape[1] = -1; }},
      {"size overflows", [](Pair& p) { p.shape[1] = INT64_MAX / 4; }},
      {"overflow the address", [](Pair& p) { p.strides[0] = INT64_MIN; }},
      {"byte_offset", [](Pair& p) { p.layout.byte_offset = UINT64_MAX; }},
  };
  for (const auto& [message, spoil] : cases) {
    Pair producer;
    spoil(producer);
    releases = 0;
    CHECK_THROWS_WITH(producer.import(), ContainsSubstring(message));
    CHECK(releases == 1);
  }
  CHECK(to_vector<std::int32_t>(Pair().import()) == std::vector{1, 2});
}

TEST_CASE("a malformed or unknown Arrow array is refused, and released once with its schema") {
  const Spoilt<Strings> cases[] = {
      {"negative length", [](Strings& s) { s.array.length = -1; }},
      {"negative offset", [](Strings& s) { s.array.offset = -1; }},
      {"overflow", [](Strings& s) { s.array.offset = INT64_MAX; }},
      {"overflow", [](Strings& s) { s.array.length = INT64_MAX / 2; }},
      {"null_count=3", [](Strings& s) { s.array.null_count = 3; }},
      {"no validity buffer", [](Strings& s) { s.array.null_count = 1; }},
      {"2 buffers, not 3", [](Strings& s) { s.array.n_buffers = 2; }},
      {"null list of buffers", [](Strings& s) { s.array.buffers = nullptr; }},
      {"null buffer", [](Strings& s) { s.buffers[2] = nullptr; }},
      {"1 children, not 0", [](Strings& s) { s.array.n_children = 1; }},
      {"0 children, not 1", [](Strings& s) { s.schema.format = "+l"; }},
      {"dictionary", [](Strings& s) { s.array.dictionary = &s.array; }},
      {"from 0 to -1", [](Strings& s) { s.offsets[2] = -1; }},
      {"null format", [](Strings& s) { s.schema.format = nullptr; }},
      {"\"w:\\xff\" is not", [](Strings& s) { s.schema.format = "w:\xff"; }},
      {"is not an Arrow format", [](Strings& s) { s.schema.format = "d:9,2,100"; }},
      {"metadata", [](Strings& s) { s.schema.metadata = "\xff\xff\xff\xff"; }},
      {"device type 99", [](Strings& s) { s.placed.device_type = 99, s.buffers[1] = unreadable; }},
      {"null sync_event", [](Strings& s) { s.placed.sync_event = unreadable; }},
  };
  for (const auto& [message, spoil] : cases) {
    Strings producer;
    spoil(producer);
    releases = 0;
    CHECK_THROWS_WITH(producer.import(), ContainsSubstring(message));
    CHECK(releases == 2);
  }
  Strings falling;
  falling.offsets[1] = 9;
  CHECK_THROWS_WITH(falling.import().to_device(device("device1")), ContainsSubstring("from 9 to 3"));
}

TEST_CASE("a schema may have 64 levels below it, and no more, and no cycle") {
  const auto import = [](std::size_t depth, bool cyclic) {
    std::deque<ArrowSchema> schemas{{.format = "n", .release = count_release}};
    std::deque<ArrowArray> arrays{{.release = count_release}};
    std::deque<ArrowSchema*> schema_lists;
    std::deque<ArrowArray*> array_lists;
    const void* validity = nullptr;
    while (schemas.size() <= depth) {
      schemas.push_back({.format = "+s",
                         .n_children = 1,
                         .children = &schema_lists.emplace_back(&schemas.back()),
                         .release = count_release});
      arrays.push_back(
          {0, 0, 0, 1, 1, &validity, &array_lists.emplace_back(&arrays.back()), nullptr, count_release});
    }
    if (cyclic) schema_lists[0] = &schemas[2];
    return Data(Owned(&schemas.back()), Owned(&arrays.back()), device_with_tag).length();
  };
  CHECK(import(64, false) == 0);
  CHECK_THROWS_WITH(import(65, false), ContainsSubstring("deeper than 64"));
  CHECK_THROWS_WITH(import(5, true), ContainsSubstring("nested in itself"));
}

TEST_CASE("an owner releases once, on any thread, and a move leaves its source released") {
  STATIC_REQUIRE(!std::is_copy_constructible_v<Owned<ArrowArray>>);
  STATIC_REQUIRE(!std::is_copy_constructible_v<dlpack::Tensor>);
  releases = 0;
  Strings strings;
  strings.placed.device_type = 99;
  Owned first(&strings.placed);
  Owned<ArrowDeviceArray> second = std::move(first);
  // NOLINTNEXTLINE(bugprone-use-after-move): the state after a move is what is tested
  CHECK((strings.array.release == nullptr && !first && second->device_type == 99 && releases == 0));
  Pair pair;
  dlpack::Tensor tensor(&pair.managed);
  std::thread([&, moved = std::move(tensor)]() mutable {
    for (int time = 0; time < 2; ++time) second.release(), moved.release();
  }).join();
  // NOLINTNEXTLINE(bugprone-use-after-move)
  CHECK((!tensor && !second && releases == 2));
}

TEST_CASE("a child that is moved out of an export outlives its parent") {
  const DeviceRef cpu = device("cpu");
  const std::size_t before = cpu->live_bytes();
  Owned<ArrowArray> child(Data(ones({2, 3}, cpu, int32)).export_array()->children[0]);
  CHECK(static_cast<const std::int32_t*>(child->buffers[1])[5] == 1);
  CHECK(cpu->live_bytes() == before + 24);
  child.release();
  CHECK(cpu->live_bytes() == before);
}

TEST_CASE("a long chain of imports is freed without recursion") {
  Array (*const steps[])(const Array&) = {
      [](const Array& x) { return from_dlpack(to_dlpack(x), device_with_tag); },
      [](const Array& x) { return arrow::asarray(Data(x)); }};
  for (const auto step : steps) {
    Pair pair;
    releases = 0;
    {
      Array x = pair.import();
      for (int link = 0; link < 100'000; ++link) x = step(x);
    }
    CHECK(releases == 1);
  }
}

TEST_CASE("a stream of an unknown device type is released with no other call") {
  static int calls = 0;
  ArrowDeviceArrayStream stream{99, [](auto*, auto*) { return ++calls; },
                                [](auto*, auto*) { return ++calls; }, nullptr, count_release};
  releases = 0;
  CHECK_THROWS_WITH(Reader(Owned(&stream), device_with_tag), ContainsSubstring("device type 99"));
  CHECK((calls == 0 && releases == 1));
}

TEST_CASE("an exception in a stream's callback becomes an errno and a text, and stays") {
  const DeviceRef gpu = device("device1");
  const Data chunk(ones({3}, device("cpu")));
  Reader reader({chunk, chunk});
  reader.send_to(gpu);
  auto stream = reader.export_device_stream();
  const Failure failure(gpu, {.allocation = 1});
  Owned<ArrowDeviceArray> out;
  for (int time = 0; time < 2; ++time) CHECK(stream->get_next(stream.get(), out.get()) == ENOMEM);
  CHECK_THAT(stream->get_last_error(stream.get()), ContainsSubstring("device1"));
  CHECK(!out);
  CHECK_THROWS_AS(Reader({chunk, Data(ones({3}, device("cpu"), int8))}), ValueError);
}

TEST_CASE("sync_event points to an event that outlives the data and the stream") {
  const DeviceRef gpu = device("cuda_like");
  Owned<ArrowDeviceArray> array;
  {
    const StreamScope on_side{Stream(gpu)};
    array = Data(full({1}, 7, gpu, int32)).export_device_array();
  }
  const void* address = array->array.buffers[1];
  std::int32_t value = 0;
  const Copy read{Copy::Direction::to_host, &value, address, sizeof value};
  CHECK_THROWS_AS(gpu->copy(read, nullptr), RaceError);
  CHECK_THROWS_AS(gpu->wait(nullptr, array->sync_event), ValueError);
  gpu->wait(nullptr, *static_cast<EventHandle*>(array->sync_event));
  gpu->copy(read, nullptr);
  CHECK(value == 7);
  CHECK(device_fault_of([&] { value = *static_cast<const volatile std::int32_t*>(address); }));
}

TEST_CASE("pinned memory is readable once its GPU's event is done") {
  const DeviceRef gpu = device("cuda_like");
  const Stream side(gpu);
  const Array x = (StreamScope(side), ones({1}, gpu));
  const Event event = side.record();
  EventHandle handle = event.handle();
  Strings pinned;
  pinned.placed.device_type = ARROW_DEVICE_CUDA_HOST;
  pinned.placed.device_id = gpu->info().tag.id;
  pinned.placed.sync_event = &handle;
  CHECK(pinned.import().device() == device("cpu"));
  CHECK_NOTHROW(to_vector<float>(astype(x, float32)));
}

TEST_CASE("a failed allocation in a transfer leaks nothing") {
  const DeviceRef gpu = device("device1");
  CHECK(fail_each_allocation(gpu, [&] { Strings().import().to_device(gpu); }).empty());
}

TEST_CASE("10,000 cycles of every export and import leave no live byte") {
  const DeviceRef cpu = device("cpu");
  const DeviceRef gpus[] = {device("device1"), device("cuda_like")};
  const auto live = [&] { return cpu->live_bytes() + gpus[0]->live_bytes() + gpus[1]->live_bytes(); };
  const std::size_t before = live();
  releases = 0;
  for (int cycle = 0; cycle < 10'000; ++cycle)
    take_every_path(ones({2, 3}, gpus[cycle % 2], float32), Strings().import(), device_with_tag);
  CHECK(live() == before);
  CHECK(releases == 20'000);
}

TEST_CASE("the tester passes a sound importer, and tells one that reads a device on the host") {
  const auto importer = [](bool checks_device) {
    return [=](const importers::DLPackOffer& offer) -> importers::Values {
      const dlpack::Tensor tensor = offer.tensor();
      const dlpack::Layout& layout = tensor.layout();
      if (layout.data == nullptr || (checks_device && layout.device_type != 1)) throw BufferError("refused");
      static_cast<void>(*static_cast<const volatile char*>(layout.data));
      return std::nullopt;
    };
  };
  CHECK(importers::check_dlpack(importer(true)).passed());
  const importers::Report report = importers::check_dlpack(importer(false));
  CHECK(report.findings.size() == 3);
  CHECK_THAT(to_string(report), ContainsSubstring("read_device_memory (unknown device)"));

  // The devices' memory is out of the host's reach again.
  for (const char* name : {"device2", "cuda_like"}) {
    const Array x = empty({2048}, device(name), uint8);
    CHECK(device_fault_of([&] { static_cast<void>(*static_cast<const volatile char*>(x.address())); }));
  }
}
