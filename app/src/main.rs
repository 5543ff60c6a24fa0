fn main() -> std::process::ExitCode {
    #[cfg(windows)]
    load_only_installed_libraries();
    perseverance_core::own::dispatch().unwrap_or_else(perseverance::cli::main)
}

/// The terminal and the graphics ask for optional libraries by bare name, such as `conpty.dll`. Windows
/// would look for them in the current folder, and so run what a repository supplies.
#[cfg(windows)]
#[allow(unsafe_code)]
fn load_only_installed_libraries() {
    use windows_sys::Win32::System::LibraryLoader::{
        LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, SetDefaultDllDirectories,
    };
    // SAFETY: the call takes no pointer.
    unsafe { SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_DEFAULT_DIRS) };
}
