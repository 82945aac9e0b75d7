// The fortified _longjmp refuses to change stacks.
#undef _FORTIFY_SOURCE

#include "execution.hpp"

#include <dlfcn.h>
#include <setjmp.h>
#include <spawn.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "machine.hpp"

namespace stand_in {
namespace {

std::map<std::string, const HostKernel*> built;
std::string noted_folder;

void load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  require(library != nullptr, "a kernel loads on the host");
  for (auto* kernel = static_cast<const HostKernel*>(dlsym(library, "kernels")); kernel->instance != nullptr;
       ++kernel) {
    built[kernel->instance] = kernel;
  }
}

void build(const std::string& folder, std::set<std::string> instances) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".so") load(entry.path());
  }
  std::erase_if(instances, [](const std::string& instance) { return built.contains(instance); });
  if (instances.empty()) return;

  const std::string stem = folder + "/" + std::to_string(getpid()) + "-" + std::to_string(built.size());
  const std::string source = stem + ".cpp", draft = stem + ".draft";
  {
    std::ofstream file(source);
    file << "#include \"prelude.hpp\"\n#include \"program.cu\"\n"
         << "extern \"C\" [[gnu::visibility(\"default\")]] const stand_in::HostKernel kernels[] = {\n";
    for (const std::string& instance : instances)
      file << "stand_in::host_kernel<&" << instance << ">(\"" << instance << "\"),\n";
    file << "{}};\n";
  }
  const char* command[] = {HOST_COMPILER,  "-std=c++20",   "-O0", "-ffp-contract=off", "-fvisibility=hidden",
                           "-fPIC",        "-shared",      "-I",  STAND_IN_SOURCE_DIR, "-I",
                           folder.c_str(), source.c_str(), "-o",  draft.c_str(),       nullptr};
  pid_t child = 0;
  int status = 1;
  if (posix_spawn(&child, command[0], nullptr, nullptr, const_cast<char**>(command), environ) == 0)
    waitpid(child, &status, 0);
  require(status == 0, "a kernel compiles for the host");
  std::filesystem::rename(draft, stem + ".so");
  load(stem + ".so");
}

struct Fiber {
  jmp_buf resume;
  bool finished = true;
  alignas(16) char stack[1 << 16];
};

jmp_buf scheduler;
Block block;
const HostKernel* running_kernel;
const void* running_arguments;
std::vector<Fiber*> fibers;

// makecontext starts a fiber; after that these jumps switch it with no system call.
void yield() {
  if (_setjmp(fibers[block.thread.x]->resume) == 0) _longjmp(scheduler, 1);
}

void switch_to(unsigned thread) {
  block.thread.x = thread;
  if (_setjmp(scheduler) == 0) _longjmp(fibers[thread]->resume, 1);
}

void serve() {
  while (true) {
    yield();
    running_kernel->run_thread(block, running_arguments);
    fibers[block.thread.x]->finished = true;
  }
}

void add_fiber() {
  block.thread.x = static_cast<unsigned>(fibers.size());
  Fiber& fiber = *fibers.emplace_back(new Fiber);
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {fiber.stack, 0, sizeof fiber.stack};
  context.uc_link = nullptr;
  makecontext(&context, serve, 0);
  if (_setjmp(scheduler) == 0) setcontext(&context);
}

}  // namespace

const HostKernel& host_kernel_for(const std::string& folder, const std::string& instance) {
  if (!built.contains(instance)) build(folder, {instance});
  return *built.at(instance);
}

void note_instance(const std::string& folder, const std::string& instance) {
  noted_folder = folder;
  controls().instances.push_back(instance);
}

void build_noted_instances() {
  build(noted_folder, {controls().instances.begin(), controls().instances.end()});
}

void run_grid(const HostKernel& kernel, unsigned blocks, unsigned threads, const void* arguments) {
  static bool backwards = false;
  while (fibers.size() < threads) add_fiber();
  running_kernel = &kernel;
  running_arguments = arguments;
  block = {.grid = {blocks}, .barrier = yield};
  const bool blocks_backwards = backwards;
  for (unsigned i = 0; i < blocks; ++i) {
    block.index.x = blocks_backwards ? blocks - 1 - i : i;
    backwards = !backwards;
    for (unsigned finished = 0; finished < threads;) {
      for (unsigned j = 0; j < threads; ++j) {
        const unsigned thread = backwards ? threads - 1 - j : j;
        fibers[thread]->finished = false;
        switch_to(thread);
        finished += fibers[thread]->finished ? 1 : 0;
      }
      if (finished % threads != 0) fibers.clear();  // Some are stuck in the kernel.
      require(finished % threads == 0, "every thread of a block reaches each barrier");
    }
  }
}

}  // namespace stand_in
