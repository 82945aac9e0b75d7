// Catch2, version 2 or 3, behind one include.
//
// Define CATCH_CONFIG_MAIN before including this header in one source file to get a main().
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#define XPSIM_CATCH2_3
#include <catch2/catch_approx.hpp>
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#ifdef CATCH_CONFIG_MAIN
#include <catch2/catch_session.hpp>
// NOLINTNEXTLINE(misc-definitions-in-headers): one source file asks for it
int main(int argc, char** argv) { return Catch::Session().run(argc, argv); }
#endif
#else
#include <catch2/catch.hpp>
#endif

#include <string>

/// What the two versions spell differently, under version 3's names.
namespace xpsim::catch2 {

#ifdef XPSIM_CATCH2_3
#undef XPSIM_CATCH2_3
using Catch::Matchers::ContainsSubstring;
namespace detail {
using Catch::Matchers::MatcherBase;
}
#else
namespace detail {
using Catch::MatcherBase;
}
inline auto ContainsSubstring(const std::string& text) { return Catch::Matchers::Contains(text); }
#endif

}  // namespace xpsim::catch2
