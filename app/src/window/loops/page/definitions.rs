//! Each of a folder's loops: its commands, its roles and its trust.

use std::collections::BTreeSet;

use eframe::egui::Ui;
use perseverance_core::loops::{
    Binding, Headless, Listed, Pinned, Standing, Trust, catalog,
    unattended::{Chore, Shelf},
};

use super::{chore, confirm, parts};
use crate::window::{
    commands::Command,
    panels::Frame,
    theme::{Face, Theme},
    widgets::{Button, Line, count, label, menu, menu_item, prose, spread},
};

pub fn show(ui: &mut Ui, frame: &mut Frame, shelf: &Shelf) {
    let theme = Theme::of(ui.ctx());
    for listed in &shelf.loops {
        ui.push_id(&listed.id, |ui| parts::card(ui, |ui| definition(ui, frame, shelf, listed)));
    }
    if catalog::TEMPLATES.iter().any(|(id, _)| shelf.loops.iter().all(|listed| listed.id != *id)) {
        ui.add_space(4.0);
        let add = if shelf.loops.is_empty() {
            Button::primary("Add the templates")
        } else {
            Button::new("Add the other templates")
        };
        frame.button(ui, add, chore(Chore::AddTemplates));
        prose(ui, "They go in `.perseverance/loops`. No file is overwritten.", Face::Small, theme.muted);
    }
}

fn definition(ui: &mut Ui, frame: &mut Frame, shelf: &Shelf, Listed { id, pinned, problem }: &Listed) {
    let theme = Theme::of(ui.ctx());
    let buttons = |ui: &mut Ui| {
        pinned.iter().for_each(|(pinned, standing)| promotion(ui, frame, id, pinned, standing));
        if let Some(folder) = frame.scene.folder() {
            let name = format!("Show {id} in its folder");
            frame.button(
                ui,
                Button::quiet("Show in folder").named(&name),
                Command::Reveal(folder.join(catalog::file(id))),
            );
        }
    };
    let trust = pinned.as_ref().map(|(_, standing)| standing.trust);
    let ink = if trust == Some(Trust::Active) { theme.good } else { theme.muted };
    let name = Line::new(id, Face::Bold, theme.text).and(
        &format!("   {}", trust.map_or("", Trust::name)),
        Face::Small,
        ink,
    );
    spread(ui, buttons, |ui| _ = name.show(ui, 1));
    if let Some((pinned, standing)) = pinned {
        if !pinned.definition.description.is_empty() {
            label(ui, &pinned.definition.description, Face::Body, theme.text);
        }
        ui.scope(|ui| parts::commands(ui, pinned));
        roles(ui, frame, shelf, pinned);
        let words = match (standing.trust, standing.obstacle()) {
            (Trust::Active, _) => "It may take frontier research by itself, within the ceiling.".to_owned(),
            (_, Some(obstacle)) => format!("It cannot be promoted yet. {obstacle}"),
            (_, None) => {
                format!("It has {}, and can be promoted.", count(standing.clean_runs as usize, "clean run"))
            }
        };
        prose(ui, &words, Face::Small, theme.muted);
    }
    if let Some(problem) = problem {
        prose(ui, &format!("It cannot run: {problem}"), Face::Small, theme.attention);
    }
}

fn promotion(ui: &mut Ui, frame: &mut Frame, id: &str, pinned: &Pinned, standing: &Standing) {
    if standing.trust == Trust::Active {
        return frame.button(
            ui,
            Button::new("Demote").named(&format!("Demote {id}")),
            chore(Chore::Demote(id.into())),
        );
    }
    if Button::new("Promote")
        .named(&format!("Promote {id}"))
        .enabled(standing.obstacle().is_none())
        .clicked(ui)
    {
        let commands =
            pinned.commands().into_iter().map(|(step, command)| format!("{step}: {command}")).collect();
        let text = "It will run these on this folder's frontier research without asking, and spend tokens doing so. \
                    You still accept each result. Any change to the loop takes this back.";
        frame.send(confirm(
            format!("Promote {id}?"),
            text,
            commands,
            "Promote",
            Chore::Promote(id.into(), pinned.hash.clone()),
        ));
    }
}

/// A role's choice holds for every loop of the folder that has that role.
fn roles(ui: &mut Ui, frame: &mut Frame, shelf: &Shelf, pinned: &Pinned) {
    let mut seen = BTreeSet::new();
    let roles: Vec<_> = pinned
        .definition
        .conversations()
        .map(|(_, talk)| &talk.role)
        .filter(|role| seen.insert(*role))
        .collect();
    if roles.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        for role in roles {
            let bound = shelf.bindings.get(role);
            let shown = format!("{role}: {}", bound.map_or("automatic".into(), Binding::name));
            menu(ui, &shown, &format!("{role} in {}", pinned.definition.id), |ui| {
                for choice in [None].into_iter().chain(Headless::ALL.map(|agent| Some(Binding::from(agent))))
                {
                    if menu_item(
                        ui,
                        &choice.as_ref().map_or("automatic".into(), Binding::name),
                        None,
                        bound == choice.as_ref(),
                    ) {
                        frame.send(chore(Chore::Bind(role.clone(), choice)));
                    }
                }
            });
        }
    });
}
