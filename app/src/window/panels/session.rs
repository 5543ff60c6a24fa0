//! One session: its terminal, or why it has none, above a bar that says what can be done next.

use eframe::egui::{Align, Key, Layout, Rect, Ui, UiBuilder, vec2};
use perseverance_core::{
    agent::{Agent, prompt::Verb},
    session::{Continuity, Record, Session, Stage, folder_name},
    terminal::{Activity, Terminal},
    tools::{Access, Change},
};

use super::{Frame, shell::region};
use crate::window::{
    commands::{Action, Command, verbs},
    standing::Standing,
    terminal::Look,
    theme::{Face, Theme},
    tools::Supervised,
    view::{Page, Side},
    widgets::{Button, Line, Mark, notice, page, prose, spread},
};

pub const BAR: f32 = 42.0;

pub fn show(ui: &mut Ui, frame: &mut Frame, session: &Session) {
    let theme = Theme::of(ui.ctx());
    let Some(terminal) = session.terminal() else {
        return page(ui, session.record.id, |ui| without_a_screen(ui, frame, session));
    };
    let whole = ui.max_rect();
    let (screen, bar) = whole.split_top_bottom_at_y(whole.bottom() - BAR);
    region(ui, "Screen", screen, theme.surface, |ui| self::terminal(ui, frame, session, terminal));
    ui.painter().hline(bar.x_range(), bar.top() + 0.5, theme.rule());
    let line = Rect::from_center_size(bar.center(), vec2(bar.width() - 30.0, Button::HEIGHT));
    self::bar(
        &mut ui
            .new_child(UiBuilder::new().id_salt("bar").max_rect(line).layout(Layout::top_down(Align::Min))),
        frame,
        session,
    );
}

fn terminal(ui: &mut Ui, frame: &mut Frame, session: &Session, terminal: &Terminal) {
    let settings = &frame.scene.settings;
    let dark = Theme::of(ui.ctx()).dark;
    let look = Look { dark, font_size: settings.font_size.into(), option_as_meta: settings.option_as_meta };
    let claims_keys = frame.claims_keys(ui, Side::Work);
    let view = frame.view.terminals.entry(session.record.id).or_default();
    if claims_keys {
        view.focus();
    }
    let entered = ui.input(|input| input.key_pressed(Key::Enter) && input.modifiers.is_none());
    let shown = view.show(ui, terminal, &look);
    // Enter that answers a question, as when it approves one of our tools, is no new message.
    let is_busy = matches!(session.activity(), Some(Activity::Working | Activity::Unknown));
    if entered && is_busy && shown.response.has_focus() && session.record.tools != Access::Off {
        frame.commands.push(Command::ChangeTools(session.record.id.to_string(), Change::Input));
    }
    if shown.response.gained_focus() && !frame.view.move_keys {
        frame.view.keys = Side::Work;
    }
    frame.commands.extend(shown.link.map(|link| Command::Follow(link, None)));
}

