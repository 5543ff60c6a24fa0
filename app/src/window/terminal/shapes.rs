//! Box, block and Braille characters, drawn to the cell's own pixels so that they join with no seams.

use std::f32::consts::TAU;

use eframe::egui::{Rect, Vec2, pos2, vec2};

/// Whole pixels of a cell, and how much ink covers them.
pub type Patch = (Rect, f32);

/// For U+2500 to U+257F, the left, right, upper and lower arm: 1 is light, 2 heavy and 3 double.
#[rustfmt::skip]
const ARMS: [u16; 128] = [
    0x1100, 0x2200, 0x0011, 0x0022, 0x1100, 0x2200, 0x0011, 0x0022, // ─━│┃┄┅┆┇
    0x1100, 0x2200, 0x0011, 0x0022, 0x0101, 0x0201, 0x0102, 0x0202, // ┈┉┊┋┌┍┎┏
    0x1001, 0x2001, 0x1002, 0x2002, 0x0110, 0x0210, 0x0120, 0x0220, // ┐┑┒┓└┕┖┗
    0x1010, 0x2010, 0x1020, 0x2020, 0x0111, 0x0211, 0x0121, 0x0112, // ┘┙┚┛├┝┞┟
    0x0122, 0x0221, 0x0212, 0x0222, 0x1011, 0x2011, 0x1021, 0x1012, // ┠┡┢┣┤┥┦┧
    0x1022, 0x2021, 0x2012, 0x2022, 0x1101, 0x2101, 0x1201, 0x2201, // ┨┩┪┫┬┭┮┯
    0x1102, 0x2102, 0x1202, 0x2202, 0x1110, 0x2110, 0x1210, 0x2210, // ┰┱┲┳┴┵┶┷
    0x1120, 0x2120, 0x1220, 0x2220, 0x1111, 0x2111, 0x1211, 0x2211, // ┸┹┺┻┼┽┾┿
    0x1121, 0x1112, 0x1122, 0x2121, 0x1221, 0x2112, 0x1212, 0x2221, // ╀╁╂╃╄╅╆╇
    0x2212, 0x2122, 0x1222, 0x2222, 0x1100, 0x2200, 0x0011, 0x0022, // ╈╉╊╋╌╍╎╏
    0x3300, 0x0033, 0x0301, 0x0103, 0x0303, 0x3001, 0x1003, 0x3003, // ═║╒╓╔╕╖╗
    0x0310, 0x0130, 0x0330, 0x3010, 0x1030, 0x3030, 0x0311, 0x0133, // ╘╙╚╛╜╝╞╟
    0x0333, 0x3011, 0x1033, 0x3033, 0x3301, 0x1103, 0x3303, 0x3310, // ╠╡╢╣╤╥╦╧
    0x1130, 0x3330, 0x3311, 0x1133, 0x3333, 0x0101, 0x1001, 0x1010, // ╨╩╪╫╬╭╮╯
    0x0110, 0x0000, 0x0000, 0x0000, 0x1000, 0x0010, 0x0100, 0x0001, // ╰╱╲╳╴╵╶╷
    0x2000, 0x0020, 0x0200, 0x0002, 0x1200, 0x0012, 0x2100, 0x0021, // ╸╹╺╻╼╽╾╿
];
const DOUBLE: u16 = 3;

/// For U+2596 to U+259F, the quarters that are filled: a bit each, in reading order.
const QUARTERS: [u8; 10] = [0b0100, 0b1000, 0b0001, 0b1101, 0b1001, 0b0111, 0b1011, 0b0010, 0b0110, 0b1110];

