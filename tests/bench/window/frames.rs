//! Our own work for one frame of the whole window, from input to triangles, with 200 folders listed.

use std::sync::Arc;

use eframe::egui::{Context, Pos2, RawInput, Rect, vec2};
use jiff::Timestamp;
use perseverance::{
    demo::Scenario,
    window::{
        panels,
        scene::{Listed, Open, Scene},
        theme,
        view::{Dialog, Item, MapForm, Page, Tab, View},
    },
};
use perseverance_core::{
    Platform,
    model::ledger::changes,
    tracker::{LedgerEntry, MapSummary, Snapshot, markdown},
};

use super::{project, set_status};
use crate::measure::{median, report, timed};

fn scene(tickets: usize) -> Scene {
    let (sandbox, mut scene) = (project(tickets), Scene::new(Timestamp::now(), Platform::HERE));
    let before = markdown::read(&sandbox.project).maps;
    (tickets / 3..tickets * 2 / 3).for_each(|number| set_status(&sandbox, number, "claimed"));
    let maps = markdown::read(&sandbox.project).maps;
    let entry = LedgerEntry {
        at: scene.now,
        map: maps[0].id.clone(),
        while_away: false,
        changes: changes(&before[0], &maps[0]),
    };
    let summaries = vec![MapSummary::of(&maps[0]); 3];
    let listed = |number| Listed {
        path: format!("/projects/number-{number}").into(),
        maps: summaries.clone(),
        ..Listed::default()
    };
    scene.folders = (0..200).map(listed).collect();
    let snapshot = Arc::new(Snapshot {
        loaded: true,
        maps,
        summaries,
        ledger: vec![Arc::new(entry)],
        ..Snapshot::default()
    });
    scene.open = Some(Open { path: scene.folders[0].path.clone(), snapshot, ..Open::default() });
    Scenario::WindowsProfile.stage(&mut scene);
    scene
}

fn page(view: &mut View, page: Page) {
    (view.page, view.tab) = (Some(page), Tab::Page);
}

pub fn run() {
    type Panel = (&'static str, fn(&mut View));
    let panels: [Panel; 8] = [
        ("Route and Ticket", |_| {}),
        ("Route, filtered", |view| view.filter = Some("case 7".into())),
        ("Graph", |view| view.layout.form = MapForm::Graph),
        ("the map's own page", |view| view.selection = Some(Item::Map)),
        ("palette", |view| view.dialog = Some(Dialog::Palette { query: "conflict 7".into(), chosen: 0 })),
        ("Changes", |view| page(view, Page::Changes)),
        ("Diagnostics", |view| page(view, Page::Diagnostics)),
        ("Settings", |view| page(view, Page::Settings)),
    ];
    for tickets in [100, 1000] {
        let scene = scene(tickets);
        let map = scene.open.as_ref().unwrap().snapshot.maps[0].clone();
        for (name, arrange) in panels {
            let selection = Some(Item::Ticket(map.tickets[tickets - 2].source.clone()));
            let mut view = View { map: Some(map.id.clone()), selection, reveal: true, ..View::default() };
            arrange(&mut view);
            report(&format!("a frame, {tickets} tickets, {name}"), frame(&scene, &mut view));
        }
    }
}

/// The median of many.
pub fn frame(scene: &Scene, view: &mut View) -> std::time::Duration {
    let ctx = Context::default();
    theme::install(&ctx);
    let frames = (0..101).map(|_| {
        timed(|| {
            let input = RawInput {
                screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(1440.0, 880.0))),
                ..RawInput::default()
            };
            let mut output = ctx.run_ui(input, |ui| _ = panels::show(ui, scene, view));
            output.textures_delta.clear();
            std::hint::black_box(ctx.tessellate(output.shapes, output.pixels_per_point));
        })
    });
    median(frames.collect())
}
