export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# configure NAME [CMAKE_OPTION...] prepares build/NAME, unless it is prepared already.
configure() {
  local folder=build/$1
  shift
  [[ -f $folder/build.ninja ]] && return
  say "Configuring $folder"
  cmake -S . -B "$folder" -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DXPSIM_WARNINGS_AS_ERRORS=ON \
    -DXPSIM_BUILD_TESTS=ON -DXPSIM_BUILD_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python" \
    -DXPSIM_DEPENDENCY_DIR="$PWD/build/dependencies" "$@"
}

# build [TARGET...] builds those targets, or everything, in build/dev.
build() {
  configure dev
  say "Building ${*:-everything}"
  cmake --build build/dev --target "${@:-all}"
}

# run_cpp_tests NAME runs the test programs of build/NAME.
run_cpp_tests() {
  ctest --test-dir "build/$1" --output-on-failure --no-tests=error --parallel "$CMAKE_BUILD_PARALLEL_LEVEL"
}
