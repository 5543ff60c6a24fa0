//! The sidebar: every session, then the folders with their maps.

use std::path::Path;

use eframe::egui::{Color32, Frame as Margins, Margin, ScrollArea, Ui, vec2};
use perseverance_core::{
    model::{Phase, Tracker},
    session::folder_name,
    tracker::MapSummary,
};

use super::{Frame, shell::region};
use crate::window::{
    commands::{Action, Command},
    loops::offers,
    scene::Listed,
    standing::Standing,
    theme::{Face, RADIUS, Theme},
    view::{Page, Tab},
    widgets::{Line, Row, heading},
};

const PAGES: &[Page] = &[Page::Loops, Page::Diagnostics, Page::Settings];
const INDENT: f32 = 12.0;

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    let theme = Theme::of(ui.ctx());
    let whole = ui.max_rect();
    let (top, rest) = whole.split_top_bottom_at_y(whole.top() + 42.0);
    let (list, pages) = rest.split_top_bottom_at_y(rest.bottom() - PAGES.len() as f32 * Row::SHORT - 14.0);

    region(ui, "Go to", top, theme.sidebar, |ui| {
        let field = top.shrink2(vec2(8.0, 0.0)).with_min_y(top.top() + 10.0).with_max_y(top.top() + 38.0);
        ui.painter().rect_filled(field, RADIUS, theme.raised);
        let roomy = field.width() > 200.0 || frame.scene.platform == perseverance_core::Platform::MacOs;
        let name = Line::new(if roomy { "Go to anything" } else { "Go to…" }, Face::Body, theme.muted);
        let row = Row {
            trailing: Some(Line::new(&Action::Palette.keys(frame.scene), Face::Small, theme.muted)),
            ..Row::new(name)
        };
        if row.show_at(ui, field, ui.make_persistent_id("palette"), eframe::egui::Sense::click()).clicked() {
            frame.send(Command::Act(Action::Palette));
        }
    });
    region(ui, "List", list, theme.sidebar, |ui| {
        let scrolled = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            rows(ui, |ui| {
                sessions(ui, frame);
                runs(ui, frame);
                folders(ui, frame);
            });
        });
        if scrolled.content_size.y > list.height() {
            ui.painter().hline(list.x_range(), list.bottom() - 0.5, theme.rule());
        }
    });
    region(ui, "Pages", pages, theme.sidebar, |ui| {
        rows(ui, |ui| {
            for page in PAGES {
                let row = Row::new(Line::new(page.title(), Face::Body, theme.muted));
                if (Row { selected: frame.view.shows(page), ..row }).show(ui).clicked() {
                    frame.send(Command::ShowPage(page.clone()));
                }
            }
        });
    });
}

fn rows(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    Margins::new().inner_margin(Margin::symmetric(16, 4)).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        contents(ui);
    });
}

fn section(ui: &mut Ui, name: &str, count: Option<usize>) {
    ui.add_space(6.0);
    heading(ui, name, count);
    ui.add_space(6.0);
}

fn sessions(ui: &mut Ui, frame: &mut Frame) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    if scene.roster.sessions.is_empty() {
        return;
    }
    section(ui, "Sessions", Some(scene.roster.sessions.len()));
    for session in scene.by_urgency() {
        let (record, urgent) = (&session.record, scene.urgency(session).is_some());
        let ink = if session.is_live() { theme.text } else { theme.muted };
        let row =
            work_row(theme, (&record.title(), ink), &Standing::of_session(session), &record.folder, urgent);
        if ui.push_id(session.record.id, |ui| row.show(ui)).inner.clicked() {
            frame.send(Command::Show(Tab::Session(session.record.id)));
        }
    }
    ui.add_space(8.0);
}

fn work_row(
    theme: &Theme,
    (title, ink): (&str, Color32),
    standing: &Standing,
    folder: &Path,
    urgent: bool,
) -> Row {
    let title = Line::new(title, if urgent { Face::Strong } else { Face::Body }, ink);
    let word = Line::default().fact(
        &standing.word,
        if urgent { standing.colour(theme) } else { theme.muted },
        theme,
    );
    let detail = Some(word.fact(&folder_name(folder), theme.muted, theme));
    Row { mark: Some(standing.mark), detail, ..Row::new(title) }
}

