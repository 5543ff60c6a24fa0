//! The work side: the Ticket, each session, and at most one other page.

use eframe::egui::{
    Id, Key, Rect, Role, ScrollArea, Sense, Stroke, Ui, WidgetInfo, pos2, scroll_area::ScrollBarVisibility,
    vec2,
};

use super::{Frame, changes, diagnostics, keys, markdown, session, settings, shell::region, ticket};
use crate::window::{
    commands::{Command, verbs},
    loops,
    standing::Standing,
    terminal,
    theme::{Face, Theme},
    tools,
    view::{Page, Side, Tab},
    widgets::{Button, Line, Mark, focus_ring, page, spread},
};

const HEIGHT: f32 = 37.0;

struct Handle {
    tab: Tab,
    title: String,
    standing: Option<Standing>,
    close: Option<Command>,
}

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    let (strip, body) = ui.max_rect().split_top_bottom_at_y(ui.max_rect().top() + HEIGHT);
    let mut handles = vec![Handle { tab: Tab::Ticket, title: "Ticket".into(), standing: None, close: None }];
    handles.extend(scene.roster.sessions.iter().map(|session| Handle {
        tab: Tab::Session(session.record.id),
        title: session.record.title(),
        standing: Some(Standing::of_session(session)),
        close: Some(verbs::close(scene, session)),
    }));
    handles.extend(scene.board.jobs.iter().map(|job| Handle {
        tab: Tab::Run(job.id),
        title: job.title(),
        standing: Some(loops::offers::standing(job)),
        close: Some(loops::offers::close(job)),
    }));
    handles.extend(frame.view.page.as_ref().map(|page| Handle {
        tab: Tab::Page,
        title: page.title().into(),
        standing: None,
        close: Some(Command::ClosePage),
    }));
    region(ui, "Strip", strip, theme.sidebar, |ui| {
        ui.painter().hline(strip.x_range(), strip.bottom() - 0.5, theme.rule());
        let widest = ((strip.width() - 72.0) / (handles.len() - 1).max(1) as f32).clamp(120.0, 260.0);
        ui.style_mut().always_scroll_the_only_direction = true;
        ScrollArea::horizontal().scroll_bar_visibility(ScrollBarVisibility::AlwaysHidden).show(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            ui.horizontal_top(|ui| handles.into_iter().for_each(|each| handle(ui, frame, each, widest)));
        });
    });

    let screen = body.size() - vec2(0.0, session::BAR);
    frame.view.terminal_size = Some(terminal::fitting(ui.ctx(), screen, scene.settings.font_size.into()));
    region(ui, "Body", body, theme.surface, |ui| {
        if let Some(shown) = frame.view.session().and_then(|id| scene.roster.get(id)) {
            return session::show(ui, frame, shown);
        }
        scroll_by_keys(ui, frame);
        if let Some(job) = frame.view.run().and_then(|id| scene.board.job(id)) {
            return page(ui, job.id, |ui| loops::run::show(ui, frame, job));
        }
        match frame.view.page.clone().filter(|_| frame.view.tab == Tab::Page) {
            None => ticket::show(ui, frame),
            Some(Page::Changes) => page(ui, "changes", |ui| changes::show(ui, frame)),
            Some(Page::Loops) => page(ui, "loops", |ui| loops::page::show(ui, frame)),
            Some(Page::Diagnostics) => page(ui, "diagnostics", |ui| diagnostics::show(ui, frame)),
            Some(Page::Settings) => page(ui, "settings", |ui| settings::show(ui, frame)),
            Some(Page::Tools(whose)) => page(ui, "tools", |ui| tools::show(ui, frame, &whose)),
            Some(Page::Keys) => page(ui, "keys", |ui| keys::show(ui, frame)),
            Some(Page::Text { title, text, file }) => page(ui, &title, |ui| {
                let buttons = |ui: &mut Ui| {
                    frame.button(ui, Button::new("Copy"), Command::Copy(text.to_string()));
                    file.into_iter().for_each(|file| {
                        frame.button(ui, Button::new("Show in folder"), Command::Reveal(file))
                    });
                };
                spread(ui, buttons, |ui| _ = Line::new(&title, Face::Title, theme.text).show(ui, 1));
                markdown::verbatim(ui, &text);
            }),
        }
    });
}

