//! `UPDATE_SNAPSHOTS=1` records these again.

use eframe::egui::Theme;
use egui_kittest::SnapshotResults;
use perseverance::{
    demo::Scenario,
    window::view::{Dialog, Page, Side, Tab},
};
use perseverance_core::Error;

use crate::support::stage::Stage;

const SMALLEST: [f32; 2] = [900.0, 600.0];

fn compare(pictures: impl IntoIterator<Item = (String, Stage, Theme)>) {
    let mut results = SnapshotResults::new();
    for (name, stage, theme) in pictures {
        results.add(stage.show(theme, SMALLEST).try_snapshot(name));
    }
}

fn with_page(mut stage: Stage, page: Page) -> Stage {
    (stage.view.page, stage.view.tab) = (Some(page), Tab::Page);
    stage
}

#[test]
fn every_scenario_looks_as_recorded() {
    compare(Scenario::ALL.iter().zip([Theme::Dark, Theme::Light].into_iter().cycle()).map(
        |(&scenario, theme)| {
            let stage = Stage::scenario(scenario);
            let stage = if scenario.has_report() { with_page(stage, Page::Diagnostics) } else { stage };
            (format!("scenario-{scenario:?}"), stage, theme)
        },
    ));
}

#[test]
fn the_panels_look_as_recorded() {
    let mut working = Stage::sample();
    working.running("5", "working", "");
    let asking = working.running("4", "blocked", "\x1b[34m●\x1b[0m Is a visible clash acceptable?\r\n\r\n❯ ");
    working.view.tab = Tab::Session(asking);
    working.view.give_keys(Side::Work);
    let mut blocked = Stage::sample();
    blocked.view.selection = Some(blocked.item("9"));
    let mut palette = Stage::sample();
    palette.view.dialog = Some(Dialog::Palette { query: "sync".into(), chosen: 1 });
    let mut troubled = with_page(Stage::sample(), Page::Keys);
    (troubled.view.widened, troubled.view.keys) = (true, Side::Work);
    let full =
        Error::failed("Changes cannot be saved: the disk that holds /home/example/store.sqlite is full.");
    troubled.scene.troubles.push(full.hint("Free some space. What was saved before is safe."));
    let pictures = [
        ("keys-and-trouble", troubled, Theme::Dark),
        ("first-run", Stage::empty(), Theme::Light),
        ("session", working, Theme::Dark),
        ("ticket", blocked, Theme::Light),
        ("palette", palette, Theme::Dark),
        ("settings", with_page(Stage::sample(), Page::Settings), Theme::Light),
    ];
    compare(pictures.map(|(name, stage, theme)| (format!("panel-{name}"), stage, theme)));
}
