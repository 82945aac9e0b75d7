# Runs each part, a file under scripts/test/, even if an earlier one failed.
(($#)) || set -- cpp python downstream lint
for part; do
  [[ -f scripts/test/$part.sh ]] || fail "no test part '$part'. The parts:" $(basename -s .sh scripts/test/*.sh)
done

set_up_environment
failed=()
number=0
for part; do
  say "Part $((++number)) of $#: $part"
  # In a condition the part would run on after an error, so its status is read afterwards.
  set +e
  (
    set -e --
    source "scripts/test/$part.sh"
  )
  (($? == 0)) || failed+=("$part")
  set -e
done
((${#failed[@]} == 0)) || fail "failed: ${failed[*]}"
say "Passed: $*"
