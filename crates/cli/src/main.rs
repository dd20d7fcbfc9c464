//! The `fitwright` command. Its body is a library, so that the Python package can bring it too.

mod allocator;

fn main() -> std::process::ExitCode {
    fitwright_cli::main(std::env::args_os()).into()
}
