"""Times fitwright beside its peers. `cargo xtask peers` starts it; see benches/README.md."""
