// The driver. cuda.h's macros give each function the versioned name that a program would link to.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <cstdio>
#include <cstring>
#include <map>
#include <sstream>

#include "execution.hpp"
#include "machine.hpp"

using namespace stand_in;

#define CALL(...) STAND_IN_CALL(CUresult, __VA_ARGS__)

namespace {

struct Event : Object {
  std::shared_ptr<Queue> queue;
  std::size_t step = 0;

  // One that was never recorded stands for no work.
  void finish() const {
    if (queue != nullptr) queue->run_until(step);
  }
};

struct Module : Object {
  const HostKernel* kernel = nullptr;
};

std::multimap<CUdevice, std::uintptr_t> retained_contexts;
constexpr std::uintptr_t first_context = 0x100;
constexpr CUdevice first_device = 40;  // A CUdevice is a handle, and need not be the ordinal.

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

void copy(void* to, bool to_device, const void* from, bool from_device, std::size_t bytes, CUstream stream) {
  for (const auto& [address, on_device] :
       {std::pair<const void*, bool>{to, to_device}, {from, from_device}}) {
    if (on_device) require_device_memory(address, bytes);
    require(on_device || owner_of(address, 1) < 0, "a host pointer is no device pointer");
  }
  enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

}  // namespace

CUresult cuInit(unsigned flags) {
  CALL(require(flags == 0, "flags are 0"); if (controls().gpus == 0) return CUDA_ERROR_NO_DEVICE;);
}

CUresult cuDriverGetVersion(int* version) { CALL(*version = controls().driver_version;); }

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_NO_DEVICE         ? "CUDA_ERROR_NO_DEVICE"
          : error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                                : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int* count) { CALL(*count = controls().gpus;); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  CALL(require(ordinal >= 0 && ordinal < controls().gpus, "the ordinal is in range");
       *device = first_device + ordinal;);
}

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  CALL(std::snprintf(name, static_cast<std::size_t>(length), "Stand-in GPU"););
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { CALL(*bytes = controls().memory_bytes;); }

// With one multiprocessor, the grid is small enough that kernels go round their loops.
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  CALL({
    const std::map<int, int> known{{CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1},
                                   {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, controls().capability / 10},
                                   {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, controls().capability % 10},
                                   {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1}};
    *value = known.at(attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  CALL({
    retained_contexts.emplace_hint(retained_contexts.lower_bound(device), device,
                                   keep(std::make_shared<Object>(), "context", false));
    *context = reinterpret_cast<CUcontext>(first_context + static_cast<unsigned>(device));
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  CALL({
    require(retained_contexts.contains(device), "a context is retained before it is released");
    destroy(retained_contexts.extract(retained_contexts.lower_bound(device)).mapped());
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  CALL({
    const auto device = static_cast<CUdevice>(number_of(context) - first_context);
    require(retained_contexts.contains(device), "a context is retained while it is used");
    context_stack().push_back(device - first_device);
  });
}

CUresult cuCtxPopCurrent(CUcontext*) { CALL(current_gpu(); context_stack().pop_back();); }
CUresult cuCtxSynchronize() { CALL(run_all_queues();); }

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  CALL({
    CUmemPoolProps plain{};
    plain.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    plain.location = {CU_MEM_LOCATION_TYPE_DEVICE, current_gpu()};
    require(std::memcmp(properties, &plain, sizeof plain) == 0, "a pool is plain memory of this GPU");
    create<Object>(pool, "pool");
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute, void*) { CALL(find<Object>(pool);); }
CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t) { CALL(find<Object>(pool);); }
CUresult cuMemPoolDestroy(CUmemoryPool pool) { CALL(destroy(number_of(pool));); }

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool, CUstream stream) {
  CALL({
    find<Object>(pool);
    require(bytes > 0, "an allocation is not empty");
    *address = number_of(allocate(bytes, stream));
    if (*address == 0) return CUDA_ERROR_OUT_OF_MEMORY;
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) { CALL(release(pointer(address), stream);); }

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  CALL(copy(pointer(to), true, from, false, bytes, stream););
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  CALL(copy(to, false, pointer(from), true, bytes, stream););
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  CALL(copy(pointer(to), true, pointer(from), true, bytes, stream););
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t bytes, CUstream stream) {
  CALL({
    require_device_memory(pointer(address), bytes);
    enqueue(stream, [=] { std::memset(pointer(address), value, bytes); });
  });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  CALL({
    const int gpu = owner_of(pointer(address), 1);
    if (gpu < 0) return CUDA_ERROR_INVALID_VALUE;
    *static_cast<int*>(value) =
        attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL ? gpu : int{CU_MEMORYTYPE_DEVICE};
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  CALL({
    require(flags == CU_STREAM_NON_BLOCKING, "a stream has no order to the default one");
    create<Stream>(stream, "stream").queue = new_queue();
  });
}

CUresult cuStreamDestroy(CUstream stream) { CALL(find<Stream>(stream); destroy(number_of(stream));); }
CUresult cuStreamSynchronize(CUstream stream) { CALL(queue_of(stream)->run_until(queue_of(stream)->end());); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  CALL(enqueue(stream, [point = find<Event>(event)] { point.finish(); }););
}

CUresult cuEventCreate(CUevent* event, unsigned) { CALL(create<Event>(event, "event");); }
CUresult cuEventDestroy(CUevent event) { CALL(find<Event>(event); destroy(number_of(event));); }
CUresult cuEventSynchronize(CUevent event) { CALL(find<Event>(event).finish();); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  CALL({
    find<Event>(event).queue = queue_of(stream);
    find<Event>(event).step = queue_of(stream)->end();
  });
}

// An image, as nvrtc.cpp makes it, is the source's folder and the instance.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  CALL({
    std::istringstream lines(static_cast<const char*>(image));
    std::string folder, instance;
    if (!std::getline(lines, folder) || !std::getline(lines, instance)) return CUDA_ERROR_INVALID_IMAGE;
    note_instance(folder, instance);
    const HostKernel* kernel = controls().runs_kernels ? &host_kernel_for(folder, instance) : nullptr;
    create<Module>(module, "module").kernel = kernel;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* symbol) {
  CALL({
    const HostKernel* kernel = find<Module>(module).kernel;
    if (kernel != nullptr && symbol != "lowered " + std::string(kernel->instance))
      return CUDA_ERROR_NOT_FOUND;
    *function = reinterpret_cast<CUfunction>(module);
  });
}

CUresult cuModuleUnload(CUmodule module) { CALL(find<Module>(module); destroy(number_of(module));); }

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z,
                        unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  CALL({
    require(blocks >= 1 && blocks <= 0x7FFFFFFF && threads >= 1 && threads <= 1024,
            "a launch is within the limits");
    require(grid_y * grid_z * block_y * block_z == 1 && shared_bytes == 0 && extra == nullptr,
            "a launch is plain");
    const HostKernel* kernel = find<Module>(function).kernel;
    if (kernel == nullptr) return 0;
    require(kernel->argument_bytes <= 4096, "a kernel's arguments fit in 4 KiB");
    const auto* first = static_cast<const char*>(parameters[0]);
    enqueue(stream, [=, arguments = std::vector<char>(first, first + kernel->argument_bytes)] {
      run_grid(*kernel, blocks, threads, arguments.data());
    });
  });
}
