//! What the Windows shortcuts start. `perseverance.exe` is a console program, so that a shell waits
//! for it and gets its exit code; this one is not, and starts it with no console window.
#![windows_subsystem = "windows"]

use std::{
    env, io,
    process::{Command, Stdio},
};

fn main() -> io::Result<()> {
    let program =
        env::current_exe()?.with_file_name("perseverance").with_extension(env::consts::EXE_EXTENSION);
    let mut command = Command::new(program);
    command.args(env::args_os().skip(1)).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    command.spawn().map(drop)
}
