//! A session bus of a sandbox's own. On it a test reads the real window as a screen reader does, and can
//! stand in for the desktop's services.

use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    sync::Arc,
};

use parking_lot::Mutex;
use zbus::{
    blocking::{Connection, connection::Builder, fdo::DBusProxy},
    interface,
    message::Header,
    zvariant::{OwnedObjectPath, OwnedValue, Value},
};

use super::{Sandbox, desktop::Started, wait_for};

/// A program's name on the bus, and one of its objects.
type Object = (String, OwnedObjectPath);
/// AT-SPI's record of a control. The first is the control, and the seventh its name.
type Item = (Object, Object, Object, i32, i32, Vec<String>, String, u32, String, Vec<u32>);

const NOTIFICATIONS: &str = "org.freedesktop.Notifications";
const NOTIFICATIONS_PATH: &str = "/org/freedesktop/Notifications";
const PORTAL_PATH: &str = "/org/freedesktop/portal/desktop";

pub struct Bus {
    connection: Connection,
    /// The window that opened last.
    window: Arc<Mutex<Option<String>>>,
    _daemon: Started,
}

struct Status;

#[interface(name = "org.a11y.Status")]
impl Status {
    #[zbus(property)]
    fn is_enabled(&self) -> bool {
        true
    }
}

struct Address(String);

#[interface(name = "org.a11y.Bus")]
impl Address {
    fn get_address(&self) -> &str {
        &self.0
    }
}

struct Registry(Arc<Mutex<Option<String>>>);

#[interface(name = "org.a11y.atspi.Socket")]
impl Registry {
    fn embed(&self, window: Object) -> (Object,) {
        *self.0.lock() = Some(window.0.clone());
        (window,)
    }
}

#[derive(Clone, Debug)]
pub struct Notification {
    pub sender: String,
    pub summary: String,
    pub body: String,
}

/// Each one's id is its place, from 1.
#[derive(Clone, Default)]
pub struct Notifications(pub Arc<Mutex<Vec<Notification>>>);

#[interface(name = "org.freedesktop.Notifications")]
impl Notifications {
    #[allow(clippy::too_many_arguments)]
    fn notify(
        &self,
        #[zbus(header)] header: Header<'_>,
        _program: String,
        _replaces: u32,
        _icon: String,
        summary: String,
        body: String,
        _actions: Vec<String>,
        _hints: HashMap<String, OwnedValue>,
        _timeout: i32,
    ) -> u32 {
        let mut all = self.0.lock();
        all.push(Notification { sender: header.sender().unwrap().to_string(), summary, body });
        all.len() as u32
    }
}

/// The desktop's settings, which ask for no dark theme.
struct Portal;

#[interface(name = "org.freedesktop.portal.Settings")]
impl Portal {
    /// The real one wraps its answer twice.
    fn read(&self, _group: String, _key: String) -> Value<'static> {
        Value::Value(Box::new(0_u32.into()))
    }
}

impl Bus {
    /// It starts no service by itself, so it has no portal and no notification service.
    pub fn start(sandbox: &Sandbox) -> Self {
        let (address, file) = (sandbox.bus_address(), sandbox.root.join("bus.conf"));
        let policy = r#"<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>"#;
        let configuration = format!(
            r#"<busconfig><listen>{address}</listen><policy context="default">{policy}</policy></busconfig>"#
        );
        fs::write(&file, configuration).unwrap();
        let mut daemon = Command::new("dbus-daemon");
        daemon
            .args(["--print-address", "--config-file"])
            .arg(file)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut daemon = Started(daemon.spawn().expect("tests/run installs dbus-daemon"));
        BufReader::new(daemon.0.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();

        let window = Arc::<Mutex<_>>::default();
        let connect = || {
            Builder::address(address.as_str())?
                .serve_at("/org/a11y/bus", Status)?
                .serve_at("/org/a11y/bus", Address(address.clone()))?
                .serve_at("/org/a11y/atspi/accessible/root", Registry(window.clone()))?
                .name("org.a11y.Bus")?
                .name("org.a11y.atspi.Registry")?
                .build()
        };
        Self { connection: connect().unwrap(), window, _daemon: daemon }
    }

    /// Every control and piece of text, with its name. Nothing, while the window is still joining.
    fn items(&self) -> Vec<(Object, String)> {
        let Some(window) = self.window.lock().clone() else { return Vec::new() };
        let (path, interface) = ("/org/a11y/atspi/cache", Some("org.a11y.atspi.Cache"));
        let reply = self.connection.call_method(Some(window), path, interface, "GetItems", &());
        let items: Vec<Item> = reply.map(|reply| reply.body().deserialize().unwrap()).unwrap_or_default();
        items.into_iter().map(|item| (item.0, item.6)).collect()
    }

    pub fn says(&self, words: &str) -> bool {
        self.items().iter().any(|(_, name)| name.contains(words))
    }

    #[track_caller]
    pub fn wait_for(&self, words: &str) {
        wait_for(&format!("the window to say {words:?}"), || self.says(words));
    }

    #[track_caller]
    pub fn wait_for_no(&self, words: &str) {
        wait_for(&format!("the window to stop saying {words:?}"), || {
            let items = self.items();
            !items.is_empty() && items.iter().all(|(_, name)| !name.contains(words))
        });
    }

    /// Gives the keyboard to the last control of this name.
    #[track_caller]
    pub fn focus(&self, name: &str) {
        const FOCUSED: u32 = 1 << 12;
        wait_for(&format!("{name:?} to take the keyboard"), || {
            let Some(((window, path), _)) = self.items().into_iter().rfind(|item| item.1 == name) else {
                return false;
            };
            let call = |interface, method| {
                self.connection.call_method(Some(window.as_str()), &path, Some(interface), method, &()).ok()
            };
            let states = call("org.a11y.atspi.Accessible", "GetState");
            let has_it = states
                .is_some_and(|states| states.body().deserialize::<Vec<u32>>().unwrap()[0] & FOCUSED != 0);
            if !has_it {
                call("org.a11y.atspi.Component", "GrabFocus");
            }
            has_it
        });
    }

    pub fn serve_notifications(&self) -> Notifications {
        let notifications = Notifications::default();
        self.connection.object_server().at(NOTIFICATIONS_PATH, notifications.clone()).unwrap();
        self.connection.request_name(NOTIFICATIONS).unwrap();
        notifications
    }

    pub fn serve_light_theme(&self) {
        self.connection.object_server().at(PORTAL_PATH, Portal).unwrap();
        self.connection.request_name("org.freedesktop.portal.Desktop").unwrap();
    }

    pub fn turn_dark(&self) {
        let change = &("org.freedesktop.appearance", "color-scheme", Value::from(1_u32));
        let settings = "org.freedesktop.portal.Settings";
        self.connection.emit_signal(None::<&str>, PORTAL_PATH, settings, "SettingChanged", change).unwrap();
    }

    pub fn is_connected(&self, name: &str) -> bool {
        DBusProxy::new(&self.connection).unwrap().name_has_owner(name.try_into().unwrap()).unwrap()
    }

    pub fn click_notification(&self, id: u32) {
        let click = &(id, "default");
        self.connection
            .emit_signal(None::<&str>, NOTIFICATIONS_PATH, NOTIFICATIONS, "ActionInvoked", click)
            .unwrap();
    }
}
