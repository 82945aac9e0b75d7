// The structs of Arrow's C Data, C Stream and C Device interfaces, under the include guards that their
// specification fixes. So Arrow's abi.h, or nanoarrow.h, may be included as well, in either order.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

#endif

#ifndef ARROW_C_DEVICE_DATA_INTERFACE
#define ARROW_C_DEVICE_DATA_INTERFACE

using ArrowDeviceType = std::int32_t;

#define ARROW_DEVICE_CPU 1
#define ARROW_DEVICE_CUDA 2
#define ARROW_DEVICE_CUDA_HOST 3
#define ARROW_DEVICE_OPENCL 4
#define ARROW_DEVICE_VULKAN 7
#define ARROW_DEVICE_METAL 8
#define ARROW_DEVICE_VPI 9
#define ARROW_DEVICE_ROCM 10
#define ARROW_DEVICE_ROCM_HOST 11
#define ARROW_DEVICE_EXT_DEV 12
#define ARROW_DEVICE_CUDA_MANAGED 13
#define ARROW_DEVICE_ONEAPI 14
#define ARROW_DEVICE_WEBGPU 15
#define ARROW_DEVICE_HEXAGON 16

struct ArrowDeviceArray {
  ArrowArray array;
  std::int64_t device_id;
  ArrowDeviceType device_type;
  void* sync_event;
  std::int64_t reserved[3];
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema* out);
  int (*get_next)(ArrowArrayStream*, ArrowArray* out);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

#endif

#ifndef ARROW_C_DEVICE_STREAM_INTERFACE
#define ARROW_C_DEVICE_STREAM_INTERFACE

struct ArrowDeviceArrayStream {
  ArrowDeviceType device_type;
  int (*get_schema)(ArrowDeviceArrayStream*, ArrowSchema* out);
  int (*get_next)(ArrowDeviceArrayStream*, ArrowDeviceArray* out);
  const char* (*get_last_error)(ArrowDeviceArrayStream*);
  void (*release)(ArrowDeviceArrayStream*);
  void* private_data;
};

#endif
}

static_assert(sizeof(ArrowSchema) == 72 && alignof(ArrowSchema) == 8 && offsetof(ArrowSchema, format) == 0 &&
              offsetof(ArrowSchema, name) == 8 && offsetof(ArrowSchema, metadata) == 16 &&
              offsetof(ArrowSchema, flags) == 24 && offsetof(ArrowSchema, n_children) == 32 &&
              offsetof(ArrowSchema, children) == 40 && offsetof(ArrowSchema, dictionary) == 48 &&
              offsetof(ArrowSchema, release) == 56 && offsetof(ArrowSchema, private_data) == 64);
static_assert(sizeof(ArrowArray) == 80 && alignof(ArrowArray) == 8 && offsetof(ArrowArray, length) == 0 &&
              offsetof(ArrowArray, null_count) == 8 && offsetof(ArrowArray, offset) == 16 &&
              offsetof(ArrowArray, n_buffers) == 24 && offsetof(ArrowArray, n_children) == 32 &&
              offsetof(ArrowArray, buffers) == 40 && offsetof(ArrowArray, children) == 48 &&
              offsetof(ArrowArray, dictionary) == 56 && offsetof(ArrowArray, release) == 64 &&
              offsetof(ArrowArray, private_data) == 72);
static_assert(sizeof(ArrowDeviceArray) == 128 && alignof(ArrowDeviceArray) == 8 &&
              offsetof(ArrowDeviceArray, array) == 0 && offsetof(ArrowDeviceArray, device_id) == 80 &&
              offsetof(ArrowDeviceArray, device_type) == 88 && offsetof(ArrowDeviceArray, sync_event) == 96 &&
              offsetof(ArrowDeviceArray, reserved) == 104);
static_assert(sizeof(ArrowArrayStream) == 40 && alignof(ArrowArrayStream) == 8 &&
              offsetof(ArrowArrayStream, get_schema) == 0 && offsetof(ArrowArrayStream, get_next) == 8 &&
              offsetof(ArrowArrayStream, get_last_error) == 16 && offsetof(ArrowArrayStream, release) == 24 &&
              offsetof(ArrowArrayStream, private_data) == 32);
static_assert(sizeof(ArrowDeviceArrayStream) == 48 && alignof(ArrowDeviceArrayStream) == 8 &&
              offsetof(ArrowDeviceArrayStream, device_type) == 0 &&
              offsetof(ArrowDeviceArrayStream, get_schema) == 8 &&
              offsetof(ArrowDeviceArrayStream, get_next) == 16 &&
              offsetof(ArrowDeviceArrayStream, get_last_error) == 24 &&
              offsetof(ArrowDeviceArrayStream, release) == 32 &&
              offsetof(ArrowDeviceArrayStream, private_data) == 40);
