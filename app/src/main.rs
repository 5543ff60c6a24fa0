fn main() -> std::process::ExitCode {
    perseverance_core::own::dispatch().unwrap_or_else(perseverance::cli::main)
}
