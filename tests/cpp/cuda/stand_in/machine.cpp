#include "machine.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <set>

namespace stand_in {
namespace {

constexpr std::size_t guard_bytes = 1 << 16;

struct Allocation {
  int gpu;
  std::size_t bytes, mapped_bytes;
  char* mapping;
};

struct Machine {
  std::recursive_mutex mutex;
  Controls controls;
  std::uintptr_t next_handle = 0x1000;
  std::map<std::uintptr_t, std::shared_ptr<Object>> objects;
  std::map<const char*, Allocation> allocations;
  std::set<char*> guards;  // Of the memory that is mapped.
  std::map<int, std::size_t> used_bytes;
  std::vector<std::shared_ptr<Queue>> queues;
  std::map<std::pair<int, void*>, std::shared_ptr<Queue>> default_queues;
};

Machine& machine() {
  static Machine& instance = *new Machine;
  return instance;
}

}  // namespace

Controls& controls() { return machine().controls; }

void reset() {
  Machine& m = machine();
  for (const auto& [address, allocation] : m.allocations) munmap(allocation.mapping, allocation.mapped_bytes);
  m.controls = {};
  m.objects.clear();
  m.allocations.clear();
  m.guards.clear();
  m.used_bytes.clear();
  m.queues.clear();
  m.default_queues.clear();
  context_stack().clear();
}

std::vector<std::string> living_objects() {
  std::vector<std::string> kinds(machine().allocations.size(), "allocation");
  for (const auto& [handle, object] : machine().objects) kinds.emplace_back(object->kind);
  kinds.insert(kinds.end(), context_stack().size(), "pushed context");
  return kinds;
}

int run_call(const char* name, const std::function<int()>& body) {
  const std::lock_guard lock(machine().mutex);
  if (controls().logs_calls) controls().calls.emplace_back(name);
  const int injected = controls().failure ? controls().failure(name) : 0;
  // A wait reports a failure only once the work has ended.
  if (injected != 0 && !std::string_view(name).ends_with("Synchronize")) return injected;
  try {
    const int status = body();
    return injected != 0 ? injected : status;
  } catch (const Violation& violation) {
    controls().violations.push_back(std::string(name) + " broke the rule that " + violation.rule);
    std::fprintf(stderr, "stand-in: %s\n", controls().violations.back().c_str());
    return 999;
  }
}

std::vector<int>& context_stack() {
  thread_local auto& stack = *new std::vector<int>;  // Arrays may be freed after the thread's destructors.
  return stack;
}

int current_gpu() {
  require(!context_stack().empty(), "a context is current");
  return context_stack().back();
}

std::uintptr_t keep(std::shared_ptr<Object> object, const char* kind, bool in_context) {
  object->kind = kind;
  object->gpu = in_context ? current_gpu() : -1;
  return machine().objects.emplace(++machine().next_handle, std::move(object)).first->first;
}

Object& find_object(std::uintptr_t handle) {
  const auto found = machine().objects.find(handle);
  require(found != machine().objects.end(), "a handle is alive");
  require(found->second->gpu < 0 || found->second->gpu == current_gpu(),
          "a handle is used in its own context");
  return *found->second;
}

void destroy(std::uintptr_t handle) {
  find_object(handle);
  machine().objects.erase(handle);
}

void Queue::run_until(std::size_t step) {
  while (done < step) {
    const std::function<void()> work = std::move(steps.front());
    steps.pop_front();
    ++done;
    work();
  }
}

std::shared_ptr<Queue> new_queue() {
  return machine().queues.emplace_back(std::make_shared<Queue>(Queue{current_gpu()}));
}

std::shared_ptr<Queue> queue_of(void* stream) {
  if (number_of(stream) > 2) return find<Stream>(stream).queue;
  std::shared_ptr<Queue>& queue =
      machine().default_queues[{current_gpu(), number_of(stream) == 2 ? stream : nullptr}];
  if (queue == nullptr) queue = new_queue();
  return queue;
}

void enqueue(void* stream, std::function<void()> work) { queue_of(stream)->steps.push_back(std::move(work)); }

void run_all_queues() {
  for (const auto& queue : machine().queues) {
    if (queue->gpu == current_gpu()) queue->run_until(queue->end());
  }
}

void* allocate(std::size_t bytes, void* stream) {
  const std::shared_ptr<Queue> queue = queue_of(stream);
  std::size_t& used = machine().used_bytes[queue->gpu];
  if (bytes > controls().memory_bytes - used) return nullptr;
  used += bytes;
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t usable = (bytes + page - 1) / page * page;
  auto* mapping = static_cast<char*>(
      mmap(nullptr, usable + guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  require(mapping != MAP_FAILED, "the host can map the memory");
  char* address = mapping + usable - (bytes + 15) / 16 * 16;
  machine().allocations[address] = {queue->gpu, bytes, usable + guard_bytes, mapping};
  queue->steps.emplace_back([=] {
    mprotect(mapping, usable, PROT_READ | PROT_WRITE);
    machine().guards.insert(mapping + usable);
    if (bytes < (1U << 24U)) std::memset(address, 0xFF, bytes);  // NaN, or -1.
  });
  return address;
}

void release(void* address, void* stream) {
  const auto found = machine().allocations.find(static_cast<char*>(address));
  require(found != machine().allocations.end(), "only a living allocation is freed");
  enqueue(stream, [allocation = found->second] {
    munmap(allocation.mapping, allocation.mapped_bytes);
    machine().guards.erase(allocation.mapping + allocation.mapped_bytes - guard_bytes);
    machine().used_bytes[allocation.gpu] -= allocation.bytes;
  });
  machine().allocations.erase(found);
}

void set_guards_readable(bool readable) {
  for (char* guard : machine().guards) mprotect(guard, guard_bytes, readable ? PROT_READ : PROT_NONE);
}

int owner_of(const void* address, std::size_t bytes) {
  const auto* first = static_cast<const char*>(address);
  auto found = machine().allocations.upper_bound(first);
  if (found == machine().allocations.begin()) return -1;
  --found;
  return first + bytes <= found->first + found->second.bytes ? found->second.gpu : -1;
}

void require_device_memory(const void* address, std::size_t bytes, std::size_t alignment) {
  require(owner_of(address, bytes) == current_gpu(), "a device range lies in one allocation of this GPU");
  require(number_of(address) % alignment == 0, "a device pointer is aligned for its type");
}

}  // namespace stand_in
