// All of xpsim's C++ API but the conversions in <xpsim/xtensor.hpp>.
#pragma once

#include <xpsim/arrow.hpp>
#include <xpsim/buffer.hpp>
#include <xpsim/detectors.hpp>
#include <xpsim/devices.hpp>
#include <xpsim/dlpack.hpp>
#include <xpsim/failure.hpp>
#include <xpsim/functions.hpp>
#include <xpsim/host_buffer.hpp>
#include <xpsim/launch.hpp>
#include <xpsim/ledger.hpp>
#include <xpsim/profile.hpp>
#include <xpsim/scope.hpp>
#include <xpsim/seed.hpp>
#include <xpsim/stream.hpp>
#include <xpsim/transfer.hpp>
