//! The map as one column, grouped by what can be done about each row. Only the rows in sight are built.

mod rows;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use eframe::egui::{Event, Frame as Margins, Id, Key, Margin, Rect, ScrollArea, Ui, pos2, vec2};
use perseverance_core::model::{
    Map, Ticket,
    route::{self, SectionKind},
};

use self::rows::{Emphasis, draw};
use super::{Frame, map::MARGIN};
use crate::window::{
    commands::{Action, Command, verbs},
    scene::Scene,
    standing::type_name,
    theme::{Face, Theme},
    view::{Item, Side},
    widgets::{Line, Row, field, prose, steps},
};

const HEADING: f32 = 34.0;
/// What a row spends on its margins and mark, and on a Start button.
const AROUND_A_TITLE: f32 = 66.0;
const BUTTON: f32 = 64.0;

#[derive(Clone, Copy)]
enum Entry {
    Heading(SectionKind, usize),
    /// What to do with a map that has no ticket left to work.
    Step,
    Row(route::Row),
}

impl Entry {
    fn height(self) -> f32 {
        match self {
            Self::Heading(..) => HEADING,
            Self::Row(route::Row::Fog(_) | route::Row::OutOfScope(_)) => Row::SHORT + 2.0,
            Self::Step | Self::Row(_) => Row::TALL,
        }
    }

    fn item(self, map: &Map) -> Option<Item> {
        Some(match self {
            Self::Heading(..) => return None,
            Self::Step => Item::Map,
            Self::Row(route::Row::Spec) => Item::Spec,
            Self::Row(row @ route::Row::Fog(_)) => Item::Fog(text(map, row).to_owned()),
            Self::Row(row @ route::Row::OutOfScope(_)) => Item::OutOfScope(text(map, row).to_owned()),
            Self::Row(route::Row::Ticket(at)) => Item::Ticket(map.tickets[at].source.clone()),
        })
    }
}

fn text(map: &Map, row: route::Row) -> &str {
    match row {
        route::Row::Ticket(at) => &map.tickets[at].title,
        route::Row::Fog(at) => map.fog.as_ref().map_or("", |fog| &fog[at]),
        route::Row::OutOfScope(at) => &map.out_of_scope[at],
        route::Row::Spec => map.spec.as_ref().map_or("", |spec| &spec.title),
    }
}

/// The width of each ticket's title and number on one line. Laying out every title in every frame would cost
/// too much, so they are added up from their letters, once for each read of the map.
fn title_widths(ui: &Ui, map: &Arc<Map>) -> Arc<[f32]> {
    let id = Id::unique("title widths");
    let kept = ui.data(|data| data.get_temp::<(Arc<Map>, Arc<[f32]>)>(id));
    if let Some((_, widths)) = kept.filter(|(measured, _)| Arc::ptr_eq(measured, map)) {
        return widths;
    }
    let (font, mut letters) = (Face::Strong.font(), HashMap::new());
    let widths: Arc<[f32]> = ui.ctx().fonts_mut(|fonts| {
        let mut width = |letter| *letters.entry(letter).or_insert_with(|| fonts.glyph_width(&font, letter));
        let line = |ticket: &Ticket| {
            ticket.title.chars().take(300).chain(ticket.id.label().chars()).map(&mut width).sum()
        };
        map.tickets.iter().map(line).collect()
    });
    ui.data_mut(|data| data.insert_temp(id, (map.clone(), widths.clone())));
    widths
}

fn entries(scene: &Scene, map: &Map, filter: &str) -> Vec<Entry> {
    let words: Vec<_> = filter.split_whitespace().map(str::to_lowercase).collect();
    let matches = |row: &route::Row| {
        let about = match *row {
            route::Row::Ticket(at) => {
                let ticket = &map.tickets[at];
                format!(
                    "{} {} {}",
                    ticket.id.label(),
                    type_name(ticket),
                    ticket.gist.as_deref().unwrap_or_default()
                )
            }
            _ => String::new(),
        };
        let all = format!("{} {about}", text(map, *row)).to_lowercase();
        words.iter().all(|word| all.contains(word))
    };
    let mut entries =
        Vec::from_iter((words.is_empty() && verbs::verb_for_phase(map).is_some()).then_some(Entry::Step));
    for mut section in route::sections(map, &|ticket| scene.holds(ticket)) {
        // A line that is written twice is one item, and the arrows could never leave it.
        let mut lines = HashSet::new();
        section.rows.retain(|&row| matches!(row, route::Row::Ticket(_)) || lines.insert(text(map, row)));
        section.rows.retain(|row| words.is_empty() || matches(row));
        entries
            .extend((!section.rows.is_empty()).then_some(Entry::Heading(section.kind, section.rows.len())));
        entries.extend(section.rows.into_iter().map(Entry::Row));
    }
    entries
}

