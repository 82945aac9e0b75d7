build _core
# Each worker collects the whole suite again, so more than a few gain nothing.
OMP_NUM_THREADS=1 python tests/downstream/compare.py sklearn \
  --jobs $((CMAKE_BUILD_PARALLEL_LEVEL < 4 ? CMAKE_BUILD_PARALLEL_LEVEL : 4))
python tests/downstream/compare.py scipy.fft scipy.special scipy.spatial.transform array_api_extra.tests.main
