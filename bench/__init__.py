"""Speed, memory and accuracy beside the peers. Run a module from the checkout: `python -m bench.NAME --help`."""
