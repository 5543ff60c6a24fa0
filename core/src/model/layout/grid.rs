//! Rows of slots, in which a long edge has become a lane through each row that it passes.

use std::collections::HashMap;

/// A card or a lane. The cards come first, at their tickets' positions.
#[derive(Default)]
pub struct Slot {
    pub row: usize,
    pub above: Vec<usize>,
    pub below: Vec<usize>,
}

/// Joins slots of neighbouring rows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Link {
    pub upper: usize,
    pub lower: usize,
    pub backward: bool,
}

pub struct Grid {
    cards: usize,
    pub slots: Vec<Slot>,
    /// From left to right.
    pub rows: Vec<Vec<usize>>,
    pub links: Vec<Link>,
    /// The links of each edge.
    pub paths: Vec<Vec<usize>>,
}

/// Whose lanes an edge runs in. Sharing them by one end leaves no doubt about what leads where.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Trunk {
    From(usize),
    To(usize),
    Own(usize),
}

impl Grid {
    pub fn new(row_of: &[usize], edges: &[(usize, usize)]) -> Self {
        let slots = row_of.iter().map(|&row| Slot { row, ..Slot::default() }).collect();
        let mut grid =
            Self { cards: row_of.len(), slots, rows: Vec::new(), links: Vec::new(), paths: Vec::new() };
        let (mut leaving, mut arriving) = (vec![0; grid.cards], vec![0; grid.cards]);
        for &(a, b) in edges.iter().filter(|&&(a, b)| row_of[b] > row_of[a] + 1) {
            leaving[a] += 1;
            arriving[b] += 1;
        }
        let (mut lanes, mut links) = (HashMap::new(), HashMap::new());
        for (edge, &(a, b)) in edges.iter().enumerate() {
            let backward = row_of[a] > row_of[b];
            let (mut upper, last, trunk) = match backward {
                true => (b, a, Trunk::Own(edge)),
                false if arriving[b] > leaving[a] => (a, b, Trunk::To(b)),
                false => (a, b, Trunk::From(a)),
            };
            let mut path = Vec::new();
            for row in row_of[upper] + 1..=row_of[last] {
                let lower = match row == row_of[last] {
                    true => last,
                    false => *lanes.entry((trunk, row)).or_insert_with(|| grid.lane(row)),
                };
                let link = Link { upper, lower, backward };
                path.push(*links.entry(link).or_insert_with(|| grid.link(link)));
                upper = lower;
            }
            grid.paths.push(path);
        }
        grid.rows = vec![Vec::new(); row_of.iter().max().map_or(0, |last| last + 1)];
        grid.slots.iter().enumerate().for_each(|(at, slot)| grid.rows[slot.row].push(at));
        grid
    }

    pub fn is_card(&self, slot: usize) -> bool {
        slot < self.cards
    }

    fn lane(&mut self, row: usize) -> usize {
        self.slots.push(Slot { row, ..Slot::default() });
        self.slots.len() - 1
    }

    fn link(&mut self, link: Link) -> usize {
        self.slots[link.upper].below.push(link.lower);
        self.slots[link.lower].above.push(link.upper);
        self.links.push(link);
        self.links.len() - 1
    }

    /// How many passes over the whole grid are worth their time.
    pub fn effort(&self, most: usize) -> usize {
        (most * 4_000 / self.links.len().max(1)).clamp(2, most)
    }
}
