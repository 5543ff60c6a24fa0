//! Orders each row so that few edges cross.

use super::grid::{Grid, Slot};

/// Past this many pairs of links, two neighbours are not compared.
const MOST_PAIRS: usize = 400;

pub fn untangle(grid: &mut Grid) {
    let mut best = (usize::MAX, Vec::new());
    let start = grid.rows.clone();
    // Sweeps settle wherever they start from, so start from the top and from the bottom.
    for first in [0, 1] {
        grid.rows.clone_from(&start);
        let mut places = vec![0; grid.slots.len()];
        grid.rows.iter().for_each(|row| number(row, &mut places));
        for sweep in first..first + grid.effort(12) {
            let downward = sweep % 2 == 0;
            for step in 0..grid.rows.len() {
                let row = if downward { step } else { grid.rows.len() - 1 - step };
                sort(&mut grid.rows[row], &grid.slots, downward, &mut places);
            }
            // Swapping neighbours that cross equally often gets out of some dead ends.
            for ties in [sweep % 4 > 1, false] {
                grid.rows.iter_mut().for_each(|row| swap_neighbours(row, &grid.slots, ties, &mut places));
            }
            let crossings = crossings(grid, &places);
            if crossings < best.0 {
                best = (crossings, grid.rows.clone());
            }
            if crossings == 0 {
                return;
            }
        }
    }
    grid.rows = best.1;
}

fn number(row: &[usize], places: &mut [usize]) {
    row.iter().enumerate().for_each(|(place, &slot)| places[slot] = place);
}

/// By the mean place of each slot's neighbours in the row just done. One with none stays where it is.
fn sort(row: &mut [usize], slots: &[Slot], downward: bool, places: &mut [usize]) {
    let neighbours = |slot: usize| if downward { &slots[slot].above } else { &slots[slot].below };
    let mean = |slot| {
        neighbours(slot).iter().map(|&other| places[other] as f32).sum::<f32>()
            / neighbours(slot).len() as f32
    };
    let mut moving: Vec<_> =
        row.iter().filter(|&&slot| !neighbours(slot).is_empty()).map(|&slot| (mean(slot), slot)).collect();
    moving.sort_by(|a, b| a.0.total_cmp(&b.0));
    row.iter_mut()
        .filter(|slot| !neighbours(**slot).is_empty())
        .zip(moving)
        .for_each(|(slot, (_, next))| *slot = next);
    number(row, places);
}

fn swap_neighbours(row: &mut [usize], slots: &[Slot], ties: bool, places: &mut [usize]) {
    for at in (1..row.len()).chain((1..row.len()).rev().filter(|_| !ties)) {
        let (left, right) = (&slots[row[at - 1]], &slots[row[at]]);
        let sides = [(&left.above, &right.above), (&left.below, &right.below)];
        if sides.iter().any(|(a, b)| a.len() * b.len() > MOST_PAIRS) {
            continue;
        }
        let (mut as_they_are, mut swapped) = (0, 0);
        for (a, b) in sides.iter().flat_map(|(a, b)| a.iter().flat_map(|a| b.iter().map(move |b| (*a, *b)))) {
            as_they_are += usize::from(places[a] > places[b]);
            swapped += usize::from(places[a] < places[b]);
        }
        if swapped < as_they_are || (ties && swapped == as_they_are && swapped > 0) {
            places.swap(row[at - 1], row[at]);
            row.swap(at - 1, at);
        }
    }
}

/// Counts with a Fenwick tree how many earlier links end to the right of each.
fn crossings(grid: &Grid, places: &[usize]) -> usize {
    let mut total = 0;
    for pair in grid.rows.windows(2) {
        let width = pair[1].len();
        let mut tree = vec![0; width + 1];
        for &slot in &pair[0] {
            let from_right = || grid.slots[slot].below.iter().map(|&lower| width - places[lower]);
            for mut at in from_right().map(|at| at - 1) {
                while at > 0 {
                    total += tree[at];
                    at &= at - 1;
                }
            }
            for mut at in from_right() {
                while at <= width {
                    tree[at] += 1;
                    at += at & at.wrapping_neg();
                }
            }
        }
    }
    total
}
