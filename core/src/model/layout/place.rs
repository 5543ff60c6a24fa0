//! Spaces each row, keeping its order, so that edges are short and lanes are straight.

use super::{CARD_GAP, CARD_WIDTH, grid::Grid};

const LANE_GAP: f32 = 10.0;
/// A lane keeps to itself this much more strongly than a card keeps to its neighbours.
const LANE_PULL: f32 = 12.0;
/// How far off upright a link may be and still be made upright, by how many of its ends are cards.
const SNAP: [f32; 3] = [f32::INFINITY, 130.0, 48.0];

/// The centre of each slot, and the width that they take.
pub fn centres(grid: &Grid) -> (Vec<f32>, f32) {
    // How far each slot is from its row's left edge when the row is packed tight.
    let mut packed = vec![0.0; grid.slots.len()];
    for row in &grid.rows {
        packed[row[0]] = half(grid, row[0]);
        row.windows(2).for_each(|pair| packed[pair[1]] = packed[pair[0]] + distance(grid, pair[0], pair[1]));
    }
    let length = |row: &[usize]| packed[row[row.len() - 1]] + half(grid, row[row.len() - 1]);
    let width = grid.rows.iter().map(|row| length(row)).fold(0.0, f32::max);
    let mut centres = packed.clone();
    for row in &grid.rows {
        row.iter().for_each(|&slot| centres[slot] += ((width - length(row)) / 2.0).round());
    }
    for _ in 0..grid.effort(24) {
        for row in grid.rows.iter().chain(grid.rows.iter().rev()) {
            relax(grid, row, &packed, width - length(row), &mut centres);
        }
    }
    straighten(grid, width, &mut centres);
    (centres, width)
}

fn half(grid: &Grid, slot: usize) -> f32 {
    if grid.is_card(slot) { CARD_WIDTH / 2.0 } else { LANE_GAP / 2.0 }
}

fn distance(grid: &Grid, left: usize, right: usize) -> f32 {
    let gap = match (grid.is_card(left), grid.is_card(right)) {
        (true, true) => CARD_GAP,
        (false, false) => 0.0,
        _ => (CARD_GAP - LANE_GAP) / 2.0,
    };
    half(grid, left) + gap + half(grid, right)
}

/// Puts a row as near to its neighbours as its order allows: slots that would collide move as one.
fn relax(grid: &Grid, row: &[usize], packed: &[f32], slack: f32, centres: &mut [f32]) {
    struct Run {
        slots: usize,
        weight: f32,
        /// The sum of the shifts from packed that its links ask for, by weight.
        wish: f32,
    }
    let mut runs: Vec<Run> = Vec::new();
    for &slot in row {
        let mut run = Run { slots: 1, weight: 0.0, wish: 0.0 };
        for &other in grid.slots[slot].above.iter().chain(&grid.slots[slot].below) {
            let weight = if grid.is_card(slot) || grid.is_card(other) { 1.0 } else { LANE_PULL };
            run.weight += weight;
            run.wish += weight * (centres[other] - packed[slot]);
        }
        while let Some(left) = runs.pop_if(|left| left.wish / left.weight > run.wish / run.weight) {
            run = Run {
                slots: left.slots + run.slots,
                weight: left.weight + run.weight,
                wish: left.wish + run.wish,
            };
        }
        runs.push(run);
    }
    let shift = |run: &Run| (run.wish / run.weight).clamp(0.0, slack).round();
    let shifts = runs.iter().flat_map(|run| std::iter::repeat_n(shift(run), run.slots));
    row.iter().zip(shifts).for_each(|(&slot, shift)| centres[slot] = packed[slot] + shift);
}

/// Joins slots into upright columns, lanes first, wherever all of a column has room at one place.
fn straighten(grid: &Grid, width: f32, centres: &mut [f32]) {
    let mut beside = vec![(None, None); grid.slots.len()];
    for pair in grid.rows.iter().flat_map(|row| row.windows(2)) {
        (beside[pair[0]].1, beside[pair[1]].0) = (Some(pair[1]), Some(pair[0]));
    }
    let room = |slot: usize, centres: &[f32]| {
        let (left, right): (Option<usize>, Option<usize>) = beside[slot];
        let least = left.map_or(half(grid, slot), |left| centres[left] + distance(grid, left, slot));
        let most =
            right.map_or(width - half(grid, slot), |right| centres[right] - distance(grid, slot, right));
        (least, most)
    };
    for _ in 0..3 {
        let mut taken = vec![false; grid.slots.len()];
        for &top in grid.rows.iter().flatten() {
            let (mut column, (mut least, mut most)) = (vec![top], room(top, centres));
            let mut last = top;
            if std::mem::replace(&mut taken[top], true) {
                continue;
            }
            loop {
                let cards = |next: usize| usize::from(grid.is_card(last)) + usize::from(grid.is_card(next));
                let offset = |next: usize| (centres[next] - centres[last]).abs();
                let fits = |next: &usize| {
                    let (low, high) = room(*next, centres);
                    !taken[*next] && low.max(least) <= high.min(most) && offset(*next) < SNAP[cards(*next)]
                };
                let next = grid.slots[last].below.iter().copied().filter(fits);
                let Some(next) = next.min_by_key(|&next| (cards(next) > 0, offset(next) as u32)) else {
                    break;
                };
                let (low, high) = room(next, centres);
                (least, most, last, taken[next]) = (least.max(low), most.min(high), next, true);
                column.push(next);
            }
            // Lanes give way to cards.
            let weight = |slot: usize| if grid.is_card(slot) { 1_000.0 } else { 1.0 };
            let mean = column.iter().map(|&slot| centres[slot] * weight(slot)).sum::<f32>()
                / column.iter().map(|&slot| weight(slot)).sum::<f32>();
            column.iter().for_each(|&slot| centres[slot] = mean.round().max(least).min(most));
        }
    }
}
