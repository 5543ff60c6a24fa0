//! The link under the pointer: one that the program marked (OSC 8), or an address in the text.

use std::sync::LazyLock;

use alacritty_terminal::{
    grid::Dimensions,
    index::{Column, Line, Point},
    term::cell::Flags,
};
use regex::Regex;

use super::{Emulator, Span};
use crate::terminal::Place;

/// How many wrapped rows are read on each side of the pointer.
const REACH: i32 = 32;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\b(?:https?|file)://[^\s<>"`\u{2500}-\u{259f}]+"#).expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// As the program gave it, with any scheme. Whoever opens it decides what is safe.
    pub address: String,
    pub spans: Vec<Span>,
}

impl Emulator {
    pub fn link_at(&self, place: Place) -> Option<Link> {
        let (point, grid) = (self.point(place), self.term.grid());
        let wraps = |line: i32| grid[Line(line)][grid.last_column()].flags.contains(Flags::WRAPLINE);
        let above = (grid.topmost_line().0.max(point.line.0 - REACH)..point.line.0).rev();
        let below = point.line.0..grid.bottommost_line().0.min(point.line.0 + REACH);
        let top = point.line.0 - above.take_while(|&line| wraps(line)).count() as i32;
        let bottom = point.line.0 + below.take_while(|&line| wraps(line)).count() as i32;
        let points: Vec<Point> = (top..=bottom)
            .flat_map(|line| (0..grid.columns()).map(move |column| Point::new(Line(line), Column(column))))
            .filter(|&at| {
                !grid[at].flags.intersects(Flags::WIDE_CHAR_SPACER | Flags::LEADING_WIDE_CHAR_SPACER)
            })
            .collect();
        let here = points.partition_point(|&at| at <= point).checked_sub(1)?;

        let (address, first, last) = if let Some(marked) = grid[point].hyperlink() {
            let same = |at: &&Point| grid[**at].hyperlink().as_ref() == Some(&marked);
            let first = here - points[..here].iter().rev().take_while(same).count();
            (marked.uri().to_owned(), first, here + points[here + 1..].iter().take_while(same).count())
        } else {
            let text: String = points.iter().map(|&at| grid[at].c).collect();
            ADDRESS.find_iter(&text).find_map(|found| {
                let address = without_punctuation(found.as_str());
                let first = text[..found.start()].chars().count();
                let last = first + address.chars().count() - 1;
                (first..=last).contains(&here).then(|| (address.to_owned(), first, last))
            })?
        };
        Some(Link { address, spans: self.spans(points[first], points[last], false) })
    }
}

/// Leaves out the sentence's own punctuation, and a bracket that the address did not open.
fn without_punctuation(address: &str) -> &str {
    let mut depth = 0_usize;
    let stray = address.find(|character| {
        match character {
            '(' | '[' => depth += 1,
            ')' | ']' if depth == 0 => return true,
            ')' | ']' => depth -= 1,
            _ => {}
        }
        false
    });
    address[..stray.unwrap_or(address.len())].trim_end_matches(['.', ',', ':', ';', '!', '?', '\'', '*'])
}
