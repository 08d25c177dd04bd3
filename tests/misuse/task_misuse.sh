#!/bin/bash
# Usage: task_misuse.sh COMPILER FLAG...
# Passes if each misuse in task_misuse.cpp gets its explanation, and there is no other error.
errors=$("$@" -std=c++20 -fsyntax-only -DMISUSE "$(dirname "$0")/task_misuse.cpp" 2>&1 | grep 'error: ')
echo "$errors"
for explanation in "does not have the type" "must hold exactly the type" "give one argument" "map takes a range" \
  "is for map_blocks"; do
  grep -q "static assertion failed.*$explanation" <<<"$errors" || exit 1
done
[[ $(wc -l <<<"$errors") == 5 ]]
