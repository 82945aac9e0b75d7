// Which revision of the standard, and which of its optional parts, the namespace offers.
#pragma once

namespace xpsim::python {

/// Call it when `argument` is given. Throws TypeError if a later revision than the chosen one brought it.
void require_argument(const char* function, const char* argument);

}  // namespace xpsim::python
