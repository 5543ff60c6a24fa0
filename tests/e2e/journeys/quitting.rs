use perseverance_core::{Home, store::Store};

use crate::support::{
    Sandbox,
    desktop::{Desktop, Window, is_running},
    scripted::{ScriptedClaude, ticket_file, write_map},
    wait_for,
};

#[test]
fn however_the_app_ends_its_agents_end_and_enter_continues_the_conversation() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let claude = ScriptedClaude::install(&sandbox);
    let title = r#"-@x "quoted" $(touch made) `id`"#;
    write_map(&sandbox, &[("Not this one", "task"), (title, "grilling")]);
    let mut window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("0 of 2");
    window.press("Down Return");
    let first = claude.launch(1);
    assert_eq!(first.field("Ticket"), Some(ticket_file(2)));
    assert_eq!(first.field("Ticket title").unwrap(), title.replace('`', ""));

    let endings: [fn(&Window); 3] = [
        |window| window.signal("KILL"),
        |window| window.signal("TERM"),
        |window| {
            window.close();
            window.wait_for_title("Quit, and end 1 session?");
            window.press("Return");
        },
    ];
    for (number, end) in (1..).zip(endings) {
        window.wait_for_title("1 needs you");
        let processes = claude.launch(number).processes;
        assert!(processes.into_iter().all(is_running));
        end(&window);
        window.wait_for_exit();
        wait_for("the agent's processes to go", || !processes.into_iter().any(is_running));

        window = desktop.open(&sandbox, &[]);
        window.wait_for_title("0 of 2");
        window.press("Return");
        assert_eq!(claude.launch(number + 1).arguments, ["--resume", &first.arguments[1]]);
    }
    window.wait_for_title("1 needs you");
    window.write("Done\n");
    window.wait_for_title("1 of 2");
    assert!(!sandbox.project.join("made").exists());
}

#[test]
fn the_size_theme_and_view_are_remembered() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    write_map(&sandbox, &[("One", "task")]);
    let mut window = desktop.open(&sandbox, &["."]);
    window.wait_for_title("0 of 1");
    window.resize(1000, 640);
    window.choose("use the light theme");
    window.press("ctrl+shift+g ctrl+shift+q");
    assert!(window.wait_for_exit().success());

    let store = Store::open(&Home::at(&sandbox.data).unwrap()).unwrap();
    let setting = |key| store.setting::<serde_json::Value>(None, key).unwrap().unwrap();
    assert_eq!((setting("theme"), &setting("layout")["form"]), ("light".into(), &"graph".into()));
    let window = desktop.open(&sandbox, &[]);
    window.wait_for_title("The plan");
    assert!(desktop.run("xdotool", &["getactivewindow", "getwindowgeometry"]).contains("1000x640"));
}

#[test]
fn the_window_comes_back_where_it_was_but_never_off_the_screen() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    let place = |window: &Window| {
        let facts = desktop.run("xwininfo", &["-id", &window.id]);
        let number = |name: &str| facts.split(name).nth(1)?.split_whitespace().next()?.parse::<i32>().ok();
        ["Absolute upper-left X:", "Absolute upper-left Y:", "Width:", "Height:"]
            .map(|name| number(name).unwrap())
    };
    let reopen = |mut window: Window| {
        window.press("ctrl+shift+q");
        assert!(window.wait_for_exit().success());
        desktop.open(&sandbox, &[])
    };
    let put = |window: &Window, x, y| desktop.run("xdotool", &["windowmove", "--sync", &window.id, x, y]);
    let window = desktop.open(&sandbox, &[]);
    window.resize(1000, 640);
    put(&window, "70", "90");
    let left_at = place(&window);
    let window = reopen(reopen(window));
    assert_eq!(place(&window), left_at);

    put(&window, "1400", "900");
    let window = reopen(window);
    let [x, y, width, height] = place(&window);
    // The window manager adds a title bar afterwards, which may push the last rows over the edge.
    assert!(x + width <= 1602 && y + height <= 1030, "{:?}", place(&window));

    let title_bar = ["mousemove", "--window", &window.id, "--", "200", "-10"];
    desktop.run("xdotool", &[&title_bar[..], &["click", "--repeat", "2", "--delay", "30", "1"]].concat());
    wait_for("it to fill the screen", || place(&window)[2] == 1600 && place(&window)[3] > 900);
    let window = reopen(window);
    wait_for("it to fill the screen again", || place(&window)[2] == 1600);
}
