//! A command as a person types it in Settings. No shell ever sees it.

use crate::{Error, Platform, Result};

/// On Windows a backslash is part of a path, and escapes nothing.
pub fn split_command(text: &str, platform: Platform) -> Result<Vec<String>> {
    // Editors and phones turn straight quotes into curly ones.
    let text = text.replace(['“', '”'], "\"");
    let text =
        if platform == Platform::Windows { text.replace('\\', r"\\").replace('\'', "\0") } else { text };
    let words = shell_words::split(&text).map_err(|_| Error::usage("A quote is not closed."))?;
    Ok(words.into_iter().map(|word| word.replace('\0', "'")).collect())
}

pub fn join_command(argv: &[String], platform: Platform) -> String {
    let quote = |word: &String| match platform {
        _ if word.chars().all(|c| c.is_alphanumeric() || "{}-_=./:".contains(c)) && !word.is_empty() => {
            word.clone()
        }
        Platform::Windows => format!("\"{word}\""),
        Platform::Linux | Platform::MacOs => shell_words::quote(word).into_owned(),
    };
    argv.iter().map(quote).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_command_reads_back_the_same() {
        let cases = [
            (
                Platform::Windows,
                r#""C:\Program Files\O'x\claude.exe" --add-dir D:\work"#,
                r"C:\Program Files\O'x\claude.exe|--add-dir|D:\work",
            ),
            (
                Platform::MacOs,
                r"  /opt/my\ tools/pi “two words” '$HOME' {prompt}",
                "/opt/my tools/pi|two words|$HOME|{prompt}",
            ),
        ];
        for (platform, typed, words) in cases {
            let argv = split_command(typed, platform).unwrap();
            assert_eq!(argv.join("|"), words);
            assert_eq!(split_command(&join_command(&argv, platform), platform).unwrap(), argv);
        }
        assert!(split_command("claude \"open", Platform::Linux).is_err());
    }
}
