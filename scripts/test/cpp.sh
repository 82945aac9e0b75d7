build
run_cpp_tests dev
