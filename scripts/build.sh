set_up_environment
build "$@"
