//! The named things to do. Buttons, menus, the palette and the keys page all read them from here.

use eframe::egui::Key;
use perseverance_core::{
    Platform,
    agent::prompt::Verb,
    settings::{Settings, ThemeChoice},
};

use super::{Chord, Command, Edit, Offered, verbs};
use crate::window::{
    loops::offers,
    scene::Scene,
    tools,
    view::{Dialog, MapForm, Page, Side, Tab, View},
};

macro_rules! actions {
    ($($action:ident $label:literal $($key:ident)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Action {
            $($action,)*
            /// The session in this place among the tabs, from 0.
            Session(u8),
        }

        impl Action {
            /// All but [`Action::Session`], in the order of the keys page.
            pub const NAMED: &[Self] = &[$(Self::$action),*];

            pub fn label(self) -> &'static str {
                match self {
                    $(Self::$action => $label,)*
                    Self::Session(_) => "Go to a session by its place",
                }
            }

            pub fn chord(self, platform: Platform) -> Option<Chord> {
                match self {
                    // Cmd+M minimises.
                    Self::Widen if platform == Platform::MacOs => Some(Key::Backslash),
                    $(Self::$action => None$(.or(Some(Key::$key)))?,)*
                    Self::Session(place) => Key::from_name(&(place + 1).to_string()),
                }
                .map(Chord)
            }
        }
    };
}

actions! {
    Palette "Go to anything" K,
    Cross "Cross between the map and the terminal" E,
    NextUrgent "Go to the next session that needs you" J,
    NextStep "Take the map's next step" Enter,
    Main "Start or resume the selected ticket",
    Unattended "Run the selected ticket unattended" B,
    AskTicket "Ask about the selected ticket",
    AskMap "Ask about the map",
    Survey "Survey fog",
    Compose "Compose spec",
    Chart "Chart a new map" N,
    Shell "Open a shell in the folder" T,
    CloseTab "End or close the tab" W,
    Tools "Show the session's tools",
    PauseTools "Pause or resume the session's tools",
    OpenFolder "Open folder…" O,
    Refresh "Refresh" R,
    SwitchForm "Switch between Route and Graph" G,
    Widen "Give this side the whole window, or undo that" M,
    Find "Find" F,
    Copy "Copy" C,
    Paste "Paste" V,
    ZoomIn "Larger terminal text" Plus,
    ZoomOut "Smaller terminal text" Minus,
    ZoomReset "Usual terminal text" Num0,
    LightTheme "Use the light theme",
    DarkTheme "Use the dark theme",
    SystemTheme "Follow the system's theme",
    Dismiss "Dismiss the notices",
    Changes "Changes",
    Loops "Loops" L,
    Diagnostics "Diagnostics",
    Settings "Settings" Comma,
    Keys "Keys" Slash,
    Quit "Quit" Q,
}

