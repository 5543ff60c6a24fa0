//! Text addressed by byte offset, and paged on the boundaries of its characters.

use serde::{Deserialize, Serialize};

use super::reply::within;

/// Pi takes the middle out of a reply of over 20 KB, and a reply's other fields come on top of this.
pub(super) const USUAL_BYTES: u64 = 17_500;
pub(super) const MOST_BYTES: u64 = 1 << 20;

/// The part of a text that is kept, and where in the whole it starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    pub offset: u64,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PageRequest {
    pub(super) handle: String,
    offset: Option<u64>,
    max_bytes: Option<u64>,
}

#[derive(Debug, Serialize)]
pub(super) struct Page {
    /// Later than the offset that was asked for, if the text before it is no longer kept.
    offset: u64,
    next_offset: u64,
    total_bytes: u64,
    text: String,
}

impl Output {
    /// The offset after the last byte.
    pub fn end(&self) -> u64 {
        self.offset + self.text.len() as u64
    }

    pub(super) fn after(&self, offset: u64) -> Self {
        let start = self.text.ceil_char_boundary(self.index(offset));
        Self { offset: self.offset + start as u64, text: self.text[start..].to_owned() }
    }

    /// In place, so that a flood goes on using the same memory.
    pub(super) fn keep_last(&mut self, bytes: usize) {
        let start = self.text.floor_char_boundary(self.text.len().saturating_sub(bytes));
        self.text.drain(..start);
        self.offset += start as u64;
    }

    fn index(&self, offset: u64) -> usize {
        offset.saturating_sub(self.offset).min(self.text.len() as u64) as usize
    }

    /// Refuses an offset that no page could have given.
    pub(super) fn check(&self, name: &str, offset: u64) -> Result<(), String> {
        let index = self.index(offset);
        if offset > self.end() {
            Err(format!("{name} {offset} is past the end: there are {} bytes.", self.end()))
        } else if !self.text.is_char_boundary(index) {
            let start = self.offset + self.text.floor_char_boundary(index) as u64;
            Err(format!(
                "{name} {offset} is inside a character. Use {start}, or a next_offset that you were given."
            ))
        } else {
            Ok(())
        }
    }

    pub(super) fn page(&self, request: &PageRequest) -> Result<Page, String> {
        let (offset, bytes) = (
            request.offset.unwrap_or(0),
            within("max_bytes", request.max_bytes, USUAL_BYTES, 1, MOST_BYTES)?,
        );
        self.check("offset", offset)?;
        Ok(self.page_at(offset, bytes as usize))
    }

    /// The end of what follows `offset`.
    pub(super) fn last_page(&self, offset: u64, bytes: usize) -> Page {
        let fits = fitting(self.text.chars().rev(), bytes);
        self.page_at(offset.max(self.end() - fits as u64), bytes)
    }

    /// Holds at least one character, so that paging always gets to the end.
    pub(super) fn page_at(&self, offset: u64, bytes: usize) -> Page {
        let start = self.text.ceil_char_boundary(self.index(offset));
        let end = self.text.ceil_char_boundary(start + fitting(self.text[start..].chars(), bytes).max(1));
        Page {
            offset: self.offset + start as u64,
            next_offset: self.offset + end as u64,
            total_bytes: self.end(),
            text: self.text[start..end].to_owned(),
        }
    }
}

/// The length of as many of `characters` as take at most `bytes` in a JSON string.
fn fitting(characters: impl Iterator<Item = char>, bytes: usize) -> usize {
    let mut written = 0;
    let fits = |character: &char| {
        written += match character {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            '\0'..' ' => 6,
            _ => character.len_utf8(),
        };
        written <= bytes
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn page(output: &Output, offset: u64, max_bytes: u64) -> Result<Page, String> {
        output.page(&PageRequest { handle: String::new(), offset: Some(offset), max_bytes: Some(max_bytes) })
    }

    #[test]
    fn an_offset_that_is_no_boundary_is_refused_with_one_that_is() {
        let output = Output { offset: 10, text: "aé".into() };
        assert!(page(&output, 12, 9).unwrap_err().contains("Use 11"));
        assert!(page(&output, 14, 9).unwrap_err().contains("13 bytes"));
        assert_eq!(page(&output, 0, 9).unwrap().offset, 10);
    }

    proptest! {
        #![proptest_config(crate::model::testing::seeded(256))]

        #[test]
        fn pages_of_any_size_add_up_to_the_text(text in r#"(\PC|["\\\x00-\x1f]){0,32}"#, offset in 0..9u64, bytes in 1..12u64) {
            let output = Output { offset, text };
            let (mut joined, mut next) = (String::new(), offset);
            while next < output.end() {
                let page = page(&output, next, bytes).unwrap();
                prop_assert!(serde_json::json!(page.text).to_string().len() as u64 <= bytes + 2 || page.text.chars().count() == 1);
                prop_assert_eq!(page.next_offset, next + page.text.len() as u64);
                joined += &page.text;
                next = page.next_offset;
            }
            prop_assert_eq!(joined, output.text);
        }
    }
}
