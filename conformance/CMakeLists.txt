# Nothing under src/ includes Catch2, so one built library serves both of its major versions.
xpsim_sources(sources src/*.cpp)
add_library(xpsim_conformance STATIC ${sources} $<TARGET_OBJECTS:xpsim_importers>)
add_library(xpsim::conformance ALIAS xpsim_conformance)
set_target_properties(xpsim_conformance PROPERTIES EXPORT_NAME conformance)
target_include_directories(xpsim_conformance
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE src)
target_link_libraries(xpsim_conformance PUBLIC xpsim)
target_precompile_headers(xpsim_conformance REUSE_FROM xpsim_core)

add_library(xpsim_catch2 INTERFACE)
add_library(xpsim::catch2 ALIAS xpsim_catch2)
set_target_properties(xpsim_catch2 PROPERTIES EXPORT_NAME catch2)
target_link_libraries(xpsim_catch2 INTERFACE xpsim_conformance $<BUILD_INTERFACE:Catch2::Catch2>)
if(NOT TARGET Catch2::Catch2)
  xpsim_require(Catch2 FATAL_ERROR)
endif()
