build _core
python tests/downstream/compare.py sklearn scipy.fft scipy.special scipy.spatial.transform
