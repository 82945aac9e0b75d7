# How xpsim's own sources are compiled and linked. None of it reaches a project that uses xpsim.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

# A fused multiply-add would make results depend on the processor.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-psabi)
# GCC 12 sees an overlap in "text" + std::string that is not there.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
if(XPSIM_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
set(xpsim_optimized $<NOT:$<CONFIG:Debug>>)
add_compile_options($<${xpsim_optimized}:-O2>)

if(PROJECT_IS_TOP_LEVEL)
  find_program(XPSIM_CCACHE ccache)
  if(XPSIM_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # With a base folder, two checkouts share their cache entries.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${XPSIM_CCACHE})
  endif()

  include(CheckLinkerFlag)
  foreach(linker lld gold)
    check_linker_flag(CXX -fuse-ld=${linker} XPSIM_HAS_${linker})
    if(XPSIM_HAS_${linker})
      add_link_options(-fuse-ld=${linker})
      break()
    endif()
  endforeach()
endif()

# Sets `result` to the files that match, at any depth. A new file needs no edit of the build.
function(xpsim_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  if(NOT sources)
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    file(CONFIGURE OUTPUT ${sources} CONTENT "")
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
