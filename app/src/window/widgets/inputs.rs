use std::ops::RangeInclusive;

use eframe::egui::{
    Frame, Label, Margin, Popup, Rect, Response, RichText, Role, Sense, Stroke, StrokeKind, TextEdit, Ui,
    WidgetInfo, pos2, vec2,
};

use super::{Button, Line, Row, focus_ring};
use crate::window::theme::{Face, RADIUS, Theme};

fn dressed(ui: &mut Ui, edit: TextEdit, name: &str, hint: &str) -> Response {
    let theme = Theme::of(ui.ctx());
    let frame = Frame::new()
        .fill(theme.raised)
        .stroke(theme.rule())
        .corner_radius(RADIUS)
        .inner_margin(Margin::symmetric(8, 5));
    let edit =
        edit.frame(frame).desired_width(f32::INFINITY).hint_text(RichText::new(hint).color(theme.muted));
    let response = ui.add(edit).accessible_name(name);
    if response.has_focus() {
        ui.painter().rect_stroke(response.rect, RADIUS, Stroke::new(1.0, theme.accent), StrokeKind::Inside);
    }
    response
}

/// One line of text, as wide as there is room.
pub fn field(ui: &mut Ui, name: &str, text: &mut String, hint: &str, face: Face) -> Response {
    dressed(ui, TextEdit::singleline(text).id_salt(name).font(face.font()), name, hint)
}

/// Several lines. Shift+Enter breaks a line, which leaves Enter to the dialog around it.
pub fn area(ui: &mut Ui, name: &str, text: &mut String, hint: &str, rows: usize) -> Response {
    let break_line =
        eframe::egui::KeyboardShortcut::new(eframe::egui::Modifiers::SHIFT, eframe::egui::Key::Enter);
    dressed(ui, TextEdit::multiline(text).id_salt(name).desired_rows(rows).return_key(break_line), name, hint)
}

/// A few choices side by side. Gives the one that was pressed.
pub fn segmented<T: Copy + PartialEq>(ui: &mut Ui, choices: &[(T, &str)], chosen: T) -> Option<T> {
    let theme = Theme::of(ui.ctx());
    let galleys = choices.iter().map(|&(value, name)| {
        Line::new(name, Face::Control, if value == chosen { theme.text } else { theme.muted }).fit(ui, 200.0)
    });
    let galleys: Vec<_> = galleys.collect();
    let width: f32 = galleys.iter().map(|galley| galley.size().x.ceil() + 18.0).sum();
    let (id, whole) = ui.allocate_space(vec2(width + 4.0, 25.0));
    ui.painter().rect_filled(whole, RADIUS, theme.raised);
    let (mut left, mut pressed) = (whole.left() + 2.0, None);
    for (&(value, name), galley) in choices.iter().zip(galleys) {
        let rect =
            Rect::from_min_size(pos2(left, whole.top() + 2.0), vec2(galley.size().x.ceil() + 18.0, 21.0));
        left = rect.right();
        let response = ui.interact(rect, id.with(name), Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, value == chosen, name));
        if value == chosen {
            ui.painter().rect(rect, RADIUS - 1, theme.surface, theme.rule(), StrokeKind::Inside);
        }
        ui.painter().galley(rect.center() - galley.size() / 2.0, galley, theme.text);
        focus_ring(ui, &response, rect.expand(2.0));
        pressed = pressed.or(response.clicked().then_some(value));
    }
    pressed
}

/// On or off. Says whether it was pressed.
pub fn switch(ui: &mut Ui, name: &str, on: bool) -> bool {
    let theme = Theme::of(ui.ctx());
    let (rect, response) = ui.allocate_exact_size(vec2(34.0, 20.0), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Switch, true, on, name));
    ui.painter().rect_filled(rect, 10, if on { theme.accent } else { theme.edge });
    let knob = pos2(if on { rect.right() - 10.0 } else { rect.left() + 10.0 }, rect.center().y);
    ui.painter().circle_filled(knob, 7.0, theme.surface);
    focus_ring(ui, &response, rect.expand(3.0));
    response.clicked()
}

/// A number between a minus and a plus, for a right-to-left line. Gives the new value.
pub fn stepper(ui: &mut Ui, name: &str, value: u8, range: RangeInclusive<u8>) -> Option<u8> {
    let more = Button::new("+").named(&format!("Raise {name}")).enabled(value < *range.end()).clicked(ui);
    let number = Line::new(&value.to_string(), Face::Strong, Theme::of(ui.ctx()).text).fit(ui, f32::INFINITY);
    ui.add_sized([20.0, Button::HEIGHT], Label::new(number).selectable(false));
    let less = Button::new("−").named(&format!("Lower {name}")).enabled(value > *range.start()).clicked(ui);
    (more || less).then(|| if more { value + 1 } else { value - 1 })
}

/// A button that opens a list of [`menu_item`]s.
pub fn menu(ui: &mut Ui, text: &str, name: &str, items: impl FnOnce(&mut Ui)) {
    let response = Button::new(&format!("{text}    ")).named(name).show(ui);
    let tip = response.rect.right_center() + vec2(-14.0, 2.0);
    let stroke = Stroke::new(1.3, Theme::of(ui.ctx()).muted);
    ui.painter().line(vec![tip + vec2(-3.5, -3.5), tip, tip + vec2(3.5, -3.5)], stroke);
    popup(&response, name, items);
}

/// The list of [`menu_item`]s that `button` opens.
pub fn popup(button: &Response, name: &str, items: impl FnOnce(&mut Ui)) {
    Popup::menu(button).gap(4.0).accessible_name(name).show(|ui| {
        Frame::new().inner_margin(Margin::symmetric(Row::PADDING as i8, 0)).show(ui, |ui| {
            ui.set_width(224.0);
            ui.spacing_mut().item_spacing.y = 0.0;
            items(ui);
        });
    });
}

pub fn menu_item(ui: &mut Ui, text: &str, note: Option<&str>, chosen: bool) -> bool {
    let theme = Theme::of(ui.ctx());
    let trailing = note.map(|note| Line::new(note, Face::Small, theme.muted));
    let row = Row { trailing, selected: chosen, ..Row::new(Line::new(text, Face::Body, theme.text)) };
    let clicked = row.show(ui).clicked();
    if clicked {
        ui.close();
    }
    clicked
}

/// One of a list, shown by its name. Gives the one that was picked.
pub fn select<T: Clone + PartialEq>(
    ui: &mut Ui,
    name: &str,
    choices: &[(T, String)],
    chosen: &T,
) -> Option<T> {
    let shown = choices.iter().find(|(value, _)| value == chosen).map_or("Choose", |(_, text)| text);
    let mut picked = None;
    menu(ui, shown, name, |ui| {
        for (value, text) in choices {
            if menu_item(ui, text, None, value == chosen) {
                picked = Some(value.clone());
            }
        }
    });
    picked
}
