// One use of every way to export and import, for counting what is left afterwards.
#pragma once

#include <xpsim/arrow.hpp>
#include <xpsim/dlpack.hpp>

/// `x` is an array on a device, and `strings` is Arrow data on the CPU.
inline void take_every_path(const xpsim::Array& x, const xpsim::arrow::Data& strings,
                            const xpsim::DeviceFinder& find) {
  using namespace xpsim;
  using arrow::Data;
  using arrow::Reader;
  const DeviceRef& cpu = strings.device();
  for (const bool legacy : {false, true}) {
    from_dlpack(to_dlpack(x, {.legacy = legacy}), find);
    from_dlpack(to_dlpack(x, {.legacy = legacy, .device = cpu}), find, x.device());
    to_dlpack(x, {.legacy = legacy, .copy = true});
  }

  const Data tensors(x);
  arrow::asarray(Data(tensors.export_schema(), tensors.export_device_array(), find));
  const Data sent = Data(strings.export_schema(), strings.export_array(), find).to_device(x.device());
  sent.export_device_array();

  Reader on_device(Reader({sent}).export_device_stream(), find);
  on_device.send_to(cpu);
  Reader on_host(on_device.export_stream(), find);
  while (on_host.next()) continue;
  Reader({tensors}).export_device_stream();

  try {
    Data(tensors.export_schema(), sent.export_device_array(), find);
  } catch (const BufferError&) {  // A refusal releases too.
  }
}
