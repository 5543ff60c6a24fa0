//! How an environment travels from the login shell: `MARK<\0`, then `NAME=VALUE\0` for each
//! variable, then `\0MARK>`. No value can hold a NUL, so nothing needs escaping.

use std::{
    ffi::OsString,
    io::{self, Write},
    process::ExitCode,
};

/// Prints this process's environment.
pub fn print(mark: &str) -> ExitCode {
    let variables: Vec<_> = std::env::vars_os().collect();
    let mut out = io::stdout().lock();
    match out.write_all(&encode(mark, &variables)).and_then(|()| out.flush()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}

fn encode(mark: &str, variables: &[(OsString, OsString)]) -> Vec<u8> {
    let mut frame = format!("{mark}<\0").into_bytes();
    for (name, value) in variables {
        frame.extend([name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\0"].concat());
    }
    frame.extend(format!("\0{mark}>").bytes());
    frame
}
