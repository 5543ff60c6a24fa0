//! The macOS menu bar, as data. `macos` hands it to the system.

#[cfg(target_os = "macos")]
pub mod macos;

use eframe::egui::{Event, Key, Modifiers};
use perseverance_core::Platform;

use super::commands::Action;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Act(Action),
    /// One of a text field's own Cmd keys.
    Text(&'static str, Key),
    System(System),
}

/// The items that the system carries out by itself. Its Quit is not one: that would not ask first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    About,
    Services,
    Hide,
    HideOthers,
    ShowAll,
    FullScreen,
    Minimize,
    Zoom,
}

/// Each menu's title, and its groups of items.
pub const BAR: &[(&str, &[&[Item]])] = {
    use Action::*;
    use Item::{Act, Text};
    const fn system(item: System) -> Item {
        Item::System(item)
    }
    &[
        (
            "perseverance",
            &[
                &[system(System::About)],
                &[Act(Settings)],
                &[system(System::Services)],
                &[system(System::Hide), system(System::HideOthers), system(System::ShowAll)],
                &[Act(Quit)],
            ],
        ),
        ("File", &[&[Act(OpenFolder), Act(Chart), Act(Shell)], &[Act(Refresh)], &[Act(CloseTab)]]),
        (
            "Edit",
            &[
                &[Text("Undo", Key::Z)],
                &[Text("Cut", Key::X), Act(Copy), Act(Paste), Text("Select all", Key::A)],
                &[Act(Find)],
            ],
        ),
        (
            "View",
            &[
                &[Act(Palette), Act(SwitchForm), Act(Widen), Act(Changes), Act(Loops)],
                &[Act(ZoomIn), Act(ZoomOut), Act(ZoomReset)],
                &[Act(LightTheme), Act(DarkTheme), Act(SystemTheme)],
                &[system(System::FullScreen)],
            ],
        ),
        (
            "Map",
            &[
                &[Act(NextStep), Act(Main), Act(Unattended), Act(AskTicket)],
                &[Act(AskMap), Act(Survey), Act(Compose)],
            ],
        ),
        ("Window", &[&[system(System::Minimize), system(System::Zoom)], &[Act(Cross), Act(NextUrgent)]]),
        ("Help", &[&[Act(Keys), Act(Diagnostics)]]),
    ]
};

impl Item {
    /// The key that goes with Cmd.
    pub fn key(self) -> Option<Key> {
        match self {
            Self::Act(action) => action.chord(Platform::MacOs).map(|chord| chord.0),
            Self::Text(_, key) => Some(key),
            Self::System(_) => None,
        }
    }

    /// A menu swallows its items' keys. They are handed back, so that Cmd+C means to a text field
    /// and to a terminal what it would have meant with no menu.
    pub fn keystroke(self) -> Option<[Event; 2]> {
        let (key, modifiers) = (self.key()?, Modifiers::MAC_CMD | Modifiers::COMMAND);
        Some([true, false].map(|pressed| Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::commands::Chord;

    fn action(chord: Chord) -> Option<Action> {
        Action::of(chord, Platform::MacOs)
    }

    fn items() -> impl Iterator<Item = Item> {
        BAR.iter().flat_map(|(_, groups)| groups.concat())
    }

    #[test]
    fn every_action_that_has_a_chord_is_in_one_menu() {
        for &action in Action::NAMED.iter().filter(|action| action.chord(Platform::MacOs).is_some()) {
            assert_eq!(items().filter(|item| *item == Item::Act(action)).count(), 1, "{action:?}");
        }
    }

    #[test]
    fn an_items_keystroke_does_its_own_action_and_no_other() {
        for (item, [press, _]) in items().filter_map(|item| Some((item, item.keystroke()?))) {
            let done = Chord::pressed(&press, Platform::MacOs).find_map(action).map(Item::Act);
            assert_eq!(done, matches!(item, Item::Act(_)).then_some(item));
        }
    }

    #[test]
    fn hide_and_minimise_keep_their_keys() {
        assert_eq!([Key::H, Key::M].map(Chord).map(action), [None, None]);
    }
}
