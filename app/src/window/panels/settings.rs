//! Settings. A change takes effect, and is stored, as it is made.

use std::collections::HashMap;

use eframe::egui::Ui;
use perseverance_core::{
    Error, Platform, Result,
    agent::{Agent, CustomAgent, join_command, prompt::TEMPLATES, split_command},
    session::folder_name,
    settings::{Settings, ThemeChoice},
    tools::Access,
    tracker::Binding,
};

use super::Frame;
use crate::window::{
    commands::Command,
    scene::Open,
    theme::{Face, Theme},
    widgets::{
        Button, Line, field, group, heading, label, menu, menu_item, prose, rule, segmented, select, spread,
        stepper, switch,
    },
};

/// Wider than this, a control is too far from its name.
const WIDEST: f32 = 620.0;

/// What has been typed but is not a setting yet.
#[derive(Default)]
pub struct Drafts {
    overrides: HashMap<String, String>,
    name: String,
    start: String,
    resume: String,
    refused: Option<Error>,
}

fn section(ui: &mut Ui, name: &str, about: &str, contents: impl FnOnce(&mut Ui)) {
    ui.add_space(16.0);
    heading(ui, name, None);
    note(ui, about);
    group(ui, contents);
}

fn note(ui: &mut Ui, text: &str) {
    if !text.is_empty() {
        prose(ui, text, Face::Small, Theme::of(ui.ctx()).muted);
    }
}

/// A name at the left, and its control at the right.
pub fn setting(ui: &mut Ui, name: &str, control: impl FnOnce(&mut Ui)) {
    spread(ui, control, |ui| _ = Line::new(name, Face::Body, Theme::of(ui.ctx()).text).show(ui, 1));
}

pub fn show(ui: &mut Ui, frame: &mut Frame) {
    let scene = frame.scene;
    let mut settings = scene.settings.clone();
    Line::new("Settings", Face::Title, Theme::of(ui.ctx()).text).show(ui, 1);
    ui.set_max_width(ui.available_width().min(WIDEST));
    section(ui, "Everywhere", "", |ui| general(ui, &mut settings, scene.platform));
    if let Some(open) = &scene.open {
        section(ui, &format!("In {}", folder_name(&open.path)), "", |ui| folder(ui, frame, open));
    }
    let drafts = &mut frame.view.drafts;
    let about = "A path, and any arguments to put first. Leave one empty to use what your shell finds.";
    section(ui, "Agent commands", about, |ui| overrides(ui, &mut settings, drafts, scene.platform));
    let about = "`{prompt}` stands for the first message, and `{session}` for an id to resume by.";
    section(ui, "Custom agents", about, |ui| custom(ui, &mut settings, drafts, scene.platform));
    let about = "A copy of a template in the data folder is used in its place. Delete the copy to go back.";
    section(ui, "Prompts", about, |ui| prompts(ui, frame));
    if settings != scene.settings {
        frame.send(Command::Configure(settings));
    }
}

fn agent_select(
    ui: &mut Ui,
    name: &str,
    settings: &Settings,
    otherwise: &str,
    chosen: &Option<Agent>,
) -> Option<Option<Agent>> {
    let agents = settings.agents.agents().map(|agent| (Some(agent.clone()), agent.name().to_owned()));
    let choices: Vec<_> = std::iter::once((None, otherwise.to_owned())).chain(agents).collect();
    let mut picked = None;
    setting(ui, name, |ui| picked = select(ui, name, &choices, chosen));
    picked
}

