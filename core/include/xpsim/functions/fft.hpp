// The fft extension. A result keeps its input's precision. `n` and `s` are the lengths of the signal,
// to which the input is cut or padded with zeros. norm is "backward", "ortho" or "forward".
#pragma once

#include <optional>
#include <string_view>

#include <xpsim/array.hpp>

namespace xpsim::fft {

// clang-format off
#define XPSIM_FFT_1D(name) \
  Array name(const Array& x, std::optional<std::int64_t> n = {}, std::int64_t axis = -1, \
             std::string_view norm = "backward")
#define XPSIM_FFT_ND(name) \
  Array name(const Array& x, const std::optional<Dims>& s = {}, const Axes& axes = all_axes, \
             std::string_view norm = "backward")
// clang-format on

XPSIM_FFT_1D(fft);    ///< Complex to complex.
XPSIM_FFT_1D(ifft);   ///< Its inverse.
XPSIM_FFT_1D(rfft);   ///< Real to the first n / 2 + 1 complex terms.
XPSIM_FFT_1D(irfft);  ///< Its inverse.
XPSIM_FFT_1D(hfft);   ///< Half of a Hermitian signal to its real spectrum.
XPSIM_FFT_1D(ihfft);  ///< Its inverse.

/// The same over several axes. The real ones halve the last axis listed.
XPSIM_FFT_ND(fftn);
XPSIM_FFT_ND(ifftn);
XPSIM_FFT_ND(rfftn);
XPSIM_FFT_ND(irfftn);

#undef XPSIM_FFT_1D
#undef XPSIM_FFT_ND

/// The frequencies of the terms of fft or rfft, for n samples that are d apart.
Array fftfreq(std::int64_t n, const Placement& device, double d = 1, std::optional<DType> dtype = {});
Array rfftfreq(std::int64_t n, const Placement& device, double d = 1, std::optional<DType> dtype = {});

/// Moves the zero frequency to the middle of the axes, or back.
Array fftshift(const Array& x, const Axes& axes = all_axes);
Array ifftshift(const Array& x, const Axes& axes = all_axes);

}  // namespace xpsim::fft