fn runs(ui: &mut Ui, frame: &mut Frame) {
    let mut jobs: Vec<_> =
        frame.scene.board.jobs.iter().filter(|job| job.is_holding() || job.is_busy()).collect();
    if jobs.is_empty() {
        return;
    }
    let theme = Theme::of(ui.ctx());
    jobs.sort_by_key(|job| !job.needs_you());
    section(ui, "Unattended", Some(jobs.len()));
    for job in jobs {
        let row =
            work_row(theme, (&job.title(), theme.text), &offers::standing(job), &job.folder, job.needs_you());
        if ui.push_id(job.id, |ui| row.show(ui)).inner.clicked() {
            frame.send(Command::Show(Tab::Run(job.id)));
        }
    }
    ui.add_space(8.0);
}

fn folders(ui: &mut Ui, frame: &mut Frame) {
    let (scene, theme) = (frame.scene, Theme::of(ui.ctx()));
    section(ui, "Folders", None);
    for folder in &scene.folders {
        let is_open = scene.folder() == Some(&folder.path);
        let unfolded = frame.view.unfolded.contains(&folder.path);
        let on_screen = |map: &MapSummary| is_open && frame.view.map.as_ref() == Some(&map.id);
        let (listed, folded): (Vec<_>, Vec<_>) = (folder.maps.iter().filter(|_| !folder.missing))
            .partition(|map| unfolded || on_screen(map) || map.phase != Phase::Done);
        let folds = !folded.is_empty() || unfolded;
        let charts = is_open && !folder.missing;
        let height = Row::SHORT * (1 + listed.len() + usize::from(folds) + usize::from(charts)) as f32;
        if !ui.is_rect_visible(ui.cursor().with_max_y(ui.cursor().top() + height).expand(2.0 * Row::SHORT)) {
            ui.add_space(height);
            continue;
        }
        ui.push_id(&folder.path, |ui| {
            let selected = is_open && frame.view.map.is_none();
            if (Row { selected, ..folder_row(folder, &scene.folders, theme) })
                .show(ui)
                .on_hover_text(folder.path.to_string_lossy())
                .clicked()
            {
                frame.send(Command::ShowFolder(folder.path.clone(), None));
            }
            for map in listed {
                let selected = is_open && frame.view.map.as_ref() == Some(&map.id);
                let title = Line::new(&map.title, Face::Body, theme.text);
                let row =
                    Row { selected, indent: INDENT, trailing: Some(progress(map, theme)), ..Row::new(title) };
                if row.show(ui).clicked() {
                    frame.send(Command::ShowFolder(folder.path.clone(), Some(map.id.clone())));
                }
            }
            let fold =
                if unfolded { "Hide finished".to_owned() } else { format!("{} finished…", folded.len()) };
            if folds && quiet_row(ui, &fold, INDENT) {
                frame.send(Command::Unfold(folder.path.clone()));
            }
            if charts && quiet_row(ui, "+ Chart a new map", INDENT) {
                frame.send(Command::Act(Action::Chart));
            }
        });
    }
    if quiet_row(ui, "+ Open folder…", 0.0) {
        frame.send(Command::PickFolder);
    }
}

fn quiet_row(ui: &mut Ui, text: &str, indent: f32) -> bool {
    let line = Line::new(text, Face::Body, Theme::of(ui.ctx()).muted);
    Row { indent, ..Row::new(line) }.show(ui).clicked()
}

fn folder_row(folder: &Listed, all: &[Listed], theme: &Theme) -> Row {
    let (name, path) = (folder_name(&folder.path), &folder.path);
    let has_namesake =
        all.iter().any(|other| other.path.file_name() == path.file_name() && other.path != *path);
    let place = path.parent().filter(|_| has_namesake).map(|parent| format!("in {}", folder_name(parent)));
    let uses = |tracker| folder.maps.iter().any(|map| map.tracker == tracker);
    let (title, note, colour) = match (uses(Tracker::GitHub), uses(Tracker::Markdown)) {
        _ if folder.missing => (Line::new(&name, Face::Body, theme.muted), "missing", theme.attention),
        (github, markdown) => {
            let trackers = [["", "Markdown"], ["GitHub", "Both"]][usize::from(github)][usize::from(markdown)];
            (Line::new(&name, Face::Bold, theme.text), trackers, theme.muted)
        }
    };
    let note = place.as_deref().filter(|_| !folder.missing).unwrap_or(note);
    Row { trailing: Some(Line::new(note, Face::Small, colour)), ..Row::new(title) }
}

fn progress(map: &MapSummary, theme: &Theme) -> Line {
    let phase = map.phase.name().to_lowercase();
    match map.phase {
        Phase::Wayfinding => Line::new(&format!("{} open", map.open), Face::Small, theme.muted),
        Phase::SpecReady => Line::new(&phase, Face::Small, theme.good),
        _ => Line::new(&phase, Face::Small, theme.muted),
    }
}