impl Action {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::NAMED.iter().copied().chain((0..9).map(Self::Session))
    }

    pub fn of(chord: Chord, platform: Platform) -> Option<Self> {
        Self::all().find(|action| action.chord(platform) == Some(chord))
    }

    /// The chord as it is written on this platform, or nothing.
    pub fn keys(self, scene: &Scene) -> String {
        self.chord(scene.platform).map(|chord| chord.text(scene.platform)).unwrap_or_default()
    }

    /// What it would do now, or why it cannot.
    pub fn offer(self, scene: &Scene, view: &View) -> Offered {
        let configure = |change: &dyn Fn(&mut Settings)| {
            let mut settings = scene.settings.clone();
            change(&mut settings);
            let sizes = Settings::FONT_SIZES;
            settings.font_size = settings.font_size.clamp(*sizes.start(), *sizes.end());
            Ok(Command::Configure(settings))
        };
        let session = view.session().and_then(|id| scene.roster.get(id));
        let terminal = session.filter(|session| session.terminal().is_some() && view.keys == Side::Work);
        let edit = |edit| terminal.map(|session| Command::Terminal(session.record.id, edit));
        let show = |id| Command::Show(Tab::Session(id));
        match self {
            Self::Palette => Ok(Command::Ask(Dialog::Palette { query: String::new(), chosen: 0 })),
            Self::Cross if view.keys == Side::Work => Ok(Command::GiveKeys(Side::Map)),
            Self::Cross => {
                let last = view.last_session.and_then(|id| scene.roster.get(id));
                let session = session.or(last).or(scene.roster.sessions.last());
                Ok(session.map_or(Command::GiveKeys(Side::Work), |session| show(session.record.id)))
            }
            Self::NextUrgent => {
                let urgent =
                    scene.by_urgency().into_iter().filter(|session| scene.urgency(session).is_some());
                let runs = scene.board.jobs.iter().filter(|job| job.needs_you()).map(|job| Tab::Run(job.id));
                let urgent: Vec<_> =
                    urgent.map(|session| Tab::Session(session.record.id)).chain(runs).collect();
                let here = urgent.iter().position(|&tab| view.keys == Side::Work && view.tab == tab);
                let next = here.and_then(|place| urgent.get(place + 1)).or(urgent.first());
                next.copied().map(Command::Show).ok_or_else(|| "No session needs you.".into())
            }
            Self::Session(place) => {
                let session = scene.roster.sessions.get(usize::from(place));
                session
                    .map(|session| show(session.record.id))
                    .ok_or_else(|| format!("There is no session {}.", place + 1))
            }
            Self::NextStep => verbs::next_step(scene, view).map(|step| step.command),
            Self::Main => verbs::main(scene, view),
            Self::Unattended => offers::on_selection(scene, view),
            Self::AskTicket => verbs::ask_ticket(scene, view),
            Self::AskMap => verbs::on_shown_map(scene, view, Verb::Ask),
            Self::Survey => verbs::on_shown_map(scene, view, Verb::Survey),
            Self::Compose => verbs::on_shown_map(scene, view, Verb::Compose),
            Self::Chart => verbs::chart(scene, view),
            Self::Shell => verbs::shell(scene),
            Self::CloseTab => match session {
                Some(session) => Ok(verbs::close(scene, session)),
                None if view.tab == Tab::Page => Ok(Command::ClosePage),
                None => (view.run().and_then(|id| scene.board.job(id)).map(offers::close))
                    .ok_or_else(|| "The Ticket tab stays.".into()),
            },
            Self::OpenFolder => Ok(Command::PickFolder),
            Self::Refresh => verbs::folder(scene).map(|_| Command::Refresh),
            Self::SwitchForm if view.layout.form == MapForm::Route => Ok(Command::SetForm(MapForm::Graph)),
            Self::SwitchForm => Ok(Command::SetForm(MapForm::Route)),
            Self::Widen => Ok(Command::Widen),
            Self::Find => {
                edit(Edit::Find).map_or_else(|| verbs::shown_map(scene, view).map(|_| Command::Filter), Ok)
            }
            Self::Copy => edit(Edit::Copy).ok_or_else(|| "No terminal has the keys.".into()),
            Self::Paste => edit(Edit::Paste).ok_or_else(|| "No terminal has the keys.".into()),
            Self::ZoomIn => configure(&|settings| settings.font_size = settings.font_size.saturating_add(1)),
            Self::ZoomOut => configure(&|settings| settings.font_size = settings.font_size.saturating_sub(1)),
            Self::ZoomReset => configure(&|settings| settings.font_size = Settings::default().font_size),
            Self::LightTheme => configure(&|settings| settings.theme = ThemeChoice::Light),
            Self::DarkTheme => configure(&|settings| settings.theme = ThemeChoice::Dark),
            Self::SystemTheme => configure(&|settings| settings.theme = ThemeChoice::System),
            Self::Dismiss if scene.troubles.is_empty() => Err("There are none.".into()),
            Self::Dismiss => Ok(Command::DismissTroubles(scene.troubles.clone())),
            Self::Changes => verbs::folder(scene).map(|_| Command::ShowPage(Page::Changes)),
            Self::Loops => Ok(Command::ShowPage(Page::Loops)),
            Self::Diagnostics => Ok(Command::ShowPage(Page::Diagnostics)),
            Self::Settings => Ok(Command::ShowPage(Page::Settings)),
            Self::Tools => tools::offer_page(scene, view),
            Self::PauseTools => tools::offer_pause(scene, view),
            Self::Keys => Ok(Command::ShowPage(Page::Keys)),
            Self::Quit => Ok(verbs::quit(scene)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_actions_share_a_chord_or_a_label() {
        for platform in [Platform::Linux, Platform::MacOs, Platform::Windows] {
            for action in Action::all() {
                let found = action.chord(platform).map(|chord| Action::of(chord, platform));
                assert!(found.is_none_or(|found| found == Some(action)), "{action:?}");
            }
        }
        let labels: std::collections::HashSet<_> =
            Action::NAMED.iter().map(|action| action.label()).collect();
        assert_eq!(labels.len(), Action::NAMED.len());
        assert_eq!(Action::of(Chord(Key::Num9), Platform::Linux), Some(Action::Session(8)));
    }
}
