// How Catch2 shows xpsim's values. None of them reads an array's elements.
#pragma once

#include <string>

#include <xpsim/array.hpp>
#include <xpsim/catch2/compat.hpp>

namespace Catch {

template <>
struct StringMaker<xpsim::DeviceRef> {
  static std::string convert(const xpsim::DeviceRef& device) { return device ? device->name() : "no device"; }
};

template <>
struct StringMaker<xpsim::DType> {
  static std::string convert(xpsim::DType dtype) { return xpsim::name_of(dtype); }
};

template <>
struct StringMaker<xpsim::Array> {
  static std::string convert(const xpsim::Array& x) {
    return std::string(xpsim::name_of(x.dtype())) + " array of shape " + xpsim::to_string(x.shape()) +
           " on " + x.device()->name();
  }
};

}  // namespace Catch
