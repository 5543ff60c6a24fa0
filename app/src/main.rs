fn main() -> std::process::ExitCode {
    perseverance::cli::main()
}
