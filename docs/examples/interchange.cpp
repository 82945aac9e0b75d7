#include <iostream>

#include <xpsim/importers.hpp>
#include <xpsim/xpsim.hpp>

int main() {
  const auto gpu = xpsim::device("device1");
  const auto x = xpsim::arange(6, gpu);

  DLManagedTensorVersioned* raw = xpsim::to_dlpack(x).take_versioned();  // for another library
  const auto y = xpsim::from_dlpack(xpsim::dlpack::Tensor(raw), xpsim::device_with_tag);

  namespace arrow = xpsim::arrow;
  const arrow::Data column(x);
  ArrowSchema schema;
  ArrowDeviceArray array;
  column.export_schema().move_to(&schema);
  column.export_device_array().move_to(&array);

  const arrow::Data imported{arrow::Owned(&schema), arrow::Owned(&array), xpsim::device_with_tag};
  const auto z = arrow::asarray(imported.to_device(xpsim::device("cpu")));

  namespace importers = xpsim::importers;
  const auto report = importers::check_dlpack([](const importers::DLPackOffer& offer) {
    const auto tensor = xpsim::from_dlpack(offer.tensor(), xpsim::device_with_tag);  // your importer
    const auto values = xpsim::to_vector<double>(xpsim::astype(tensor, xpsim::float64));
    return std::vector<importers::Value>(values.begin(), values.end());
  });
  std::cout << to_string(report) << '\n';

  const bool same = xpsim::to_vector<std::int64_t>(y) == xpsim::to_vector<std::int64_t>(z);
  return same && report.passed() ? 0 : 1;
}
