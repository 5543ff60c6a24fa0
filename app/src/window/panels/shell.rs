//! Where each panel goes.

use eframe::egui::{
    Align, Color32, CursorIcon, Id, Key, Layout, Rect, Role, Sense, Stroke, Ui, UiBuilder, WidgetInfo, vec2,
};

use super::{Frame, dialog, footer, launcher, map, tabs, troubles, welcome};
use crate::window::{
    commands::Command,
    scene::Scene,
    theme::Theme,
    view::{Side, View},
    widgets::{hold_keys, steps},
};

const FOOTER: f32 = 28.0;
const NARROWEST: f32 = 300.0;

/// The whole window.
pub fn show(ui: &mut Ui, scene: &Scene, view: &mut View) -> Vec<Command> {
    let theme = Theme::of(ui.ctx());
    let mut frame = Frame { scene, view, commands: Vec::new() };
    let whole = ui.max_rect();
    let (mut rest, bottom) = whole.split_top_bottom_at_y(whole.bottom() - FOOTER);
    let mut rules = vec![[bottom.left_top(), bottom.right_top()]];
    let troubles = troubles::Strip::new(ui, scene, whole.width());
    let strip;
    (rest, strip) = rest.split_top_bottom_at_y(rest.bottom() - troubles.height());

    if !frame.view.widened {
        let sidebar;
        (sidebar, rest) = rest.split_left_right_at_x(if whole.width() < 1100.0 { 190.0 } else { 228.0 });
        region(ui, "Launcher", sidebar, theme.sidebar, |ui| launcher::show(ui, &mut frame));
        rules.push([sidebar.right_top(), sidebar.right_bottom()]);
    }
    let has_tabs = scene.map(frame.view.map.as_ref()).is_some()
        || frame.view.page.is_some()
        || !scene.roster.sessions.is_empty()
        || !scene.board.jobs.is_empty();
    if !has_tabs {
        frame.view.keys = Side::Map;
    }
    let (left, right) = match (frame.view.widened.then_some(frame.view.keys), has_tabs) {
        (Some(Side::Map), _) | (_, false) => (Some(rest), None),
        (Some(Side::Work), true) => (None, Some(rest)),
        (None, true) => {
            let room = (rest.width() - NARROWEST).max(NARROWEST);
            let width = (rest.width() * *frame.view.layout.share()).clamp(NARROWEST, room);
            let (left, right) = rest.split_left_right_at_x(rest.left() + width.round());
            (Some(left), Some(right))
        }
    };
    if let Some(left) = left {
        region(ui, "Map", left, theme.surface, |ui| match scene.map(frame.view.map.as_ref()) {
            Some(shown) => map::show(ui, &mut frame, shown),
            None => welcome::show(ui, &mut frame),
        });
    }
    if let Some(right) = right {
        region(ui, "Tabs", right, theme.surface, |ui| tabs::show(ui, &mut frame));
    }
    region(ui, "Troubles", strip, theme.surface, |ui| troubles.show(ui, &mut frame));
    region(ui, "Footer", bottom, theme.sidebar, |ui| footer::show(ui, &mut frame));
    for rule in rules {
        ui.painter().line_segment(rule, theme.rule());
    }
    if let (Some(left), Some(_)) = (left, right) {
        divider(ui, frame.view, rest, left.right());
    }
    dialog::show(ui, &mut frame);
    frame.commands
}

/// A clipped part of the window.
pub fn region(ui: &mut Ui, name: &str, rect: Rect, fill: Color32, contents: impl FnOnce(&mut Ui)) {
    let builder = UiBuilder::new().id_salt(name).max_rect(rect).layout(Layout::top_down(Align::Min));
    let mut inner = ui.new_child(builder);
    inner.shrink_clip_rect(rect);
    // The window is cleared to the surface colour, and without a GPU every layer of paint costs.
    if fill != Theme::of(ui.ctx()).surface {
        inner.painter().rect_filled(rect, 0, fill);
    }
    contents(&mut inner);
}

fn divider(ui: &Ui, view: &mut View, both: Rect, x: f32) {
    let theme = Theme::of(ui.ctx());
    let grip = Rect::from_center_size([x, both.center().y].into(), vec2(7.0, both.height()));
    let response =
        ui.interact(grip, Id::unique("divider"), Sense::drag()).on_hover_cursor(CursorIcon::ResizeHorizontal);
    response.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, "Between the map and the tabs"));
    let mut moved = response.interact_pointer_pos().filter(|_| response.dragged()).map(|pointer| pointer.x);
    if hold_keys(ui, &response) {
        let steps = steps(ui, Key::ArrowLeft, Key::ArrowRight);
        moved = moved.or((steps != 0).then_some(x + 24.0 * steps as f32));
        if ui.input(|input| input.key_pressed(Key::Escape)) {
            view.give_keys(view.keys);
            ui.ctx().request_repaint();
        }
    }
    if let Some(x) = moved {
        *view.layout.share() = ((x - both.left()) / both.width()).clamp(0.1, 0.9);
        ui.ctx().request_repaint();
    }
    let active = response.hovered() || response.dragged() || response.has_focus();
    ui.painter().vline(x, both.y_range(), if active { Stroke::new(2.0, theme.accent) } else { theme.rule() });
}
