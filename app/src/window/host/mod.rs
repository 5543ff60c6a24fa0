//! Runs the window: gathers each frame's scene from the workers, and applies the panels' commands.

mod apply;
mod attention;
mod gather;
mod input;
mod jobs;
mod lookups;
mod navigate;
mod notifier;
mod outside;
mod picker;
mod placement;
#[cfg(target_os = "linux")]
mod portal;
mod runs;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use eframe::egui::{self, Context, Ui, ViewportBuilder, ViewportCommand};
use jiff::Timestamp;
use perseverance_core::{
    Error, Home, Platform, Result, Wake,
    env::Harvests,
    loops::unattended::Unattended,
    session::{Sessions, canonical_folder},
    store::Store,
    tools::Overseer,
    tracker::Feed,
};

use self::jobs::Jobs;
#[cfg(target_os = "macos")]
use super::{commands::verbs, menus::macos};
use super::{
    commands::{Action, Command},
    panels,
    scene::{Listed, Scene},
    software::Software,
    theme::{self, Theme},
    view::{Layout, View},
};
use crate::demo::{Demo, Scenario};

const SMALLEST: [f32; 2] = [900.0, 600.0];

pub enum Opening {
    WhereItWasLeft,
    Folder(PathBuf),
    Demo,
}

struct Window {
    scene: Scene,
    view: View,
    store: Store,
    harvests: Harvests,
    sessions: Sessions,
    overseer: Overseer,
    unattended: Unattended,
    /// For the folder on screen, and each one that has a session.
    feeds: HashMap<PathBuf, Feed>,
    jobs: Jobs,
    wake: Wake,
    memory: gather::Memory,
    attention: attention::Attention,
    notifier: notifier::Notifier,
    /// Closing no longer asks.
    quitting: bool,
}

/// Returns once the window has closed and every session's processes are gone.
pub fn run(opening: Opening) -> Result<()> {
    let demo = matches!(opening, Opening::Demo).then(Demo::create).transpose()?;
    let context = Arc::new(OnceLock::<Context>::new());
    let waker = context.clone();
    // With no delay at all, egui would draw two frames for each wake.
    let soon = |ctx: &Context| ctx.request_repaint_after(std::time::Duration::from_nanos(1));
    let wake = Wake::new(move || waker.get().into_iter().for_each(soon));
    // The reading starts here, so that it overlaps with the start of the graphics.
    let window = Window::new(opening, demo.as_ref(), wake)?;
    #[cfg(unix)]
    outside::quit_on_signals(window.sessions.clone(), window.unattended.clone(), window.jobs.reporter())?;
    #[cfg(target_os = "linux")]
    {
        let reporter = window.jobs.reporter();
        std::thread::spawn(move || {
            portal::follow_theme(&reporter)
                .unwrap_or_else(|cause| tracing::info!("The desktop names no theme: {cause}"))
        });
    }

    let layout = &window.view.layout;
    let viewport = ViewportBuilder::default()
        .with_title("perseverance")
        .with_app_id("perseverance")
        .with_icon(icon())
        .with_inner_size(egui::Vec2::from(layout.size).max(SMALLEST.into()))
        .with_min_inner_size(SMALLEST)
        .with_clamp_size_to_monitor_size(true);
    let options = eframe::NativeOptions {
        viewport,
        centered: true,
        dithering: false,
        // Ctrl+C, X and V are keys that a terminal needs.
        clipboard_shortcuts: false,
        ..Default::default()
    };
    let create = |creation: &eframe::CreationContext| {
        theme::install(&creation.egui_ctx);
        placement::restore(creation, &window.view.layout);
        // egui's own is Ctrl+Q, which is not one of our chords.
        creation.egui_ctx.options_mut(|options| options.quit_shortcuts.clear());
        if let Some(graphics) =
            creation.wgpu_render_state.as_ref().filter(|graphics| Software::is_needed(graphics))
        {
            creation.egui_ctx.add_plugin(Software::new(graphics));
        }
        #[cfg(target_os = "macos")]
        macos::install(&creation.egui_ctx);
        tracing::info!("The window is open");
        context.get_or_init(|| creation.egui_ctx.clone());
        Ok(Box::new(window) as Box<dyn eframe::App>)
    };
    eframe::run_native("perseverance", options, Box::new(create)).map_err(|cause| {
        Error::failed(format!("The window could not be opened: {cause}."))
            .hint("It needs a display, and a graphics driver for Vulkan, Metal, DirectX 12 or OpenGL.")
    })
}

/// On macOS, an empty one leaves the bundle's own in the Dock.
fn icon() -> egui::IconData {
    (Platform::HERE != Platform::MacOs).then(theme::icon).unwrap_or_default()
}

