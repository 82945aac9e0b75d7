#define CATCH_CONFIG_MAIN
#include <xpsim/catch2/compat.hpp>
