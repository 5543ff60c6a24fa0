//! Small things done to text on its way into a prompt, the journal or a listing.

use std::{borrow::Cow, fs, path::Path};

use serde_json::Value;

use crate::{Context, Error, Result};

/// At most about `limit` bytes, from both ends: a log's cause is often first and its summary last.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(limit / 2), text.ceil_char_boundary(text.len() - limit / 2));
    format!("{}[… {} bytes left out …]{}", &text[..head], tail - head, &text[tail..]).into()
}

/// At most the last `limit` bytes.
pub fn tail(text: &str, limit: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]
}

/// A string as it is, and any other value as JSON.
pub fn plain(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}

/// "a, b, c and 4 more".
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    let shown = names.iter().take(8).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > 8 { format!("{shown} and {} more", names.len() - 8) } else { shown }
}

/// "340 ms", "12 s", "3 min 20 s".
pub fn duration(millis: u64) -> String {
    match millis / 1000 {
        0 => format!("{millis} ms"),
        seconds @ 1..60 => format!("{seconds} s"),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// "950", "12.4k", "2.1M". A dash for none, since an executor that reports no tokens may have spent some.
pub fn tokens(count: u64) -> String {
    match count {
        0 => "–".to_owned(),
        1..1_000 => count.to_string(),
        1_000..1_000_000 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

/// A file's text, however its editor encoded it and ended its lines.
pub(super) fn read_file(path: &Path, limit: u64) -> Result<String> {
    let doing = || format!("Could not read {}", path.display());
    let metadata = fs::metadata(path).context(doing)?;
    if !metadata.is_file() || metadata.len() > limit {
        return Err(Error::failed(format!(
            "{} is not a file of at most {} KB.",
            path.display(),
            limit >> 10
        )));
    }
    decode(&fs::read(path).context(doing)?).ok_or_else(|| {
        Error::failed(format!("{} is not UTF-8 text.", path.display())).hint("Save it as UTF-8.")
    })
}

/// UTF-8, or what a byte-order mark says, with every line ending in `\n`.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}
