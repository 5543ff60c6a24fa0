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
fn a_folder_deleted_while_open_comes_back_by_itself() {
    let (sandbox, desktop) = (Sandbox::new(), Desktop::start());
    write_map(&sandbox, &[("One", "task")]);
    let mut command = sandbox.perseverance(&[sandbox.project.to_str().unwrap()]);
    command.current_dir(&sandbox.home);
    let window = desktop.launch(command);
    window.wait_for_title("0 of 1");
    std::fs::remove_dir_all(&sandbox.project).unwrap();
    window.wait_for_title("folder missing");
    write_map(&sandbox, &[("One", "task"), ("Two", "task")]);
    window.wait_for_title("0 of 2");
}
