//! The entry point of the `ep` binary.

fn main() -> std::process::ExitCode {
    ep_cli::main(std::env::args_os().skip(1).collect()).into()
}
