//! The terminal pane, alone in a harness and in the real window.

mod drawing;
mod keyboard;
mod pointer;
mod recordings;
#[cfg(target_os = "linux")]
mod window;

use eframe::egui::{Event, Key, Modifiers, Pos2, Vec2, os::OperatingSystem, pos2, vec2};
use egui_kittest::{Harness, HarnessBuilder};
use perseverance::window::{
    terminal::{Look, TerminalView},
    theme,
};
use perseverance_core::terminal::{Emulator, Size, Terminal};

/// At the font size below.
const CELL: Vec2 = vec2(8.0, 18.0);
/// The harness's margin and the pane's.
const CORNER: Pos2 = pos2(22.0, 18.0);

struct State {
    terminal: Terminal,
    view: TerminalView,
    look: Look,
    hidden: bool,
    links: Vec<String>,
}

struct Pane(Harness<'static, State>);

impl Pane {
    /// Forty columns and six rows, with the keys.
    fn new(output: &str) -> Self {
        Self::on(OperatingSystem::Nix, output)
    }

    fn on(system: OperatingSystem, output: &str) -> Self {
        Self::build(Harness::builder().with_os(system), output, Size { columns: 40, rows: 6 })
    }

    fn build(builder: HarnessBuilder<State>, output: impl AsRef<[u8]>, size: Size) -> Self {
        let look = Look { dark: true, font_size: 13.0, option_as_meta: false };
        let (terminal, view) = (Terminal::replay(output, size), TerminalView::default());
        let mut state = State { terminal, view, look, hidden: false, links: Vec::new() };
        state.view.focus();
        let builder =
            builder.with_size(window_for(size)).with_step_dt(0.01).with_context_setup(theme::install);
        let show = |ui: &mut eframe::egui::Ui, state: &mut State| {
            if !state.hidden {
                state.look.dark = ui.visuals().dark_mode;
                state.links.extend(state.view.show(ui, &state.terminal, &state.look).link);
            }
            // Somewhere for egui to move the focus to, were it allowed.
            let _ = ui.button("Elsewhere");
        };
        Self(builder.build_ui_state(show, state))
    }

    fn with<T>(&self, work: impl FnOnce(&mut Emulator) -> T) -> T {
        self.0.state().terminal.with(work)
    }

    /// Delivers events in one frame, and gives what the program was sent.
    fn send(&mut self, events: impl IntoIterator<Item = Event>) -> String {
        self.0.input_mut().events.extend(events);
        self.0.step();
        String::from_utf8(self.with(Emulator::take_input)).unwrap()
    }

    fn copied(&self) -> Option<&str> {
        self.0.output().platform_output.commands.iter().find_map(|command| match command {
            eframe::egui::OutputCommand::CopyText(text) => Some(text.as_str()),
            _ => None,
        })
    }
}

fn window_for(size: Size) -> Vec2 {
    2.0 * CORNER.to_vec2() + vec2(size.columns.into(), size.rows.into()) * CELL + vec2(2.0, 2.0)
}

/// A press, what it typed, and its release, as egui reports them.
fn stroke(key: Key, modifiers: Modifiers, text: &str) -> Vec<Event> {
    let event = |pressed| Event::Key { key, physical_key: Some(key), pressed, repeat: false, modifiers };
    let typed = (!text.is_empty()).then(|| Event::Text(text.into()));
    [Some(event(true)), typed, Some(event(false))].into_iter().flatten().collect()
}
