# Installs xpsim as users do, into new environments outside the checkout, and runs the demo in each.
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH
# The same compiler name, flags and packages as build/dev, so that ccache, where there is one, has most of
# the work done.
export CXX=${CXX:-c++}
export SKBUILD_CMAKE_DEFINE="XPSIM_WARNINGS_AS_ERRORS=ON;XPSIM_DEPENDENCY_DIR=$checkout/build/dependencies"

# try_install PYTHON REQUIREMENT
try_install() (
  say "Installing $2 with $("$1" --version)"
  cd "$(mktemp -d "$work/user.XXXX")"
  "$1" -m venv env
  env/bin/python -m pip install --quiet --no-compile "$2" pytest
  cp -r "$checkout/docs/examples/demo" .
  env/bin/python demo/run.py >demo.log || { cat demo.log && exit 1; }
  tail -n 1 demo.log
  PATH=$PWD/env/bin:$PATH env/bin/python -m pytest -q -c /dev/null --rootdir . -p no:cacheprovider \
    "$checkout/tests/downstream/test_installed_package.py"
)

try_cmake_consumer "$work/cmake"

say "Building a source package, and a wheel from it"
python -m build --outdir "$work/dist" >"$work/build.log" 2>&1 || { cat "$work/build.log" && exit 1; }
try_install python "$work"/dist/*.whl

# This installs the last commit, with the oldest Python that xpsim supports if the machine has it.
oldest=$(python3.11 -c 'import ensurepip, sys; print(sys.executable)' 2>/dev/null || command -v python)
try_install "$oldest" "git+file://$checkout"
