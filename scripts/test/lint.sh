source scripts/lint.sh
