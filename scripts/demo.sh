set_up_environment
build _core
say "Running the demo"
python docs/examples/demo/run.py