fn general(ui: &mut Ui, settings: &mut Settings, platform: Platform) {
    if let Some(agent) = agent_select(ui, "Default agent", settings, "The first one found", &settings.agent) {
        settings.agent = agent;
    }
    let themes =
        [(ThemeChoice::System, "System"), (ThemeChoice::Light, "Light"), (ThemeChoice::Dark, "Dark")];
    setting(ui, "Theme", |ui| {
        settings.theme = segmented(ui, &themes, settings.theme).unwrap_or(settings.theme)
    });
    let steppers = [
        ("Terminal text size", &mut settings.font_size, Settings::FONT_SIZES),
        ("Research tickets at once", &mut settings.research_ceiling, Settings::CEILINGS),
    ];
    for (name, value, range) in steppers {
        setting(ui, name, |ui| *value = stepper(ui, name, *value, range).unwrap_or(*value));
    }
    let mut flip = |name: &str, on: &mut bool| setting(ui, name, |ui| *on ^= switch(ui, name, *on));
    flip("Notify me when a session needs me", &mut settings.notifications);
    if platform == Platform::MacOs {
        flip("Use Option as Meta", &mut settings.option_as_meta);
    }
}

fn folder(ui: &mut Ui, frame: &mut Frame, open: &Open) {
    let theme = Theme::of(ui.ctx());
    let mut settings = open.settings.clone();
    if let Some(agent) =
        agent_select(ui, "Agent in this folder", &frame.scene.settings, "The default", &settings.agent)
    {
        settings.agent = agent;
    }
    let levels = [(Access::Off, "Off"), (Access::Read, "Read"), (Access::Commands, "Read and run")];
    setting(ui, "Tools for agents", |ui| {
        settings.tools = segmented(ui, &levels, settings.tools).unwrap_or(settings.tools)
    });
    note(
        ui,
        match settings.tools {
            Access::Off => {
                "Tools that save an agent round trips: a brief of the map, and several reads in one call."
            }
            Access::Read => {
                "New sessions can get a brief of the map, and list, search and read what git does not ignore."
            }
            Access::Commands => "New sessions can also run commands as you, outside the agent's own sandbox.",
        },
    );
    if settings != open.settings {
        frame.send(Command::ConfigureFolder(settings));
    }
    if let Binding::Bound(bound) = &open.snapshot.binding
        && !bound.others.is_empty()
    {
        let all =
            std::iter::once(&bound.repository).chain(bound.others.iter().map(|remote| &remote.repository));
        let choices: Vec<_> = all.map(|repository| (repository.clone(), repository.to_string())).collect();
        setting(ui, "Maps on GitHub", |ui| {
            frame
                .commands
                .extend(select(ui, "Maps on GitHub", &choices, &bound.repository).map(Command::ChooseRemote));
        });
    }
    for (worktree, risks) in &open.worktrees {
        setting(ui, &format!("Worktree {}", worktree.branch), |ui| {
            let runs =
                frame.scene.board.jobs.iter().filter_map(|job| job.run.as_ref()?.header.worktree.as_ref());
            let sessions = frame.scene.roster.live().map(|session| session.record.cwd());
            let in_use = sessions
                .chain(runs.map(|checkout| checkout.inside.as_path()))
                .any(|path| path.starts_with(&worktree.path));
            let name = format!("Remove {}", worktree.branch);
            let removable = risks.is_empty() && !in_use;
            if Button::new(if in_use { "In use" } else { "Remove" })
                .named(&name)
                .enabled(removable)
                .clicked(ui)
            {
                frame.send(Command::RemoveWorktree(worktree.clone()));
            }
            frame.button(ui, Button::quiet("Show"), Command::Reveal(worktree.path.clone()));
        });
        for risk in risks {
            label(ui, &format!("Kept: {risk}"), Face::Small, theme.attention);
        }
    }
    setting(ui, "Take it off the list", |ui| {
        frame.button(ui, Button::new("Forget folder"), Command::Forget(open.path.clone()))
    });
}

fn overrides(ui: &mut Ui, settings: &mut Settings, drafts: &mut Drafts, platform: Platform) {
    let theme = Theme::of(ui.ctx());
    for agent in Agent::BUILT_IN {
        let overrides = &mut settings.agents.overrides;
        let stored =
            || overrides.get(agent.id()).map(|argv| join_command(argv, platform)).unwrap_or_default();
        let text = drafts.overrides.entry(agent.id().to_owned()).or_insert_with(stored);
        let changed = labelled(ui, agent.name(), &format!("Command for {}", agent.name()), text, agent.id());
        match split_command(text, platform) {
            Err(error) => _ = prose(ui, &error.to_string(), Face::Small, theme.attention),
            Ok(argv) if changed && argv.is_empty() => _ = overrides.remove(agent.id()),
            Ok(argv) if changed => _ = overrides.insert(agent.id().to_owned(), argv),
            Ok(_) => {}
        }
    }
}

