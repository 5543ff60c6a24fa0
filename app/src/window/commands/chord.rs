use eframe::egui::{Event, Key, Modifiers};
use perseverance_core::Platform;

/// A key with Cmd on macOS and with Ctrl+Shift elsewhere, so that none is taken from an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chord(pub Key);

impl Chord {
    /// What is held, as it is written.
    pub fn modifier(platform: Platform) -> &'static str {
        if platform == Platform::MacOs { "⌘" } else { "Ctrl+Shift" }
    }

    /// What is pressed, as it is written.
    pub fn key(self, platform: Platform) -> &'static str {
        match self.0 {
            Key::Enter if platform == Platform::MacOs => "↩",
            key => key.symbol_or_name(),
        }
    }

    pub fn text(self, platform: Platform) -> String {
        let joint = if platform == Platform::MacOs { "" } else { "+" };
        [Self::modifier(platform), self.key(platform)].join(joint)
    }

    /// What a key press may stand for, likeliest first. Shift changes what most keys other than
    /// letters are called, so a key's place counts when its name does not.
    pub fn pressed(event: &Event, platform: Platform) -> impl Iterator<Item = Self> + use<> {
        let held = |modifiers: &Modifiers| match platform {
            Platform::MacOs => modifiers.mac_cmd && !modifiers.ctrl && !modifiers.alt,
            Platform::Linux | Platform::Windows => modifiers.ctrl && modifiers.shift && !modifiers.alt,
        };
        let is_letter = |key: &Key| (Key::A..=Key::Z).contains(key);
        let keys = match event {
            Event::Key { key, physical_key, pressed: true, modifiers, .. } if held(modifiers) => {
                let digit = physical_key.filter(|place| (Key::Num0..=Key::Num9).contains(place));
                [digit, Some(*key), physical_key.filter(|place| !is_letter(key) && !is_letter(place))]
            }
            _ => [None; 3],
        };
        keys.into_iter().flatten().map(|key| match key {
            Key::Equals => Self(Key::Plus),
            Key::Questionmark => Self(Key::Slash),
            key => Self(key),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(key: Key, place: Key, modifiers: Modifiers, platform: Platform) -> Option<Key> {
        let event = Event::Key { key, physical_key: Some(place), pressed: true, repeat: false, modifiers };
        Chord::pressed(&event, platform).next().map(|chord| chord.0)
    }

    #[test]
    fn a_chord_is_found_whatever_shift_and_the_layout_make_of_its_key() {
        let both = Modifiers::CTRL | Modifiers::SHIFT;
        assert_eq!(first(Key::Exclamationmark, Key::Num1, both, Platform::Linux), Some(Key::Num1));
        assert_eq!(first(Key::Questionmark, Key::Slash, both, Platform::Linux), Some(Key::Slash));
        assert_eq!(first(Key::K, Key::V, both, Platform::Windows), Some(Key::K));
        assert_eq!(first(Key::Equals, Key::Equals, Modifiers::MAC_CMD, Platform::MacOs), Some(Key::Plus));
    }

    #[test]
    fn control_keys_stay_with_the_agent() {
        assert_eq!(first(Key::K, Key::K, Modifiers::CTRL, Platform::Linux), None);
        assert_eq!(first(Key::K, Key::K, Modifiers::CTRL | Modifiers::SHIFT, Platform::MacOs), None);
        let alt_gr = Modifiers::CTRL | Modifiers::SHIFT | Modifiers::ALT;
        assert_eq!(first(Key::E, Key::E, alt_gr, Platform::Windows), None);
    }
}