fn bar(ui: &mut Ui, frame: &mut Frame, session: &Session) {
    let (scene, theme, record) = (frame.scene, Theme::of(ui.ctx()), &session.record);
    let step = verbs::after(scene, frame.view, session);
    let done = verbs::is_done(scene, session);
    let standing = Standing::of_session(session);
    let mut words = Line::default();
    if done {
        words = words.fact(
            if record.verb == Verb::Compose { "Spec written" } else { "Ticket finished" },
            theme.good,
            theme,
        );
    } else if !session.is_live() {
        words = words.fact(&standing.word, standing.colour(theme), theme);
    } else if let Stage::Launched(_, status) = &session.stage
        && let Some(message) = status.message.as_ref().filter(|_| standing.mark == Mark::NeedsYou)
    {
        words = words.fact(message, theme.attention, theme);
    }
    if record.continuity == Continuity::Broken && !done {
        words = words.fact("New conversation: the last one was not found", theme.attention, theme);
    }
    let supervised = Supervised::session(session);
    if let Some(restraint) = supervised.as_ref().and_then(|supervised| supervised.restraint(scene)) {
        words = words.fact(restraint, theme.attention, theme);
    }
    if let Some(error) = &session.unsaved {
        words =
            words.fact(&format!("It cannot be resumed after a quit. {}", error.message), theme.bad, theme);
    }
    let who = record.agent.as_ref().map_or("Shell", Agent::name);
    let place = record
        .checkout
        .as_ref()
        .map_or_else(|| folder_name(&record.folder), |checkout| checkout.branch.clone());
    let facts = match (&step, frame.view.keys) {
        (Some(_), _) => vec![format!("{} goes on", Action::NextStep.keys(scene))],
        (None, Side::Work) => {
            vec![format!("{who} in {place}"), format!("{} returns to the map", Action::Cross.keys(scene))]
        }
        (None, Side::Map) => {
            vec![format!("{who} in {place}"), format!("{} gives it the keys", Action::Cross.keys(scene))]
        }
    };
    let words = facts.iter().fold(words, |line, fact| line.fact(fact, theme.muted, theme));

    let roomy = ui.available_width() > if step.is_some() { 720.0 } else { 420.0 };
    let buttons = |ui: &mut Ui| {
        if let Some(step) = step {
            let label = if ui.available_width() < 480.0 && step.label.chars().count() > 16 {
                "Start next"
            } else {
                &step.label
            };
            let short = label.char_indices().nth(48).map(|(end, _)| format!("{}…”", &label[..end]));
            frame.button(ui, Button::primary(short.as_deref().unwrap_or(label)), step.command.clone());
        }
        match session.is_live() {
            true => frame.button(ui, Button::new("End session"), Command::End(record.id)),
            false => frame.button(ui, Button::new("Close"), Command::Dismiss(record.id)),
        }
        if let Some(conversation) = &record.conversation {
            let page =
                Page::Text { title: "Prompt".into(), text: conversation.prompt.as_str().into(), file: None };
            frame.button(
                ui,
                Button::quiet(if roomy { "Show prompt" } else { "Prompt" }),
                Command::ShowPage(page),
            );
        }
        if let Some(supervised) = supervised {
            frame.button(ui, Button::quiet("Tools"), Command::ShowPage(Page::Tools(supervised)));
        }
    };
    spread(ui, buttons, |ui| _ = words.show(ui, 1));
}

fn without_a_screen(ui: &mut Ui, frame: &mut Frame, session: &Session) {
    let (scene, theme, record) = (frame.scene, Theme::of(ui.ctx()), &session.record);
    Line::new(&record.title(), Face::Title, theme.text).show(ui, 3);
    ui.add_space(4.0);
    let (ceiling, done) = (scene.settings.research_ceiling, verbs::is_done(scene, session));
    let (message, hint) = match &session.stage {
        Stage::Starting | Stage::Launched(..) => {
            // The keys wait here for the terminal, so that nothing typed early reaches the map.
            if frame.claims_keys(ui, Side::Work) {
                ui.memory_mut(eframe::egui::Memory::stop_text_input);
            }
            prose(ui, "Starting…", Face::Body, theme.muted);
            return;
        }
        Stage::Queued => (
            "Waiting in the research queue.".to_owned(),
            Some(format!("At most {ceiling} run at once; Settings can change that. It starts by itself.")),
        ),
        Stage::Refused(error) => (error.message.clone(), error.hint.clone()),
        Stage::Interrupted => (
            "This session was open when perseverance last closed.".to_owned(),
            Some(
                if done { "Its work is finished." } else { "Resume continues the same conversation." }
                    .to_owned(),
            ),
        ),
    };
    notice(ui, Standing::of_session(session).mark, &message, hint.as_deref(), |ui| {
        let step = verbs::after(scene, frame.view, session);
        let main = step.as_ref().map(|step| (Button::primary(&step.label).show(ui), step.command.clone()));
        if record.continuity == Continuity::Unknown && !session.is_live() {
            let anew = Record { continuity: Continuity::Declined, ..Record::clone(record) };
            frame.button(ui, Button::new("Start a new conversation"), Command::Launch(anew.into()));
        }
        if done && session.is_interrupted() {
            frame.button(ui, Button::new("Resume"), verbs::again(session, frame.view));
        }
        let close = Button::new(if session.is_live() { "Withdraw" } else { "Close" }).show(ui);
        if frame.claims_keys(ui, Side::Work) {
            // A refusal arrives by itself, perhaps while the person types ahead for the agent.
            match main.as_ref().filter(|_| session.is_interrupted()) {
                Some((button, _)) => button.request_focus(),
                None => ui.memory_mut(eframe::egui::Memory::stop_text_input),
            }
        }
        frame.commands.extend(main.and_then(|(button, command)| button.clicked().then_some(command)));
        frame.commands.extend(close.clicked().then_some(Command::Dismiss(record.id)));
        if matches!(&session.stage, Stage::Refused(error) if error.kind == perseverance_core::ErrorKind::Usage)
        {
            frame.button(ui, Button::new("Diagnostics"), Command::ShowPage(Page::Diagnostics));
        }
    });
}
