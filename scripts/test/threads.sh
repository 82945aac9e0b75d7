# Eight threads on shared and on separate devices, under ThreadSanitizer.
configure threads -DCMAKE_BUILD_TYPE=Debug -DXPSIM_BUILD_PYTHON=OFF -DCMAKE_CXX_FLAGS_DEBUG="-g1 -fsanitize=thread"
say "Building with ThreadSanitizer"
cmake --build build/threads --target test_threads
# GCC 12's runtime cannot start where the kernel scatters mappings widely.
TSAN_OPTIONS=halt_on_error=1 setarch -R build/threads/bin/test_threads
