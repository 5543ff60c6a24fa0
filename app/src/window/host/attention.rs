//! Tells the person who needs them: in the title, and once by a desktop notification.

use std::collections::HashMap;

use eframe::egui::{Context, ViewportCommand};
use perseverance_core::{
    session::{SessionId, Stage, folder_name},
    terminal::Activity,
    tracker::Poke,
};

use super::Window;
use crate::window::{
    commands::verbs,
    scene::Scene,
    standing::Standing,
    view::{Dialog, Tab, View},
    widgets::visible,
};

#[derive(Default)]
pub struct Attention {
    /// What each session was last seen doing.
    activities: HashMap<SessionId, Activity>,
    title: String,
}

impl Window {
    pub(super) fn attend_to_sessions(&mut self, ctx: &Context, focused: bool) {
        let (scene, mut calls) = (&mut self.scene, Vec::new());
        self.attention.activities.retain(|id, _| scene.roster.get(*id).is_some());
        scene.unseen.retain(|id| scene.roster.get(*id).is_some());
        for session in &scene.roster.sessions {
            let Stage::Launched(terminal, status) = &session.stage else { continue };
            let (id, now) = (session.record.id, status.activity);
            let before = self.attention.activities.insert(id, now);
            let in_sight = focused && verbs::is_in_sight(&self.view, session);
            if in_sight {
                scene.unseen.remove(&id);
            }
            if before == Some(now) {
                continue;
            }
            terminal.set_dark(ctx.theme() == eframe::egui::Theme::Dark);
            if let (Activity::TurnFinished | Activity::Exited(_), Some(feed)) =
                (now, self.feeds.get(&session.record.folder))
            {
                feed.poke(Poke::Session);
            }
            if !in_sight
                && (now == Activity::NeedsYou
                    || (now, before) == (Activity::TurnFinished, Some(Activity::Working)))
            {
                scene.unseen.insert(id);
                let summary = format!("{}: {}", Standing::of_session(session).word, session.record.title());
                let body = status.message.clone().unwrap_or_else(|| folder_name(&session.record.folder));
                calls.push((Tab::Session(id), summary, body));
            }
        }
        calls.iter().for_each(|(tab, summary, body)| self.notify(ctx, *tab, summary, body));
        let title = title(&self.scene, &self.view);
        if title != self.attention.title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.attention.title = title;
        }
    }
}

/// Such as "1 needs you · Offline sync · 3 of 10 resolved — perseverance".
fn title(scene: &Scene, view: &View) -> String {
    let mut parts = Vec::new();
    if let Some(Dialog::Confirm(question)) = &view.dialog {
        parts.push(question.title.clone());
    }
    let runs = scene.board.jobs.iter().filter(|job| job.needs_you()).count();
    match scene.roster.sessions.iter().filter(|session| scene.urgency(session).is_some()).count() + runs {
        0 => {}
        1 => parts.push("1 needs you".to_owned()),
        waiting => parts.push(format!("{waiting} need you")),
    }
    match scene.map(view.map.as_ref()) {
        Some(map) => {
            let (resolved, all) = map.progress();
            parts.push(visible(&map.title).chars().take(80).collect());
            parts.push(if map.spec.is_some() {
                "spec written".into()
            } else {
                format!("{resolved} of {all} resolved")
            });
        }
        None => parts.extend(scene.folder().map(|folder| visible(&folder_name(folder)).into_owned())),
    }
    parts.extend(scene.open.as_ref().filter(|open| open.snapshot.missing).map(|_| "folder missing".into()));
    let name = if scene.demo.is_some() { "perseverance demo" } else { "perseverance" };
    if parts.is_empty() { name.to_owned() } else { format!("{} — {name}", parts.join(" · ")) }
}