/// `cell` and `light`, the width of a thin line, are whole pixels. Absent for what a font should draw.
pub fn character(character: char, cell: Vec2, light: f32) -> Option<Vec<Patch>> {
    let code = character as usize;
    let part = |left: f32, top: f32, right: f32, bottom: f32| {
        let corner = |x, y| (vec2(x, y) * cell).round().to_pos2();
        (Rect::from_min_max(corner(left, top), corner(right, bottom)), 1.0)
    };
    let eighths = |from: usize| (code - from) as f32 / 8.0;
    Some(match character {
        '╭'..='╰' => corner(ARMS[code - 0x2500], cell, light),
        '╱'..='╳' => cover(cell, |at| {
            let near = |x: f32| (x * cell.y - at.y * cell.x).abs() / cell.length() < light * 0.55;
            character != '╱' && near(at.x) || character != '╲' && near(cell.x - at.x)
        }),
        '┄'..='┇' => lines(ARMS[code - 0x2500], Some(3.0), cell, light),
        '┈'..='┋' => lines(ARMS[code - 0x2500], Some(4.0), cell, light),
        '╌'..='╏' => lines(ARMS[code - 0x2500], Some(2.0), cell, light),
        '─'..='╿' => lines(ARMS[code - 0x2500], None, cell, light),
        '▀' => vec![part(0.0, 0.0, 1.0, 0.5)],
        '▁'..='█' => vec![part(0.0, 1.0 - eighths(0x2580), 1.0, 1.0)],
        '▉'..='▏' => vec![part(0.0, 0.0, 1.0 - eighths(0x2588), 1.0)],
        '▐' => vec![part(0.5, 0.0, 1.0, 1.0)],
        '░'..='▓' => vec![(part(0.0, 0.0, 1.0, 1.0).0, 2.0 * eighths(0x2590))],
        '▔' => vec![part(0.0, 0.0, 1.0, 0.125)],
        '▕' => vec![part(0.875, 0.0, 1.0, 1.0)],
        '▖'..='▟' => {
            let corners = [(0.0, 0.0), (0.5, 0.0), (0.0, 0.5), (0.5, 0.5)];
            set(QUARTERS[code - 0x2596], corners).map(|(x, y)| part(x, y, x + 0.5, y + 0.5)).collect()
        }
        '\u{2800}'..='\u{28ff}' => {
            let dots = [(1., 1.), (1., 3.), (1., 5.), (3., 1.), (3., 3.), (3., 5.), (1., 7.), (3., 7.)];
            let size = Vec2::splat((cell.x / 4.0).round().max(1.0));
            let dot = |(x, y): (f32, f32)| (vec2(x / 4.0, y / 8.0) * cell - size / 2.0).round().to_pos2();
            set(code as u8, dots).map(|at| (Rect::from_min_size(dot(at), size), 1.0)).collect()
        }
        // The solid arrows of powerline prompts.
        '\u{e0b0}' => cover(cell, |at| at.x / cell.x + (2.0 * at.y / cell.y - 1.0).abs() < 1.0),
        '\u{e0b2}' => cover(cell, |at| at.x / cell.x > (2.0 * at.y / cell.y - 1.0).abs()),
        _ => return None,
    })
}

/// One cell's length of a curly underline, around the height `middle`.
pub fn curl(cell: Vec2, middle: f32, light: f32) -> Vec<Patch> {
    cover(cell, |at| (at.y - middle - 1.2 * light * (at.x / cell.x * TAU).sin()).abs() < 0.65 * light)
}

fn set<T>(bits: u8, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    items.into_iter().enumerate().filter(move |(bit, _)| bits >> bit & 1 == 1).map(|(_, item)| item)
}

/// Where a line this thick starts and ends, in the middle of a side this long.
fn band(side: f32, thickness: f32) -> (f32, f32) {
    let start = ((side - thickness) / 2.0).floor();
    (start, start + thickness)
}

fn lines(arms: u16, dashes: Option<f32>, cell: Vec2, light: f32) -> Vec<Patch> {
    let weights = [12, 8, 4, 0].map(|shift| arms >> shift & 0xf);
    // Whether a point is on an arm of this thickness that runs to the far side of what crosses it.
    let on_arm = |arm: usize, at: Vec2, thickness: f32, crossing: f32| {
        let (along, across) = (arm / 2, 1 - arm / 2);
        let ((low, high), (start, end)) = (band(cell[across], thickness), band(cell[along], crossing));
        let inked = dashes.is_none_or(|count| (at[along].floor() * count / cell[along]).fract() < 0.6);
        inked && (low..high).contains(&at[across]) && [at[along] < end, at[along] >= start][arm % 2]
    };
    cover(cell, |at| {
        let on = |arm: usize| {
            let crossing = weights[arm ^ 2].max(weights[arm ^ 3]).max(1);
            on_arm(arm, at, f32::from(weights[arm]) * light, f32::from(crossing) * light)
        };
        let in_gap = (0..4).any(|arm| weights[arm] == DOUBLE && on_arm(arm, at, light, light));
        // A single line bridges the gap of a double one, unless it ends at one that runs on.
        let bridges =
            |arm: usize| weights[arm] == 1 && (weights[arm ^ 1] == 1 || weights[arm ^ 2] != weights[arm ^ 3]);
        (0..4).any(|arm| on(arm) && (!in_gap || bridges(arm)))
    })
}

