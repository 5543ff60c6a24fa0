//! What a Linux desktop tells through its portal and the toolkit does not ask.

use eframe::egui::Theme;
use zbus::{
    blocking::{Connection, Proxy},
    zvariant::OwnedValue,
};

use super::jobs::{News, Reporter};

fn portal(interface: &'static str) -> zbus::Result<Proxy<'static>> {
    let (name, path) = ("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop");
    Proxy::new(&Connection::session()?, name, path, interface)
}

pub fn has_picker() -> bool {
    portal("org.freedesktop.portal.FileChooser")
        .and_then(|picker| picker.get_property::<u32>("version"))
        .is_ok()
}

/// Reports the desktop's theme, now and at each change, for as long as the bus is there.
pub fn follow_theme(reporter: &Reporter) -> zbus::Result<()> {
    const SETTING: (&str, &str) = ("org.freedesktop.appearance", "color-scheme");
    const PREFERS_DARK: u32 = 1;

    let report = |scheme: OwnedValue| {
        let theme = Theme::from_dark_mode(scheme.downcast_ref::<u32>() == Ok(PREFERS_DARK));
        reporter.report(Ok(News::SystemTheme(theme)));
    };
    let settings = portal("org.freedesktop.portal.Settings")?;
    let changes = settings.receive_signal_with_args("SettingChanged", &[(0, SETTING.0), (1, SETTING.1)])?;
    report(settings.call("Read", &SETTING)?);
    for change in changes {
        report(change.body().deserialize::<(String, String, OwnedValue)>()?.2);
    }
    Ok(())
}
