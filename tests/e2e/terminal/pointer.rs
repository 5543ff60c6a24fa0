use eframe::egui::{MouseWheelSource, MouseWheelUnit, PointerButton, TouchPhase};
use egui_kittest::kittest::Queryable;

use super::*;

const NONE: Modifiers = Modifiers::NONE;

fn cell(row: f32, column: f32) -> Pos2 {
    CORNER + vec2(column + 0.2, row + 0.5) * CELL
}

impl Pane {
    fn drag(&mut self, from: Pos2, to: Pos2, modifiers: Modifiers) -> String {
        let button =
            |pos, pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers };
        let events =
            [Event::PointerMoved(from), button(from, true), Event::PointerMoved(to), button(to, false)];
        events.map(|event| self.send([Event::ModifiersChanged(modifiers), event])).concat()
    }

    fn click(&mut self, at: Pos2, modifiers: Modifiers) -> String {
        self.drag(at, at, modifiers)
    }

    fn copy(&mut self) -> Option<&str> {
        self.0.state_mut().view.copy();
        self.0.step();
        self.copied()
    }

    fn offset(&self) -> usize {
        self.with(|emulator| emulator.frame().offset)
    }
}

#[test]
fn a_drag_selects_characters_and_more_clicks_a_word_and_a_line() {
    let mut pane = Pane::new("first line\r\nsecond line");
    pane.drag(cell(0.0, 6.0), cell(1.0, 3.0), NONE);
    assert_eq!(pane.copy(), Some("line\nsec"));
    for selected in [None, Some("second"), Some("second line\n")] {
        pane.click(cell(1.0, 2.0), NONE);
        assert_eq!(pane.copy(), selected);
    }
}

#[test]
fn a_program_that_asked_gets_the_pointer_unless_shift_is_held() {
    let mut pane = Pane::new("some words\x1b[?1002;1006h");
    assert_eq!(pane.drag(cell(0.0, 0.0), cell(0.0, 4.0), NONE), "\x1b[<0;1;1M\x1b[<32;5;1M\x1b[<0;5;1m");
    assert_eq!(pane.drag(cell(0.0, 0.0), cell(0.0, 4.0), Modifiers::SHIFT), "");
    assert_eq!(pane.copy(), Some("some"));
}

#[test]
fn focus_follows_a_click_and_not_the_pointer() {
    let mut pane = Pane::new("");
    pane.0.get_by_label("Elsewhere").focus();
    pane.0.run();
    pane.send([Event::PointerMoved(cell(1.0, 1.0))]);
    assert_eq!(pane.send(stroke(Key::A, NONE, "a")), "");
    pane.click(cell(1.0, 1.0), NONE);
    pane.send([Event::PointerGone]);
    assert_eq!(pane.send(stroke(Key::A, NONE, "a")), "a");
}

#[test]
fn a_link_opens_only_with_the_command_key_and_shows_where_it_goes() {
    let mut pane = Pane::new("\x1b]8;;https://real.test/\x07https://shown.test/\x1b]8;;\x07");
    pane.click(cell(0.0, 3.0), NONE);
    assert!(pane.0.state().links.is_empty());
    let drawn = pane.0.output().shapes.iter().any(|clipped| {
        matches!(&clipped.shape, eframe::egui::Shape::Text(text) if text.galley.text().ends_with("https://real.test/"))
    });
    assert!(drawn);
    pane.click(cell(0.0, 3.0), Modifiers::COMMAND);
    assert_eq!(pane.0.state().links, ["https://real.test/"]);
}

#[test]
fn the_wheel_the_scrollbar_and_the_keys_move_through_the_scrollback() {
    let mut pane = Pane::new(&"line\r\n".repeat(1005));
    let wheel = |unit, y| {
        let (phase, source) = (TouchPhase::Move, MouseWheelSource::Unknown);
        Event::MouseWheel { unit, delta: vec2(0.0, y), phase, source, modifiers: NONE }
    };
    pane.send([Event::PointerMoved(cell(1.0, 1.0))]);
    pane.send([wheel(MouseWheelUnit::Line, 1.0)]);
    assert_eq!(pane.offset(), 3);
    pane.send([wheel(MouseWheelUnit::Point, 10.0), wheel(MouseWheelUnit::Point, 10.0)]);
    assert_eq!(pane.offset(), 4);
    assert_eq!(pane.send(stroke(Key::PageUp, Modifiers::SHIFT, "")), "");
    assert_eq!(pane.offset(), 10);

    let track = pane.0.get_by_label("Scrollback").rect();
    pane.drag(track.center_bottom() - vec2(0.0, 10.0), track.center_top(), NONE);
    assert_eq!(pane.offset(), 1000);
    pane.0.step();
    assert_eq!(pane.send(stroke(Key::A, NONE, "a")), "a");
    assert_eq!(pane.offset(), 0);
}

#[test]
fn a_size_that_keeps_changing_is_passed_on_when_it_settles() {
    let mut pane = Pane::new("");
    let mut resize = |columns, frames| {
        pane.0.set_size(window_for(Size { columns, rows: 6 })).run_steps(frames);
        pane.with(|emulator| emulator.size().columns)
    };
    assert_eq!([resize(50, 1), resize(51, 1), resize(52, 1), resize(52, 12)], [50, 50, 50, 52]);
    pane.0.set_size(vec2(1.0, 1.0)).run_steps(20);
    assert_eq!(pane.with(|emulator| emulator.size()), Size { columns: 2, rows: 1 });
}
