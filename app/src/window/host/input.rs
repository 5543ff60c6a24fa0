//! Keys that are the window's own, before any panel sees them.

use std::collections::VecDeque;

use eframe::egui::{Context, Event, Key, RawInput, ViewportCommand};

use crate::window::{
    commands::{Action, Chord, Command},
    scene::Scene,
    view::{Side, View},
};

fn action_of(event: &Event, scene: &Scene) -> Option<Action> {
    Chord::pressed(event, scene.platform).find_map(|chord| Action::of(chord, scene.platform))
}

/// Takes our chords out of the input, so that no terminal gets them.
pub fn take_chords(ctx: &Context, scene: &Scene, view: &mut View) -> Vec<Command> {
    let mut commands = Vec::new();
    ctx.input_mut(|input| {
        if input
            .events
            .iter()
            .any(|event| matches!(event, Event::Key { pressed: true, .. } | Event::PointerButton { .. }))
        {
            view.refusal = None;
        }
        input.events.retain(|event| {
            let action = action_of(event, scene);
            let allowed = |action: &Action| view.dialog.is_none() || *action == Action::Quit;
            commands.extend(action.filter(allowed).map(Command::Act));
            action.is_none()
        });
    });
    commands
}

fn is_at_a_terminal(ctx: &Context, scene: &Scene, view: &View) -> bool {
    let terminal = view.session().and_then(|id| scene.roster.get(id)?.terminal());
    view.keys == Side::Work && terminal.is_some() && view.dialog.is_none() && !ctx.text_edit_focused()
}

/// The toolkit's own clipboard keys are off for the terminal's sake, so everything else gets them here.
pub fn supply_clipboard_keys(ctx: &Context, scene: &Scene, view: &View, raw: &mut RawInput) {
    if is_at_a_terminal(ctx, scene, view) {
        return;
    }
    raw.events.retain_mut(|event| {
        let ours =
            action_of(event, scene).is_some_and(|action| !matches!(action, Action::Copy | Action::Paste));
        match *event {
            Event::Key { key, pressed: true, modifiers, .. }
                if modifiers.command && !modifiers.alt && !ours =>
            {
                match key {
                    Key::C => *event = Event::Copy,
                    Key::X => *event = Event::Cut,
                    Key::V => {
                        ctx.send_viewport_cmd(ViewportCommand::RequestPaste);
                        return false;
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        true
    });
}

pub fn is_typing(event: &Event) -> bool {
    matches!(event, Event::Key { .. } | Event::Text(_) | Event::Ime(_) | Event::Paste(_))
}

/// Where the keys go changes only between frames. So a key that may move them ends its frame, and
/// what was typed after it waits until they have moved: fast typing lands where slow typing would.
pub fn one_step_a_frame(
    ctx: &Context,
    ahead: &mut VecDeque<Event>,
    scene: &Scene,
    view: &View,
    raw: &mut RawInput,
) {
    let at_a_terminal = is_at_a_terminal(ctx, scene, view);
    let moves_keys = |event: &Event| match event {
        Event::Key { key, pressed: true, .. } => {
            action_of(event, scene).is_some()
                || (!at_a_terminal && matches!(key, Key::Enter | Key::Escape | Key::Tab))
        }
        Event::Text(text) => !at_a_terminal && text == "/",
        _ => false,
    };
    let settling = view.keys_are_moving() && view.settling < View::SETTLES_WITHIN;
    if !settling {
        // Such a key also comes first in its frame, so that what was typed before it has landed.
        let count = ahead.iter().position(moves_keys).map_or(ahead.len(), |at| at.max(1));
        raw.events.extend(ahead.drain(..count));
    }
}

/// A key that does something in the window does it once, however long it is held. Its repeats would
/// otherwise answer the question that it raised, or the first question of the agent that it started.
/// `spent` holds such keys by their places: egui goes by their names, which change with Shift.
pub fn drop_repeats(ctx: &Context, spent: &mut Vec<Key>, scene: &Scene, view: &View, raw: &mut RawInput) {
    let at_a_terminal = is_at_a_terminal(ctx, scene, view);
    let acts_once = |event: &Event, key| match action_of(event, scene) {
        Some(action) => !matches!(action, Action::ZoomIn | Action::ZoomOut | Action::Paste),
        None => !at_a_terminal && matches!(key, Key::Enter | Key::Escape | Key::Space),
    };
    raw.events.retain(|event| {
        let Event::Key { key, physical_key, pressed, .. } = *event else { return true };
        let place = physical_key.unwrap_or(key);
        if !pressed {
            spent.retain(|held| *held != place);
        } else if spent.contains(&place) {
            return false;
        } else if acts_once(event, key) {
            spent.push(place);
        }
        true
    });
    // The release goes to whichever window has the keyboard by then.
    if !raw.focused {
        spent.clear();
    }
}
