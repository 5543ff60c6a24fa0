//! Where the Graph's cards and edges go. It sees only which ticket waits on which, so a change of
//! state moves nothing.
//!
//! Cards stand in rows of limited width, blockers above. An edge bends only between rows, and passes
//! a row in a lane of its own, so it cannot cross a card.

mod grid;
mod order;
mod place;
mod rows;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use grid::Grid;

/// In points, at full size.
pub const CARD_WIDTH: f32 = 200.0;
pub const CARD_HEIGHT: f32 = 66.0;
const CARD_GAP: f32 = 32.0;
/// Between rows of tickets that have no edges.
const CLOSE_GAP: f32 = 16.0;
/// An edge that runs upward meets its cards this far off centre, clear of one that runs down.
const BACKWARD_SHIFT: f32 = 28.0;
/// The most rows that all edges together may pass.
const MOST_PASSES: usize = 1_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

/// A piece of one or more edges: an S-curve that leaves `from` and meets `to` upright, and then a
/// straight line down to `until`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strand {
    pub from: Point,
    pub to: Point,
    pub until: f32,
}

impl Strand {
    /// The point on the curve at `t`, from 0 to 1.
    pub fn at(&self, t: f32) -> Point {
        let across = t * t * (3.0 - 2.0 * t);
        let down = t * (1.5 - t * (1.5 - t));
        Point {
            x: self.from.x + (self.to.x - self.from.x) * across,
            y: self.from.y + (self.to.y - self.from.y) * down,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub blocker: usize,
    pub ticket: usize,
    /// It closes a cycle, so the blocker is the lower card.
    pub backward: bool,
    /// Into [`Layout::strands`], from the top. Edges from or to one card share theirs where they can.
    pub strands: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub size: Point,
    /// The top left corner of each ticket's card.
    pub cards: Vec<Point>,
    pub edges: Vec<Edge>,
    pub strands: Vec<Strand>,
}

/// Tickets that are joined by edges, which are between positions in `tickets`.
#[derive(Default)]
struct Group {
    tickets: Vec<usize>,
    edges: Vec<(usize, usize)>,
}

impl Layout {
    /// `edges` are (blocker, ticket) pairs below `tickets`. `None` if they are too many and too long to draw.
    pub fn of(tickets: usize, edges: &[(usize, usize)]) -> Option<Self> {
        let columns = columns(tickets);
        let (joined, alone): (Vec<_>, Vec<_>) =
            groups(tickets, edges).partition(|group| !group.edges.is_empty());
        let mut passes = MOST_PASSES;
        let mut drawn = Vec::new();
        for group in joined {
            let rows = rows::assign(group.tickets.len(), &group.edges, columns);
            let length = group.edges.iter().map(|&(a, b)| rows[a].abs_diff(rows[b])).sum();
            passes = passes.checked_sub(length)?;
            let mut grid = Grid::new(&rows, &group.edges);
            order::untangle(&mut grid);
            let (centres, width) = place::centres(&grid);
            drawn.push((group, grid, centres, width));
        }

        let across = |cards: usize| (cards as f32 * (CARD_WIDTH + CARD_GAP) - CARD_GAP).max(0.0);
        let width = drawn.iter().map(|(.., width)| *width).fold(across(columns.min(tickets)), f32::max);
        // A wide drawing needs more height for its edges to be told apart.
        let pitch = CARD_HEIGHT + (width / 15.0).clamp(64.0, 160.0).round();
        let mut layout = Self { cards: vec![Point::default(); tickets], ..Self::default() };
        let mut top = 0.0;
        let mut rest = &drawn[..];
        while !rest.is_empty() {
            let ends = rest.iter().scan(-CARD_GAP, |end, (.., width)| {
                *end += CARD_GAP + width;
                Some(*end)
            });
            let ends: Vec<f32> = ends.take_while(|end| *end <= width + 0.5).collect();
            let shelf;
            (shelf, rest) = rest.split_at(ends.len().max(1));
            let margin = ((width - ends.last().unwrap_or(&width)) / 2.0).round();
            for ((group, grid, centres, width), end) in shelf.iter().zip(ends) {
                layout.add(group, grid, centres, Point { x: margin + end - width, y: top }, pitch);
            }
            top += pitch * shelf.iter().map(|(_, grid, ..)| grid.rows.len()).max().unwrap_or(0) as f32;
        }
        let columns = ((width + CARD_GAP + 0.5) / (CARD_WIDTH + CARD_GAP)) as usize;
        let margin = ((width - across(columns.min(alone.len()))) / 2.0).round();
        for (at, group) in alone.iter().enumerate() {
            layout.cards[group.tickets[0]] = Point {
                x: margin + (at % columns) as f32 * (CARD_WIDTH + CARD_GAP),
                y: top + (at / columns) as f32 * (CARD_HEIGHT + CLOSE_GAP),
            };
        }
        layout.size =
            Point { x: width, y: layout.cards.iter().map(|card| card.y + CARD_HEIGHT).fold(0.0, f32::max) };
        Some(layout)
    }

    fn add(&mut self, group: &Group, grid: &Grid, centres: &[f32], origin: Point, pitch: f32) {
        let top = |slot: usize| Point {
            x: origin.x + centres[slot],
            y: origin.y + grid.slots[slot].row as f32 * pitch,
        };
        for (slot, &ticket) in group.tickets.iter().enumerate() {
            self.cards[ticket] = Point { x: top(slot).x - CARD_WIDTH / 2.0, ..top(slot) };
        }
        let first = self.strands.len();
        self.strands.extend(grid.links.iter().map(|link| {
            let port =
                |slot| top(slot).x + if link.backward && grid.is_card(slot) { BACKWARD_SHIFT } else { 0.0 };
            let to = Point { x: port(link.lower), ..top(link.lower) };
            let until = to.y + if grid.is_card(link.lower) { 0.0 } else { CARD_HEIGHT };
            Strand { from: Point { x: port(link.upper), y: top(link.upper).y + CARD_HEIGHT }, to, until }
        }));
        self.edges.extend(group.edges.iter().zip(&grid.paths).map(|(&(blocker, ticket), path)| Edge {
            blocker: group.tickets[blocker],
            ticket: group.tickets[ticket],
            backward: grid.slots[blocker].row > grid.slots[ticket].row,
            strands: path.iter().map(|link| first + link).collect(),
        }));
    }

    /// The nearest card in the same row, or in the next row up or down.
    pub fn toward(&self, from: usize, direction: Direction) -> Option<usize> {
        let here = *self.cards.get(from)?;
        let offsets = self.cards.iter().map(|card| (card.x - here.x, card.y - here.y)).enumerate();
        let ahead = offsets.filter(|&(_, (x, y))| match direction {
            Direction::Up => y < 0.0,
            Direction::Down => y > 0.0,
            Direction::Left => y == 0.0 && x < 0.0,
            Direction::Right => y == 0.0 && x > 0.0,
        });
        ahead.min_by_key(|&(_, (x, y))| (y.abs() as u32, x.abs() as u32)).map(|(at, _)| at)
    }

    /// The edges of a ticket's chain: all that lead to it, and all that lead on from it.
    pub fn chain(&self, ticket: usize) -> Vec<&Edge> {
        let mut in_chain = vec![false; self.edges.len()];
        for upward in [true, false] {
            let mut steps = vec![Vec::new(); self.cards.len()];
            for (at, edge) in self.edges.iter().enumerate() {
                let (from, to) =
                    if upward { (edge.ticket, edge.blocker) } else { (edge.blocker, edge.ticket) };
                steps[from].push((at, to));
            }
            let mut reached = vec![ticket];
            while let Some(from) = reached.pop() {
                for (edge, to) in steps.get_mut(from).map(std::mem::take).unwrap_or_default() {
                    in_chain[edge] = true;
                    reached.push(to);
                }
            }
        }
        self.edges.iter().zip(in_chain).filter_map(|(edge, in_chain)| in_chain.then_some(edge)).collect()
    }
}

/// The most cards in a row: few enough to read across without panning, until the map is far taller than that.
fn columns(tickets: usize) -> usize {
    (((tickets as f32).sqrt() * 0.6).ceil() as usize).max(if tickets > 12 { 4 } else { 3 })
}

/// In the order of their first tickets. An edge from a ticket to itself is not drawn.
fn groups(tickets: usize, edges: &[(usize, usize)]) -> impl Iterator<Item = Group> {
    let mut edges: Vec<_> = edges.iter().copied().filter(|(a, b)| a != b).collect();
    edges.sort_unstable();
    edges.dedup();
    let mut sets = UnionFind::<usize>::new(tickets);
    edges.iter().for_each(|&(a, b)| _ = sets.union(a, b));
    let sets = sets.into_labeling();
    let mut groups = BTreeMap::<usize, Group>::new();
    let mut positions = Vec::with_capacity(tickets);
    for (ticket, set) in sets.iter().enumerate() {
        let group = groups.entry(*set).or_default();
        positions.push(group.tickets.len());
        group.tickets.push(ticket);
    }
    for (a, b) in edges {
        groups.entry(sets[a]).or_default().edges.push((positions[a], positions[b]));
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| group.tickets[0]);
    groups.into_iter()
}
