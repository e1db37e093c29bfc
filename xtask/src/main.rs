//! The `cacl` command.

fn main() -> std::process::ExitCode {
    cacl::main()
}