pub fn show(ui: &mut Ui, frame: &mut Frame, map: &Arc<Map>, has_keys: bool) {
    let typed = |event: &Event| matches!(event, Event::Text(text) if text == "/");
    if has_keys && ui.input(|input| input.events.iter().any(typed)) {
        ui.input_mut(|input| input.events.retain(|event| !typed(event)));
        frame.view.filter.get_or_insert_default();
        frame.view.wants_filter = true;
    }
    let (filtering, entered) = filter(ui, frame, has_keys);
    let entries = entries(frame.scene, map, frame.view.filter.as_deref().unwrap_or_default());
    let selected = frame.view.selection.as_ref().and_then(|wanted| {
        entries.iter().position(|entry| match (entry, wanted) {
            (Entry::Row(route::Row::Ticket(at)), Item::Ticket(source)) => map.tickets[*at].source == *source,
            (Entry::Row(route::Row::Ticket(_)), _) => false,
            _ => entry.item(map).as_ref() == Some(wanted),
        })
    });
    if entered && selected.is_some() {
        frame.send(Command::Act(Action::Main));
    }
    if (has_keys || filtering)
        && let Some(item) = moved(ui, &entries, selected, filtering).and_then(|at| entries[at].item(map))
    {
        frame.send(Command::Select(item));
    }

    ScrollArea::vertical().id_salt(&map.id).auto_shrink(false).show(ui, |ui| {
        let (next, widths, room) =
            (frame.scene.next(map), title_widths(ui, map), ui.available_width() - AROUND_A_TITLE);
        let next_at = next.and_then(|ticket| map.position(&ticket.id));
        let height = |entry: &Entry| {
            let wraps = match *entry {
                Entry::Row(route::Row::Ticket(at)) => {
                    widths[at] > room - if next_at == Some(at) { BUTTON } else { 0.0 }
                }
                Entry::Row(row @ (route::Row::Fog(_) | route::Row::OutOfScope(_))) => {
                    Line::new(text(map, row), Face::Body, Theme::of(ui.ctx()).muted)
                        .fit(ui, room + 6.0)
                        .elided
                }
                _ => false,
            };
            entry.height() + if wraps { Row::SECOND_LINE } else { 0.0 }
        };
        let heights: Vec<f32> = entries.iter().map(height).collect();
        let total: f32 = heights.iter().sum();
        let (_, all) = ui.allocate_space(vec2(ui.available_width(), total + 8.0));
        let column = all.shrink2(vec2(f32::from(MARGIN) - Row::PADDING, 0.0));
        let mut top = all.top() + if matches!(entries.first(), Some(Entry::Step)) { 6.0 } else { -2.0 };
        for (at, &entry) in entries.iter().enumerate() {
            let rect = Rect::from_min_size(pos2(column.left(), top), vec2(column.width(), heights[at]));
            top = rect.bottom();
            if selected == Some(at) && std::mem::take(&mut frame.view.reveal) {
                ui.scroll_to_rect(rect.expand2(vec2(0.0, HEADING)), None);
            }
            if ui.is_rect_visible(rect) {
                draw(
                    ui,
                    frame,
                    map,
                    entry,
                    rect,
                    Emphasis { selected: selected == Some(at), next, has_keys },
                );
            }
        }
        if entries.is_empty() {
            let why =
                if frame.view.filter.is_some() { "Nothing matches." } else { "This map has nothing on it." };
            Margins::new()
                .inner_margin(MARGIN)
                .show(ui, |ui| prose(ui, why, Face::Body, Theme::of(ui.ctx()).muted));
        }
    });
}

/// The field that `/` opens. Says whether it has the keys, and whether Enter was pressed in it.
fn filter(ui: &mut Ui, frame: &mut Frame, map_has_keys: bool) -> (bool, bool) {
    let Some(text) = &mut frame.view.filter else { return (false, false) };
    let margins = Margins::new().inner_margin(Margin { left: MARGIN, right: MARGIN, top: 2, bottom: 0 });
    let response = margins.show(ui, |ui| field(ui, "Filter the Route", text, "Filter", Face::Body)).inner;
    if std::mem::take(&mut frame.view.wants_filter) {
        response.request_focus();
        ui.ctx().request_repaint();
    }
    let pressed = |key| ui.input(|input| input.key_pressed(key));
    if (response.lost_focus() || map_has_keys) && pressed(Key::Escape) {
        frame.view.filter = None;
        frame.view.reveal = true;
        frame.view.give_keys(Side::Map);
    } else if response.lost_focus() && pressed(Key::Enter) {
        frame.view.give_keys(Side::Map);
        return (false, true);
    }
    (response.has_focus(), false)
}

/// Where the keys move the selection. It does not wrap.
fn moved(ui: &Ui, entries: &[Entry], selected: Option<usize>, filtering: bool) -> Option<usize> {
    let page = (ui.available_height() / Row::TALL) as isize - 1;
    let ends = if filtering { 0 } else { steps(ui, Key::Home, Key::End) };
    let steps = steps(ui, Key::ArrowUp, Key::ArrowDown)
        + page * steps(ui, Key::PageUp, Key::PageDown)
        + entries.len() as isize * ends;
    if steps == 0 && !(filtering && selected.is_none()) {
        return None;
    }
    let rows: Vec<_> = (0..entries.len()).filter(|&at| !matches!(entries[at], Entry::Heading(..))).collect();
    let place = rows
        .iter()
        .position(|&at| Some(at) == selected)
        .map_or(0, |place| place.saturating_add_signed(steps));
    rows.get(place).or(rows.last()).copied()
}
