//! The menu bar and the Dock's Quit.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering},
};

use eframe::egui::{Context, Key, RawInput, ViewportCommand};
use muda::{
    Menu, MenuEvent, MenuItem, PredefinedMenuItem, Submenu,
    accelerator::{self, KeyAccelerator, NamedKey},
};
use objc2::{
    class, msg_send,
    runtime::{AnyObject, Imp, Sel},
    sel,
};
use parking_lot::Mutex;

use super::{BAR, Item, System};
use crate::window::{
    commands::{Action, Command},
    view::View,
};

static WINDOW: OnceLock<Context> = OnceLock::new();
static CHOSEN: Mutex<Vec<Item>> = Mutex::new(Vec::new());
static QUITTING_ASKS: AtomicBool = AtomicBool::new(false);

/// Call once, on the main thread, after the event loop has started.
pub fn install(ctx: &Context) {
    WINDOW.get_or_init(|| ctx.clone());
    intercept_quit();
    match build() {
        // The system calls into it for as long as the app runs.
        Ok(menu) => Box::leak(Box::new(menu)).init_for_nsapp(),
        Err(error) => tracing::warn!("Could not build the menus: {error}"),
    }
}

/// Adds the keys of the items that were chosen since the last frame.
pub fn supply_keys(raw: &mut RawInput) {
    let mut chosen = CHOSEN.lock();
    raw.events
        .extend(chosen.extract_if(.., |item| item.key().is_some()).filter_map(Item::keystroke).flatten());
}

/// The chosen items that have no key. As with chords, a dialog holds them back.
pub fn take_commands(view: &View) -> Vec<Command> {
    let act = |item| match item {
        Item::Act(action) if view.dialog.is_none() => Some(Command::Act(action)),
        _ => None,
    };
    CHOSEN.lock().extract_if(.., |item| item.key().is_none()).filter_map(act).collect()
}

/// With nothing to ask about, the app must not be what holds up a log-out.
pub fn set_quitting_asks(asks: bool) {
    QUITTING_ASKS.store(asks, Ordering::Relaxed);
}

fn build() -> muda::Result<Menu> {
    let (bar, mut ours) = (Menu::new(), Vec::new());
    for (title, groups) in BAR {
        let menu = Submenu::new(title, true);
        for (place, group) in groups.iter().enumerate() {
            if place > 0 {
                menu.append(&PredefinedMenuItem::separator())?;
            }
            for &item in *group {
                let label = match item {
                    Item::Act(action) => action.label(),
                    Item::Text(label, _) => label,
                    Item::System(system) => {
                        menu.append(&predefined(system))?;
                        continue;
                    }
                };
                let entry = MenuItem::new(label, true, None);
                entry.set_key_accelerator(item.key().map(with_cmd))?;
                menu.append(&entry)?;
                ours.push((entry.id().clone(), item));
            }
        }
        bar.append(&menu)?;
    }
    MenuEvent::set_event_handler(Some(Arc::new(move |event| {
        ours.iter().filter(|(id, _)| *id == event.id).for_each(|&(_, item)| choose(item));
    })));
    Ok(bar)
}

fn predefined(item: System) -> PredefinedMenuItem {
    match item {
        System::About => PredefinedMenuItem::about(None, None),
        System::Services => PredefinedMenuItem::services(None),
        System::Hide => PredefinedMenuItem::hide(None),
        System::HideOthers => PredefinedMenuItem::hide_others(None),
        System::ShowAll => PredefinedMenuItem::show_all(None),
        System::FullScreen => PredefinedMenuItem::fullscreen(None),
        System::Minimize => PredefinedMenuItem::minimize(None),
        System::Zoom => PredefinedMenuItem::maximize(None),
    }
}

fn with_cmd(key: Key) -> KeyAccelerator {
    let key = match key {
        Key::Enter => accelerator::Key::Named(NamedKey::Enter),
        // egui writes it as a minus sign, which no key types.
        Key::Minus => accelerator::Key::Character("-".into()),
        key => accelerator::Key::Character(key.symbol_or_name().to_lowercase()),
    };
    KeyAccelerator::new(accelerator::Modifiers::META, key)
}

fn choose(item: Item) {
    let Some(ctx) = WINDOW.get() else { return };
    match item {
        // Closing is heard even while the window is hidden, and asks first.
        Item::Act(Action::Quit) => ctx.send_viewport_cmd(ViewportCommand::Close),
        _ => {
            CHOSEN.lock().push(item);
            ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
        }
    }
}

/// The Dock's Quit and a log-out ask the application's delegate, which is winit's and has no answer.
#[allow(unsafe_code)]
fn intercept_quit() {
    type ShouldTerminate = extern "C-unwind" fn(*mut AnyObject, Sel, *mut AnyObject) -> usize;
    const CANCEL: usize = 0;
    const NOW: usize = 1;

    extern "C-unwind" fn should_terminate(_: *mut AnyObject, _: Sel, _: *mut AnyObject) -> usize {
        if !QUITTING_ASKS.load(Ordering::Relaxed) {
            return NOW;
        }
        choose(Item::Act(Action::Quit));
        CANCEL
    }

    // SAFETY: this is the main thread, both messages return an object or nil, and the function's
    // type is the one that the encoding and AppKit's protocol give.
    let added = unsafe {
        let application: *mut AnyObject = msg_send![class!(NSApplication), sharedApplication];
        let delegate: *mut AnyObject = msg_send![application, delegate];
        delegate.as_ref().is_some_and(|delegate| {
            let class = std::ptr::from_ref(delegate.class()).cast_mut();
            let answer = std::mem::transmute::<ShouldTerminate, Imp>(should_terminate);
            objc2::ffi::class_addMethod(class, sel!(applicationShouldTerminate:), answer, c"Q@:@".as_ptr())
                .as_bool()
        })
    };
    if !added {
        tracing::warn!("Quit from the Dock will not ask first");
    }
}
