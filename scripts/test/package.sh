# The CMake package, a wheel and the git URL, each used from outside the checkout.
prepare_installs
try_cmake_consumer "$work/cmake"

say "Building a source package, and a wheel from it"
quietly python -m build --outdir "$work/dist"
try_install python "$work"/dist/*.whl

# This installs the last commit, with the oldest Python that xpsim supports if the machine has it.
try_install "$(find_python_version 3.11 || command -v python)" "git+file://$checkout"
