// xpsim with its helpers for Catch2, version 2 or 3. Link xpsim::catch2.
#pragma once

#include <xpsim/catch2/fixture.hpp>
#include <xpsim/catch2/generator.hpp>
#include <xpsim/catch2/matchers.hpp>
#include <xpsim/xpsim.hpp>