/// Says whether it was typed in.
fn labelled(ui: &mut Ui, label: &str, name: &str, text: &mut String, hint: &str) -> bool {
    let line = |ui: &mut Ui| {
        let used = Line::new(label, Face::Body, Theme::of(ui.ctx()).text).show(ui, 1).rect.width();
        ui.add_space((92.0 - used).max(0.0));
        field(ui, name, text, hint, Face::Code).changed()
    };
    let size = [ui.available_width(), Button::HEIGHT].into();
    ui.allocate_ui_with_layout(size, eframe::egui::Layout::left_to_right(eframe::egui::Align::Center), line)
        .inner
}

fn custom(ui: &mut Ui, settings: &mut Settings, drafts: &mut Drafts, platform: Platform) {
    let theme = Theme::of(ui.ctx());
    let mut removed = None;
    for agent in &settings.agents.custom {
        setting(ui, &agent.name, |ui| {
            if Button::new("Remove").named(&format!("Remove {}", agent.name)).clicked(ui) {
                removed = Some(agent.clone());
            }
        });
        Line::new(&join_command(&agent.start, platform), Face::Code, theme.muted).show(ui, 1);
        ui.add_space(2.0);
        rule(ui);
        ui.add_space(2.0);
    }
    // It goes back into the form, so that removing is also the way to edit, and loses nothing.
    if let Some(agent) = removed {
        settings.agents.custom.retain(|other| other.name != agent.name);
        settings.agent.take_if(|default| default.id() == agent.name);
        (drafts.start, drafts.resume) =
            (join_command(&agent.start, platform), join_command(&agent.resume, platform));
        drafts.name = agent.name;
    }
    labelled(ui, "Name", "Custom agent's name", &mut drafts.name, "My agent");
    labelled(
        ui,
        "Start",
        "Custom agent's start command",
        &mut drafts.start,
        "my-agent --id {session} {prompt}",
    );
    labelled(
        ui,
        "Resume",
        "Custom agent's resume command",
        &mut drafts.resume,
        "my-agent --resume {session}",
    );
    let mut add = false;
    spread(ui, |ui| add = Button::new("Add agent").clicked(ui), |_| {});
    if add {
        match drafted(drafts, settings, platform) {
            Err(error) => drafts.refused = Some(error),
            Ok(agent) => {
                settings.agents.custom.push(agent);
                *drafts = Drafts::default();
            }
        }
    }
    if let Some(error) = &drafts.refused {
        prose(ui, &error.to_string(), Face::Small, theme.attention);
    }
}

fn drafted(drafts: &Drafts, settings: &Settings, platform: Platform) -> Result<CustomAgent> {
    let name = drafts.name.trim().to_owned();
    if settings.agents.custom(&name).is_some() {
        return Err(Error::usage(format!("There is already an agent called {name}.")));
    }
    let agent = CustomAgent {
        name,
        start: split_command(&drafts.start, platform)?,
        resume: split_command(&drafts.resume, platform)?,
    };
    agent.check().map(|()| agent)
}

fn prompts(ui: &mut Ui, frame: &mut Frame) {
    let replaced = &frame.scene.replaced_prompts;
    let summary = if replaced.is_empty() {
        "All are built in".to_owned()
    } else {
        format!("Yours: {}", replaced.join(", "))
    };
    setting(ui, &summary, |ui| {
        menu(ui, "Make my own copy", "Make my own copy of a prompt", |ui| {
            for &(name, _) in TEMPLATES {
                if menu_item(ui, name, replaced.iter().any(|file| file == name).then_some("yours"), false) {
                    frame.send(Command::ReplacePrompt(name));
                }
            }
        });
    });
}
