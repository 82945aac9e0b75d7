// A program may make one call from a .cpp file and from a .cu file. The two must not share a symbol, so
// what differs between them is in an inline namespace of this name.
#pragma once

#ifdef __CUDACC__
#define XPSIM_DETAIL_COMPILER with_cuda
#else
#define XPSIM_DETAIL_COMPILER without_cuda
#endif
