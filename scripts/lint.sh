# Checks the files named, or every file.
set_up_environment
cpp=() sources=() python=()
while IFS= read -r file; do
  [[ -f $file ]] || continue
  case $file in
    *.cpp) cpp+=("$file") sources+=("$file") ;;
    *.hpp | *.h | *.cu | *.cuh) cpp+=("$file") ;;
    *.py | *.pyi) python+=("$file") ;;
  esac
done < <(git ls-files --cached --others --exclude-standard -- "$@")
((${#cpp[@]} + ${#python[@]})) || fail "no C++ or Python file in: $*"

status=0
if ((${#python[@]})); then
  say "ruff and mypy"
  ruff format --check --quiet "${python[@]}" || status=1
  ruff check --quiet "${python[@]}" || status=1
  mypy || status=1
fi
if ((${#cpp[@]})); then
  say "clang-format"
  clang-format --dry-run --Werror "${cpp[@]}" || status=1
fi
if ((${#sources[@]})); then
  configure dev
  cmake --build build/dev --target build.ninja >/dev/null
  say "clang-tidy"
  python scripts/clang_tidy.py build/dev "${sources[@]}" || status=1
fi
exit $status
