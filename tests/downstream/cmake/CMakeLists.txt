# A project that uses xpsim from C++ alone: the installed package or, given XPSIM_SOURCE_DIR, a checkout.
cmake_minimum_required(VERSION 3.24)
project(consumer LANGUAGES CXX)

if(XPSIM_SOURCE_DIR)
  add_subdirectory(${XPSIM_SOURCE_DIR} xpsim)
else()
  find_package(xpsim REQUIRED)
endif()

set(examples ${CMAKE_CURRENT_SOURCE_DIR}/../../../docs/examples)
enable_testing()

add_executable(scale ${examples}/scale.cpp)
target_link_libraries(scale PRIVATE xpsim::xpsim)
add_test(NAME scale COMMAND scale)

add_executable(tests ${examples}/catch2_tests.cpp ../../cpp/main.cpp)
target_link_libraries(tests PRIVATE xpsim::catch2)
add_test(NAME tests COMMAND tests)
