use std::{sync::Arc, time::Duration};

use eframe::egui::{Galley, Shape, Theme, ViewportId};

use super::*;

const SAMPLER: &str = "\
plain \x1b[1mbold\x1b[m \x1b[3mitalic\x1b[m \x1b[1;3mboth\x1b[m \x1b[2mdim\x1b[m \x1b[7minverse\x1b[m \x1b[8mhidden\x1b[m|\r
\x1b[4msingle\x1b[m \x1b[4:2mdouble\x1b[m \x1b[4:3;58;5;1mcurly\x1b[m \x1b[4:4mdotted\x1b[m \x1b[4:5mdashed\x1b[m \x1b[9mstruck\x1b[m\r
\x1b[30m0 \x1b[31m1 \x1b[32m2 \x1b[33m3 \x1b[34m4 \x1b[35m5 \x1b[36m6 \x1b[37m7 \x1b[90m0 \x1b[91m1 \x1b[92m2 \x1b[93m3 \
\x1b[94m4 \x1b[95m5 \x1b[96m6 \x1b[97m7 \x1b[38;2;255;255;255;48;2;200;60;120m true \x1b[38;2;200;60;120;49m\u{e0b0}\x1b[m\r
╭──┬─╮ ╔═╦═╗ ┏━┳━┓ ╒═╤═╕ ▁▂▃▄▅▆▇█ ░▒▓ ▛▀▜\r
├┄┄┼─┤ ╠═╬═╣ ┣━╋━┫ ╞═╪═╡ ▏▎▍▌▋▊▉█ ╱╲╳ ▙▄▟\r
╰──┴─╯ ╚═╩═╝ ┗━┻━┛ ╙─╨─╜ ⠋⠙⠹⠸⣿ e\u{301}a\u{308} -> != =>\r
⏺ ⎿ ⏵⏵ ⏸ ✻ ✽ ✢ ❯ › • ○ ◐ ✔ ✗ ⚠ ☐ ☒ ⧉ ↵ … ";

#[test]
fn every_style_is_drawn_in_both_themes_and_at_a_fractional_scale() {
    let mut results = egui_kittest::SnapshotResults::new();
    for (name, theme, scale) in [("dark", Theme::Dark, 1.0), ("light", Theme::Light, 1.5)] {
        let builder = Harness::builder().with_theme(theme).with_pixels_per_point(scale);
        let mut pane = Pane::build(builder, SAMPLER, Size { columns: 44, rows: 7 });
        pane.0.run();
        results.add(pane.0.try_snapshot(format!("terminal-{name}")));
    }
}

fn drawn(pane: &Pane) -> Vec<Arc<Galley>> {
    let galley = |shape: &Shape| if let Shape::Text(text) = shape { Some(text.galley.clone()) } else { None };
    pane.0.output().shapes.iter().filter_map(|clipped| galley(&clipped.shape)).collect()
}

#[test]
fn only_a_row_that_changed_is_made_again() {
    let mut pane = Pane::new("\x1b[?25lone\r\ntwo\r\nthree");
    pane.0.run();
    let before = drawn(&pane);
    pane.with(|emulator| emulator.feed(b"!"));
    pane.0.step();
    assert_eq!(drawn(&pane).iter().filter(|new| !before.iter().any(|old| Arc::ptr_eq(old, new))).count(), 1);
}

#[test]
fn nothing_repaints_at_rest_and_a_flood_repaints_by_the_clock() {
    let delay = |pane: &Pane| pane.0.output().viewport_output[&ViewportId::ROOT].repaint_delay;
    // A program may ask for a blinking cursor. It gets a still one.
    let mut pane = Pane::new("\x1b[1 q");
    pane.0.run();
    assert_eq!(delay(&pane), Duration::MAX);
    assert_eq!(pane.send(stroke(Key::A, Modifiers::NONE, "a")), "a");
    assert_eq!(delay(&pane), Duration::MAX, "a key costs one frame");
    pane.with(|emulator| emulator.feed(&b"flood\r".repeat(20_000)));
    pane.0.step();
    assert!((Duration::from_millis(50)..Duration::from_secs(1)).contains(&delay(&pane)));
    pane.0.step();
    assert_eq!(delay(&pane), Duration::MAX);
}
