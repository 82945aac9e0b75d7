is_cuda_toolkit() {
  local file
  for file in bin/nvcc include/{cuda,nvrtc,cublas_v2,cusolverDn,cufftXt}.h; do
    [[ -f $1/$file ]] || return 1
  done
  grep -q '^#define CUDA_VERSION 13' "$1/include/cuda.h"
}

# Sets cuda_toolkit and cuda_libraries to those of a CUDA 13 toolkit, installing NVIDIA's pip packages if
# the machine has none, and points build/dev at them.
set_up_cuda_toolkit() {
  local nvcc packages=$PWD/build/cuda-toolkit
  nvcc=$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)
  for cuda_toolkit in "${CUDA_HOME:-${nvcc%/bin/nvcc}}" "$packages/nvidia/cu13"; do
    is_cuda_toolkit "$cuda_toolkit" && break
  done
  if ! is_cuda_toolkit "$cuda_toolkit"; then
    say "No CUDA 13 toolkit was found. Installing NVIDIA's pip packages into $packages"
    python -m pip install --quiet --no-compile --upgrade --target "$packages" \
      'cuda-toolkit[cccl,crt,cublas,cudart,cufft,cusolver,nvcc,nvrtc,nvvm]==13.0.*' ||
      fail "this needs CUDA 13's nvcc, NVRTC, cuBLAS, cuSOLVER and cuFFT, but no GPU. Name a toolkit in CUDA_HOME."
  fi
  cuda_libraries=$cuda_toolkit/lib64
  [[ -d $cuda_libraries ]] || cuda_libraries=$cuda_toolkit/lib
  configure dev
  grep -qxF "XPSIM_CUDA_TOOLKIT:PATH=$cuda_toolkit" build/dev/CMakeCache.txt ||
    cmake build/dev -DXPSIM_CUDA_TOOLKIT="$cuda_toolkit" >/dev/null
}