/// A page has no one control to give the keys to, so it takes them itself.
fn scroll_by_keys(ui: &mut Ui, frame: &mut Frame) {
    if !frame.hold_side(ui, Side::Work, "Page") {
        return;
    }
    let presses = |key| ui.input(|input| input.num_presses(key)) as f32;
    let screen = ui.max_rect().height() * 0.85;
    let up = 48.0 * (presses(Key::ArrowUp) - presses(Key::ArrowDown))
        + screen * (presses(Key::PageUp) - presses(Key::PageDown));
    if up != 0.0 {
        ui.scroll_with_delta(vec2(0.0, up));
    }
    if presses(Key::Escape) > 0.0 {
        frame.send(if frame.view.tab == Tab::Page {
            Command::ClosePage
        } else {
            Command::GiveKeys(Side::Map)
        });
    }
}

fn handle(ui: &mut Ui, frame: &mut Frame, handle: Handle, widest: f32) {
    let theme = Theme::of(ui.ctx());
    let chosen = frame.view.tab == handle.tab;
    let left = 14.0 + if handle.standing.is_some() { Mark::SIZE + 8.0 } else { 0.0 };
    let right = if handle.close.is_some() { 28.0 } else { 14.0 };
    let ink = if chosen { theme.text } else { theme.muted };
    let title = Line::new(&handle.title, Face::Body, ink).fit(ui, widest - left - right);
    let (_, rect) = ui.allocate_space(vec2((left + title.size().x + right).round(), HEIGHT));
    let id = Id::unique(("tab", handle.tab));
    let response = ui.interact(rect, id, Sense::click());
    let state = handle.standing.as_ref().map(|standing| format!(", {}", standing.word)).unwrap_or_default();
    response
        .widget_info(|| WidgetInfo::selected(Role::Tab, true, chosen, format!("{}{state}", handle.title)));

    let painter = ui.painter();
    if chosen {
        painter.rect_filled(rect, 0, theme.surface);
        let colour = if frame.view.keys == Side::Work { theme.accent } else { theme.edge };
        painter.rect_filled(rect.with_max_y(rect.top() + 2.0), 0, colour);
        let (last, named) = (Id::unique("the tab last shown"), id.with(&handle.title));
        if ui.data_mut(|data| data.get_temp(last) != Some(named)) {
            ui.data_mut(|data| data.insert_temp(last, named));
            response.scroll_to_me(None);
        }
    }
    painter.vline(rect.right() - 0.5, rect.y_range(), theme.rule());
    if let Some(standing) = handle.standing {
        standing.mark.paint(
            painter,
            pos2(rect.left() + 14.0 + Mark::SIZE / 2.0, rect.center().y),
            Mark::SIZE,
            theme,
        );
    }
    painter.galley(pos2(rect.left() + left, rect.center().y - title.size().y / 2.0), title, ink);
    focus_ring(ui, &response, rect.shrink(2.0));
    if response.clicked() {
        frame.send(Command::Show(handle.tab));
    }
    let Some(close) = handle.close else { return };
    let cross = Rect::from_center_size(pos2(rect.right() - 15.0, rect.center().y), vec2(18.0, 18.0));
    let closer = ui.interact(cross, id.with("close"), Sense::CLICK);
    closer.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Close {}", handle.title)));
    if closer.hovered() {
        painter.rect_filled(cross, 4, theme.line);
    }
    let (arms, stroke) = (cross.shrink(6.0), Stroke::new(1.2, theme.muted));
    painter.line_segment([arms.left_top(), arms.right_bottom()], stroke);
    painter.line_segment([arms.right_top(), arms.left_bottom()], stroke);
    if closer.clicked() || response.middle_clicked() {
        frame.send(close);
    }
}
