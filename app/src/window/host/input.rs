//! Keys that are the window's own, before any panel sees them.

use std::collections::VecDeque;

use eframe::egui::{Context, Event, Key, RawInput, ViewportCommand};

use crate::window::{
    commands::{Action, Chord, Command},
    scene::Scene,
    view::{Side, View},
};

fn action_of(event: &Event, scene: &Scene) -> Option<Action> {
    Chord::pressed(event, scene.platform).find_map(Action::of)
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
            // A held key must not start one session after another.
            let repeats = |action: &Action| matches!(action, Action::ZoomIn | Action::ZoomOut);
            let fresh =
                |action: &Action| repeats(action) || !matches!(event, Event::Key { repeat: true, .. });
            commands.extend(action.filter(allowed).filter(fresh).map(Command::Act));
            action.is_none()
        });
    });
    commands
}

fn is_at_a_terminal(ctx: &Context, view: &View) -> bool {
    view.keys == Side::Work && view.session().is_some() && view.dialog.is_none() && !ctx.text_edit_focused()
}

/// The toolkit's own clipboard keys are off for the terminal's sake, so everything else gets them here.
pub fn supply_clipboard_keys(ctx: &Context, scene: &Scene, view: &View, raw: &mut RawInput) {
    if is_at_a_terminal(ctx, view) {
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

/// Where the keys go changes only between frames. So a key that may move them ends its frame, and
/// what was typed after it waits until they have moved: fast typing lands where slow typing would.
pub fn one_step_a_frame(ctx: &Context, ahead: &mut VecDeque<Event>, view: &View, raw: &mut RawInput) {
    let is_typing = |event: &mut Event| {
        matches!(event, Event::Key { .. } | Event::Text(_) | Event::Ime(_) | Event::Paste(_))
    };
    let at_a_terminal = is_at_a_terminal(ctx, view);
    let moves_keys = |event: &Event| match event {
        Event::Key { key, pressed: true, .. } => {
            let is_chord = Chord::pressed(event, perseverance_core::Platform::HERE)
                .any(|chord| Action::of(chord).is_some());
            is_chord || (!at_a_terminal && matches!(key, Key::Enter | Key::Escape | Key::Tab))
        }
        Event::Text(text) => !at_a_terminal && text == "/",
        _ => false,
    };
    ahead.extend(raw.events.extract_if(.., is_typing));
    let settling = view.wants_filter || (view.move_keys && view.settling < View::SETTLES_WITHIN);
    if !settling {
        // Such a key also comes first in its frame, so that what was typed before it has landed.
        let count = ahead.iter().position(moves_keys).map_or(ahead.len(), |at| at.max(1));
        raw.events.extend(ahead.drain(..count));
    }
    if !ahead.is_empty() {
        ctx.request_repaint();
    }
}
