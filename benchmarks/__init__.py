"""Our own speed and truth, measured beside peers. `make bench` runs them."""
