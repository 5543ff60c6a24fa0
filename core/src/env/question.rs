//! Pure: how each kind of shell is asked for its environment.
//!
//! The shell runs its profile, enters the folder (the profile may have left it), runs the hooks of mise
//! and direnv if the profile installed them, and then runs our printer. Other prompt hooks are left
//! alone: `history -w` is a common one, and here it would empty the history file. Paths travel in
//! variables, so none is ever quoted into a script.

use std::path::Path;

use base64::{Engine, engine::general_purpose::STANDARD};

use crate::{Platform, agent::LaunchPlan, own::PRINT_ENVIRONMENT};

/// Set to `1` while a shell is being asked, so that a profile can skip what is slow. The variables
/// that carry the question start with this name too.
pub(super) const ASKING: &str = "PERSEVERANCE_ASKING";
pub(super) const PRINTER: &str = "PERSEVERANCE_ASKING_PRINTER";
pub(super) const FOLDER: &str = "PERSEVERANCE_ASKING_FOLDER";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Posix,
    Fish,
    Csh,
    Nu,
    PowerShell,
}

impl Dialect {
    pub fn of(shell: &Path) -> Self {
        match shell.file_stem().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "fish" => Self::Fish,
            "csh" | "tcsh" => Self::Csh,
            "nu" => Self::Nu,
            "pwsh" | "pwsh-preview" | "powershell" => Self::PowerShell,
            _ => Self::Posix,
        }
    }

    fn script(self, mark: &str) -> String {
        let print = format!("{PRINT_ENVIRONMENT} {mark}");
        match self {
            Self::Posix => format!(
                "cd \"${FOLDER}\"; \
                 if command -v _mise_hook >/dev/null; then _mise_hook; fi; \
                 if command -v _direnv_hook >/dev/null; then _direnv_hook; fi; \
                 exec \"${PRINTER}\" {print}"
            ),
            Self::Fish => format!(
                "cd \"${FOLDER}\"; \
                 functions -q __mise_env_eval; and __mise_env_eval; \
                 functions -q __direnv_export_eval; and __direnv_export_eval; \
                 exec \"${PRINTER}\" {print}"
            ),
            Self::Csh => format!("cd \"${FOLDER}\"; exec \"${PRINTER}\" {print}"),
            Self::Nu => format!("cd $env.{FOLDER}; exec $env.{PRINTER} {print}"),
            // direnv's hook fires on `Set-Location`.
            Self::PowerShell => format!(
                "Set-Location -LiteralPath $env:{FOLDER}; \
                 if (Test-Path function:_mise_hook) {{ _mise_hook }}; \
                 & $env:{PRINTER} {print}"
            ),
        }
    }
}

pub(super) fn plan(platform: Platform, shell: &Path, mark: &str) -> LaunchPlan {
    let dialect = Dialect::of(shell);
    let mut script = dialect.script(mark);
    let flags: &[&str] = match dialect {
        Dialect::Posix | Dialect::Fish | Dialect::Nu => &["-l", "-i", "-c"],
        // csh takes `-l` only alone.
        Dialect::Csh => &["-i", "-c"],
        Dialect::PowerShell => {
            script = STANDARD.encode(script.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
            let flags = &["-Login", "-NoLogo", "-NonInteractive", "-OutputFormat", "Text", "-EncodedCommand"];
            &flags[usize::from(platform == Platform::Windows)..]
        }
    };
    let mut plan = LaunchPlan::new([shell.to_string_lossy()]);
    plan.argv.extend(flags.iter().map(|flag| (*flag).to_owned()).chain([script]));
    plan.set = vec![
        (ASKING.into(), "1".into()),
        (format!("{ASKING}_POSIX"), Dialect::Posix.script(mark)),
        (format!("{ASKING}_FISH"), Dialect::Fish.script(mark)),
    ];
    plan
}

/// For a profile that ends in `exec fish` or the like. The new shell has lost the question and reads
/// its input instead, so this is valid in sh and in fish alike. The comments are for any `read` before it.
pub(super) fn for_a_successor(mark: &str) -> String {
    let again = [("ZSH", "zsh", "POSIX"), ("BASH", "bash", "POSIX"), ("FISH", "fish", "FISH")].map(
        |(version, shell, dialect)| {
            format!("test -n \"${version}_VERSION\" && {shell} -i -c \"${ASKING}_{dialect}\" </dev/null\n")
        },
    );
    format!("{}{}\"${PRINTER}\" {PRINT_ENVIRONMENT} {mark}\n", "#\n".repeat(8), again.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_asks_powershell_with_its_profile_and_its_own_policy() {
        let argv = plan(Platform::Windows, Path::new("C:/Windows/PowerShell.EXE"), "mark").argv;
        assert_eq!(argv[1..6], ["-NoLogo", "-NonInteractive", "-OutputFormat", "Text", "-EncodedCommand"]);
        let bytes = STANDARD.decode(&argv[6]).unwrap();
        let (script, ..) = encoding_rs::UTF_16LE.decode(&bytes);
        assert!(
            script.ends_with("& $env:PERSEVERANCE_ASKING_PRINTER --internal-environment mark"),
            "{script}"
        );
    }

    #[test]
    fn a_unix_shell_is_both_login_and_interactive() {
        for shell in ["/bin/zsh", "/opt/homebrew/bin/fish", "/bin/bash"] {
            assert_eq!(plan(Platform::MacOs, Path::new(shell), "mark").argv[..4], [shell, "-l", "-i", "-c"]);
        }
    }
}
