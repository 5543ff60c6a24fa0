//! Text from outside, made safe to hand to a program as if typed.

use std::path::Path;

use crate::Platform;

/// Control characters are left out: with them, text could end its own paste or press keys.
pub(super) fn encode(text: &str, bracketed: bool) -> String {
    let mut text = text.replace("\r\n", "\r").replace('\n', "\r");
    text.retain(|character| !character.is_control() || matches!(character, '\r' | '\t'));
    if bracketed { format!("\x1b[200~{text}\x1b[201~") } else { text }
}

/// A dropped file as one word, followed by a space.
pub fn quoted_path(path: &Path, platform: Platform) -> String {
    let path = path.to_string_lossy();
    let special = |character: char| !character.is_alphanumeric() && !r"\/:._-".contains(character);
    match platform {
        // PowerShell would expand these inside double quotes, and it takes curly quotes for straight ones.
        Platform::Windows if path.contains(['$', '`', '“', '”', '„']) => {
            let doubled = |c: char| std::iter::repeat_n(c, 1 + usize::from("'‘’‚‛".contains(c)));
            format!("'{}' ", path.chars().flat_map(doubled).collect::<String>())
        }
        Platform::Windows if path.contains(special) => format!("\"{path}\" "),
        Platform::Windows => format!("{path} "),
        // fish, unlike the others, gives a backslash a meaning inside single quotes.
        _ if path.contains(special) || path.contains('\\') => {
            let quoted = |c: char| if matches!(c, '\'' | '\\') { format!(r"'\{c}'") } else { c.into() };
            format!("'{}' ", path.chars().map(quoted).collect::<String>())
        }
        _ => format!("{path} "),
    }
}
