//! The row of tabs over the work side.

use eframe::egui::{
    Id, Rect, Role, ScrollArea, Sense, Stroke, Ui, WidgetInfo, pos2, scroll_area::ScrollBarVisibility, vec2,
};

use super::Frame;
use crate::window::{
    commands::{Command, verbs},
    loops,
    standing::Standing,
    theme::{Face, Theme},
    view::{Side, Tab},
    widgets::{Line, Mark, focus_ring, visible},
};

pub const HEIGHT: f32 = 37.0;
const MARGIN: f32 = 14.0;
/// The width of the Ticket tab, which never shrinks.
const FIRST: f32 = 72.0;
const WIDEST: f32 = 260.0;
/// With less room than this for each, the others give way to the tab on screen.
const ROOMY: f32 = 150.0;
const CHOSEN_IN_A_CROWD: f32 = 200.0;
/// A tab with less room than this for its title shows only its mark.
const SHORTEST_TITLE: f32 = 44.0;

struct Handle {
    tab: Tab,
    title: String,
    standing: Option<Standing>,
    close: Option<Command>,
}

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    let (scene, strip) = (frame.scene, ui.max_rect());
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
    let (room, count) = (strip.width() - FIRST, handles.len() as f32 - 1.0);
    let each = (room / count).min(WIDEST);
    let (chosen, others) = if each >= ROOMY || frame.view.tab == Tab::Ticket {
        (each, each)
    } else {
        (CHOSEN_IN_A_CROWD, (room - CHOSEN_IN_A_CROWD) / (count - 1.0).max(1.0))
    };
    ui.painter().hline(strip.x_range(), strip.bottom() - 0.5, Theme::of(ui.ctx()).rule());
    ui.style_mut().always_scroll_the_only_direction = true;
    ScrollArea::horizontal().scroll_bar_visibility(ScrollBarVisibility::AlwaysHidden).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.horizontal_top(|ui| {
            for each in handles {
                let widest = if each.tab == frame.view.tab { chosen } else { others };
                handle(ui, frame, each, widest);
            }
        });
    });
}

fn handle(ui: &mut Ui, frame: &mut Frame, handle: Handle, widest: f32) {
    let theme = Theme::of(ui.ctx());
    let chosen = frame.view.tab == handle.tab;
    let has_cross = handle.close.is_some() && widest >= ROOMY;
    let left = MARGIN + if handle.standing.is_some() { Mark::SIZE + 8.0 } else { 0.0 };
    let right = if has_cross { 2.0 * MARGIN } else { MARGIN };
    let ink = if chosen { theme.text } else { theme.muted };
    let room = (widest - left - right).max(if handle.standing.is_none() { FIRST } else { 0.0 });
    let title = (room >= SHORTEST_TITLE).then(|| Line::new(&handle.title, Face::Body, ink).fit(ui, room));
    let width = title.as_ref().map_or(Mark::SIZE + 2.0 * MARGIN, |title| left + title.size().x + right);
    let (_, rect) = ui.allocate_space(vec2(width.round(), HEIGHT));
    let id = Id::unique(("tab", handle.tab));
    let mut response = ui.interact(rect, id, Sense::click());
    if title.as_ref().is_none_or(|title| title.elided) {
        response = response.on_hover_text(visible(&handle.title));
    }
    let state = handle.standing.as_ref().map(|standing| format!(", {}", standing.word)).unwrap_or_default();
    response
        .widget_info(|| WidgetInfo::selected(Role::Tab, true, chosen, format!("{}{state}", handle.title)));

    let painter = ui.painter();
    if chosen {
        painter.rect_filled(rect, 0, theme.surface);
        let colour = if frame.view.keys == Side::Work { theme.accent } else { theme.edge };
        painter.rect_filled(rect.with_max_y(rect.top() + 2.0), 0, colour);
        let (last, named) =
            (Id::unique("the tab last shown"), id.with((&handle.title, ui.clip_rect().width() as u32)));
        if ui.data_mut(|data| data.get_temp(last) != Some(named)) {
            ui.data_mut(|data| data.insert_temp(last, named));
            response.scroll_to_me(None);
        }
    }
    painter.vline(rect.right() - 0.5, rect.y_range(), theme.rule());
    if let Some(standing) = handle.standing {
        standing.mark.paint(
            painter,
            pos2(rect.left() + MARGIN + Mark::SIZE / 2.0, rect.center().y),
            Mark::SIZE,
            theme,
        );
    }
    if let Some(title) = title {
        painter.galley(pos2(rect.left() + left, rect.center().y - title.size().y / 2.0), title, ink);
    }
    focus_ring(ui, &response, rect.shrink(2.0));
    if response.clicked() {
        frame.send(Command::Show(handle.tab));
    }
    if response.double_clicked() && chosen {
        frame.send(Command::Widen);
    }
    let Some(close) = handle.close else { return };
    if response.middle_clicked() {
        frame.send(close.clone());
    }
    if !has_cross {
        return;
    }
    let cross = Rect::from_center_size(pos2(rect.right() - 15.0, rect.center().y), vec2(18.0, 18.0));
    let closer = ui.interact(cross, id.with("close"), Sense::CLICK);
    closer.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Close {}", handle.title)));
    if closer.hovered() {
        painter.rect_filled(cross, 4, theme.line);
    }
    let (arms, stroke) = (cross.shrink(6.0), Stroke::new(1.2, theme.muted));
    painter.line_segment([arms.left_top(), arms.right_bottom()], stroke);
    painter.line_segment([arms.right_top(), arms.left_bottom()], stroke);
    if closer.clicked() {
        frame.send(close);
    }
}
