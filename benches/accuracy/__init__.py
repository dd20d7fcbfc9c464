"""Held-out loss on raw tables, beside other libraries. `cargo xtask accuracy` runs it."""
