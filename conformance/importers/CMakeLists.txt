# The importer tester, built once for xpsim::conformance and for the Python extension.
xpsim_sources(sources *.cpp)
add_library(xpsim_importers OBJECT ${sources})
target_include_directories(xpsim_importers PUBLIC ../include)
target_link_libraries(xpsim_importers PRIVATE xpsim)
target_precompile_headers(xpsim_importers REUSE_FROM xpsim_core)
