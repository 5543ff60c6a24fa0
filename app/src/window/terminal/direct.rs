//! While a terminal has the keys, they go round egui's own handling and join the events afterwards.
//!
//! egui would take Tab, the arrows and Esc to move the focus, and draws two more frames after any event.

use eframe::egui::{Context, Event, Plugin, RawInput, Ui};

use super::keyboard::is_for_terminal;

#[derive(Default)]
struct Direct {
    wanted: bool,
    events: Vec<Event>,
}

/// It lasts for the next pass.
pub fn ask_for_keys(ctx: &Context) {
    ctx.plugin_or_default::<Direct>().lock().wanted = true;
}

impl Plugin for Direct {
    fn debug_name(&self) -> &'static str {
        "keys for a terminal"
    }

    fn input_hook(&mut self, ctx: &Context, raw: &mut RawInput) {
        // egui must hear the end of a press that it heard.
        let ends_its_press = |event: &Event| matches!(*event, Event::Key { key, pressed: false, .. } if ctx.input(|input| input.key_down(key)));
        if std::mem::take(&mut self.wanted) {
            let released: Vec<_> = raw.events.iter().filter(|event| ends_its_press(event)).cloned().collect();
            self.events.extend(raw.events.extract_if(.., |event| is_for_terminal(event)));
            raw.events.extend(released);
        }
    }

    fn on_begin_pass(&mut self, ui: &mut Ui) {
        ui.input_mut(|input| input.events.append(&mut self.events));
    }
}
