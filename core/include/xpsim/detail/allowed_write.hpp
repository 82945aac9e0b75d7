// A way round the rule that a device's arrays are immutable.
#pragma once

namespace xpsim::detail {

/// While one lives that was given true, this thread may assign to an immutable array.
class AllowedWrite {
 public:
  explicit AllowedWrite(bool allowed);
  AllowedWrite(const AllowedWrite&) = delete;
  AllowedWrite& operator=(const AllowedWrite&) = delete;
  ~AllowedWrite();

 private:
  bool outer_;
};

}  // namespace xpsim::detail