impl Window {
    fn new(opening: Opening, demo: Option<&Demo>, wake: Wake) -> Result<Self> {
        let home = demo.map_or_else(Home::locate, Demo::home)?;
        let store = Store::open(&home)?;
        let mut scene = Scene::new(Timestamp::now(), Platform::HERE);
        // What cannot be read is said, and the window opens without it.
        fn or_say<T: Default>(read: Result<T>, troubles: &mut Vec<Error>) -> T {
            read.map_err(|error| troubles.push(error)).unwrap_or_default()
        }
        scene.settings = or_say(store.settings(None), &mut scene.troubles);
        if let Some(demo) = demo {
            scene.demo = Some(Scenario::Sample);
            demo.configure(&mut scene.settings)?;
        }
        let layout: Layout =
            or_say(store.setting(None, placement::SETTING), &mut scene.troubles).unwrap_or_default();
        let mut summaries = or_say(store.map_summaries(), &mut scene.troubles);
        for known in or_say(store.folders(), &mut scene.troubles) {
            let maps = summaries.remove(&known.path).unwrap_or_default();
            scene.folders.push(Listed { path: known.path, missing: false, maps, last_map: known.last_map });
        }
        let harvests = Harvests::new(wake.clone());
        let sessions = Sessions::new(store.clone(), harvests.clone(), scene.settings.clone(), wake.clone());
        or_say(sessions.restore(), &mut scene.troubles);
        let unattended = Unattended::new(store.clone(), harvests.clone(), sessions.clone(), wake.clone());

        let folder = match (opening, demo) {
            (_, Some(demo)) => Some(canonical_folder(&demo.project())?),
            (Opening::Folder(path), _) => or_say(canonical_folder(&path).map(Some), &mut scene.troubles),
            _ => layout.folder.clone().filter(|path| scene.folders.iter().any(|listed| listed.path == *path)),
        };
        let mut window = Self {
            scene,
            memory: gather::Memory::new(layout.clone()),
            view: View { layout, ..View::default() },
            overseer: Overseer::start(store.clone(), wake.clone()),
            jobs: Jobs::start(store.clone(), wake.clone()),
            store,
            harvests,
            sessions,
            unattended,
            feeds: HashMap::new(),
            wake,
            attention: attention::Attention::default(),
            notifier: notifier::Notifier::default(),
            quitting: false,
        };
        match folder {
            Some(folder) => window.show_folder(folder, None),
            None => _ = window.harvests.peek(None),
        }
        window.look_for_missing_folders();
        if let Some(project) = demo.map(Demo::project) {
            let store = window.store.clone();
            window.jobs.spawn(move || crate::demo::add_loop(&store, &project).map(|()| jobs::News::Nothing));
        }
        Ok(window)
    }

    fn feed(&mut self, folder: &std::path::Path) -> Feed {
        let open =
            || Feed::open(folder.to_owned(), self.store.clone(), self.harvests.clone(), self.wake.clone());
        self.feeds.entry(folder.to_owned()).or_insert_with(open).clone()
    }

    fn apply_all(&mut self, ctx: &Context, commands: Vec<Command>) {
        for command in commands {
            self.view.refusal = None;
            self.apply(ctx, command);
            ctx.request_repaint();
        }
    }
}

impl eframe::App for Window {
    /// Runs while the window is hidden, too.
    fn logic(&mut self, ctx: &Context, _: &mut eframe::Frame) {
        if ctx.input(|input| input.viewport().close_requested()) && !self.quitting {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.scene.roster = self.sessions.roster();
            self.apply_all(ctx, vec![Command::Act(Action::Quit)]);
            if !self.quitting {
                ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
                ctx.send_viewport_cmd(ViewportCommand::Focus);
            }
        }
        self.gather(ctx);
        #[cfg(target_os = "macos")]
        macos::set_quitting_asks(verbs::quit(&self.scene) != Command::Quit);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let ctx = ui.ctx().clone();
        self.memory.undelivered = 0;
        if !self.memory.typed_ahead.is_empty() {
            ctx.request_repaint();
        }
        let chords = input::take_chords(&ctx, &self.scene, &mut self.view);
        self.apply_all(&ctx, chords);
        #[cfg(target_os = "macos")]
        self.apply_all(&ctx, macos::take_commands(&self.view));
        let mut commands = panels::show(ui, &self.scene, &mut self.view);
        // A terminal has taken those that were dropped on it.
        let dropped = ctx.input_mut(|input| std::mem::take(&mut input.raw.dropped_files));
        commands.extend(dropped.iter().map(|file| Command::AddFolder(file.path().to_owned())));
        self.apply_all(&ctx, commands);
        self.view.settling =
            if self.view.keys_are_moving() { self.view.settling.saturating_add(1) } else { 0 };
    }

    fn raw_input_hook(&mut self, ctx: &Context, raw: &mut egui::RawInput) {
        perseverance_core::terminal::set_attended(raw.focused);
        // A frame that ran only `logic` hands its events back, in front of the new ones.
        let earlier: Vec<_> = raw.events.drain(..self.memory.undelivered.min(raw.events.len())).collect();
        #[cfg(target_os = "macos")]
        macos::supply_keys(raw);
        self.memory.typed_ahead.extend(raw.events.extract_if(.., |event| input::is_typing(event)));
        if !earlier.iter().any(input::is_typing) {
            input::one_step_a_frame(ctx, &mut self.memory.typed_ahead, &self.scene, &self.view, raw);
        }
        input::drop_repeats(ctx, &mut self.memory.spent_keys, &self.scene, &self.view, raw);
        input::supply_clipboard_keys(ctx, &self.scene, &self.view, raw);
        raw.events.splice(..0, earlier);
        self.memory.undelivered = raw.events.len();
    }

    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        Theme::named(egui::Theme::from_dark_mode(visuals.dark_mode)).surface.to_normalized_gamma_f32()
    }

    fn on_exit(&mut self) {
        self.save_layout();
        self.unattended.quit();
        self.sessions.quit();
        self.jobs.finish();
    }
}