fn corner(arms: u16, cell: Vec2, light: f32) -> Vec<Patch> {
    let middle = vec2(band(cell.x, light).0, band(cell.y, light).0) + Vec2::splat(light / 2.0);
    let toward =
        vec2(if arms & 0x0100 == 0 { -1.0 } else { 1.0 }, if arms & 0x0001 == 0 { -1.0 } else { 1.0 });
    let radius = middle.x;
    cover(cell, |at| {
        // From the centre of the curve, and flat along each arm.
        let from_centre = (Vec2::splat(radius) - (at - middle) * toward).max(Vec2::ZERO);
        (from_centre.length() - radius).abs() < light / 2.0
    })
}

/// Samples a figure into as few patches as rows of equal pixels allow.
fn cover(cell: Vec2, inside: impl Fn(Vec2) -> bool) -> Vec<Patch> {
    const SAMPLES: [f32; 4] = [0.125, 0.375, 0.625, 0.875];
    let mut patches: Vec<Patch> = Vec::new();
    for y in (0..cell.y as usize).map(|y| y as f32) {
        let hits = |x: usize| {
            let points = SAMPLES.iter().flat_map(|dx| SAMPLES.map(|dy| vec2(x as f32 + dx, y + dy)));
            points.filter(|&at| inside(at)).count()
        };
        let (row, mut left) = ((0..cell.x as usize).map(hits).collect::<Vec<_>>(), 0.0);
        for run in row.chunk_by(|one, next| one == next) {
            let (right, ink) = (left + run.len() as f32, run[0] as f32 / 16.0);
            let above =
                |(rect, other): &&mut Patch| (rect.min.x, rect.max, *other) == (left, pos2(right, y), ink);
            match patches.iter_mut().find(above) {
                Some((rect, _)) => rect.max.y += 1.0,
                None if ink > 0.0 => {
                    patches.push((Rect::from_min_max(pos2(left, y), pos2(right, y + 1.0)), ink))
                }
                None => {}
            }
            left = right;
        }
    }
    patches
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The inked pixels along one edge of the cell: left, right, top or bottom.
    fn edge(glyph: char, side: usize, cell: Vec2, light: f32) -> Vec<usize> {
        let patches = character(glyph, cell, light).unwrap();
        let (along, across) = (side / 2, 1 - side / 2);
        let inked = |index: &usize| {
            let mut at = pos2(0.0, 0.0);
            (at[along], at[across]) = ([0.5, cell[along] - 0.5][side % 2], *index as f32 + 0.5);
            patches.iter().any(|(rect, ink)| rect.contains(at) && *ink >= 0.5)
        };
        (0..cell[across] as usize).filter(inked).collect()
    }

    #[test]
    fn every_arm_meets_the_straight_line_of_its_weight() {
        for (cell, light) in [(vec2(8.0, 18.0), 1.0), (vec2(9.0, 21.0), 1.0), (vec2(16.0, 37.0), 2.0)] {
            for glyph in ('─'..='╿').filter(|glyph| !matches!(glyph, '┄'..='┋' | '╌'..='╏' | '╱'..='╳'))
            {
                for side in 0..4 {
                    let weight = ARMS[glyph as usize - 0x2500] >> (12 - 4 * side) & 0xf;
                    let straight =
                        [['\u{2800}', '─', '━', '═'], ['\u{2800}', '│', '┃', '║']][side / 2][weight as usize];
                    let met = edge(straight, side ^ 1, cell, light);
                    assert_eq!(met.is_empty(), weight == 0);
                    assert_eq!(edge(glyph, side, cell, light), met, "{glyph}, side {side}, in {cell}");
                }
            }
        }
    }
}
