//! Our own work for a frame of a full 200x60 screen: from input to the triangles for the GPU.

use eframe::egui::{Context, Pos2, RawInput, Rect, vec2};
use perseverance::window::{
    terminal::{Look, TerminalView},
    theme,
};
use perseverance_core::terminal::{Size, Terminal};

use crate::measure::{median, report, timed};

const SIZE: Size = Size { columns: 200, rows: 60 };

/// Every cell has a character, and every fifth starts new text and background colours.
fn row(seed: usize) -> String {
    let cell = |column: usize| {
        let number = seed * 31 + column * 7;
        let letter = char::from(b'!' + (number % 94) as u8);
        match column % 5 {
            0 => format!(
                "\x1b[38;2;{};200;{};48;5;{}m{letter}",
                seed % 256,
                seed / 256 % 256,
                16 + number % 24
            ),
            _ => letter.to_string(),
        }
    };
    (0..SIZE.columns.into()).map(cell).collect()
}

pub fn run() {
    let (ctx, mut view) = (Context::default(), TerminalView::default());
    theme::install(&ctx);
    let terminal = Terminal::replay((0..10_000).map(row).collect::<String>(), SIZE);
    let look = Look { dark: true, font_size: 13.0, option_as_meta: false };
    let screen = Rect::from_min_size(Pos2::ZERO, vec2(1630.0, 1102.0));
    let mut seeds = 10_000..;
    for (what, new_rows) in [("every row new", 60), ("scrolled by one row", 1), ("nothing changed", 0)] {
        let frames = (0..200).map(|_| {
            let output: String = seeds.by_ref().take(new_rows).map(row).collect();
            terminal.with(|emulator| emulator.feed(output.as_bytes()));
            timed(|| {
                let input = RawInput { screen_rect: Some(screen), ..RawInput::default() };
                let mut output =
                    ctx.run_ui(input, |ui| assert_eq!(view.show(ui, &terminal, &look).size, SIZE));
                output.textures_delta.clear();
                std::hint::black_box(ctx.tessellate(output.shapes, output.pixels_per_point));
            })
        });
        report(&format!("a frame of 200x60 in colour, {what}"), median(frames.collect()));
    }
}
