//! Desktop notifications.

use std::sync::{Arc, Once};

use eframe::egui::{Context, UserAttentionType, ViewportCommand};
use notify_rust::Notification;
use perseverance_core::{Context as _, Result};

use super::{Window, jobs::News};
use crate::window::{view::Tab, widgets::visible};

/// Each notification that is still open holds a clone.
#[derive(Clone)]
pub struct Notifier {
    /// That they cannot be shown is said once.
    failed: Arc<Once>,
}

impl Default for Notifier {
    fn default() -> Self {
        Self { failed: Arc::new(Once::new()) }
    }
}

impl Window {
    /// Calls the person to `tab`, unless they have asked not to be.
    pub(super) fn notify(&self, ctx: &Context, tab: Tab, summary: &str, body: &str) {
        if !self.scene.settings.notifications {
            return;
        }
        ctx.send_viewport_cmd(ViewportCommand::RequestUserAttention(UserAttentionType::Informational));
        let mut notification = Notification::new();
        notification.appname("perseverance").summary(&visible(summary)).body(&visible(body));
        let notifier = self.notifier.clone();
        self.jobs.spawn(move || {
            notifier.show(notification, tab).or_else(|error| {
                let hint = "The sidebar and the title still mark what needs you. Settings can turn notifications off.";
                let mut outcome = Ok(News::Nothing);
                notifier.failed.call_once(|| outcome = Err(error.hint(hint)));
                outcome
            })
        });
    }
}

impl Notifier {
    /// Waits until it is clicked or closed: GNOME takes a notification down when its sender disconnects.
    #[cfg(target_os = "linux")]
    fn show(&self, mut notification: Notification, tab: Tab) -> Result<News> {
        /// Some desktops never close one, and each costs a thread.
        const MOST_OPEN: usize = 32;
        const CLICK: &str = "default";

        // The body is read as markup.
        notification.body = notification.body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let entry = notify_rust::Hint::DesktopEntry("perseverance".into());
        notification.icon("perseverance").hint(entry).action(CLICK, "Show");
        let shown = notification.show().context(|| "No notification service answered on this desktop")?;
        let mut news = News::Nothing;
        if Arc::strong_count(&self.failed) <= MOST_OPEN {
            shown.wait_for_action(|action| {
                if action == CLICK {
                    news = News::Clicked(tab);
                }
            });
        }
        Ok(news)
    }

    #[cfg(not(target_os = "linux"))]
    fn show(&self, notification: Notification, _: Tab) -> Result<News> {
        // With no sender named, the library looks one up by AppleScript, which asks the person to find an
        // application. Only the first call counts, and it fails harmlessly outside a bundle.
        #[cfg(target_os = "macos")]
        let _ = notify_rust::set_application("app.perseverance.desktop");
        notification.show().context(|| "Could not show a notification").map(|_| News::Nothing)
    }
}
