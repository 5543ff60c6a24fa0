//! Where maps and tickets are kept, and what they are called.

use super::*;

fn ids(map: &Map) -> Vec<&str> {
    map.tickets.iter().map(|ticket| ticket.id.0.as_str()).collect()
}

fn map_ids(folder: &Folder) -> Vec<String> {
    folder.read().maps.iter().map(|map| map.id.0.clone()).collect()
}

#[test]
fn maps_are_found_where_people_keep_them_and_nowhere_else() {
    let kept = [
        ".plan/a/map.md",
        ".scratch/a/b/map.md",
        ".scratch/a/map.md",
        ".scratch/build/map.md",
        ".wayfinder-v2/map.md",
        "docs/wayfinder/MAP.md",
        "packages/web/.scratch/a/map.md",
        "vendored-module/.scratch/map.md",
        "wayfinder/a/Map.md",
    ];
    let others = [
        "docs/map.md",
        "node_modules/a/.scratch/a/map.md",
        ".scratch/a/node_modules/b/map.md",
        "target/.scratch/a/map.md",
        ".claude/worktrees/a/.scratch/a/map.md",
        "copy/.scratch/a/map.md",
        "cache/.scratch/a/map.md",
        ".history/.scratch/a/map.md",
    ];
    let folder = Folder::empty();
    kept.iter().chain(&others).for_each(|path| _ = folder.write(path, "# A map"));
    folder.write(".gitignore", ".scratch");
    folder.write("copy/.git", "gitdir: /a/.git/worktrees/copy\n");
    folder.write("vendored-module/.git", "gitdir: ../.git/modules/vendored-module\n");
    folder.write("cache/CACHEDIR.TAG", "");
    assert_eq!(map_ids(&folder), kept);
    folder.write("docs/map.md", MAP_TEXT);
    assert!(map_ids(&folder).contains(&"docs/map.md".to_owned()), "it looks like a map now");
}

#[test]
fn tickets_are_told_from_the_files_around_them() {
    let folder = Folder::with(&[
        ("010-j.md", OPEN),
        ("00-start.md", OPEN),
        ("done/04b-extra.md", "Type: task"),
        ("04-数据.md", OPEN),
        ("ticket-007-seven.MD", OPEN),
        ("08-own-folder/README.md", OPEN),
        ("08-own-folder/sketch.md", "# A sketch"),
        ("G2-group.md", OPEN),
        ("oauth2-flow.md", OPEN),
        ("G2-group-findings.md", "# What was found"),
        ("plain.md", "## Question\nWhy?"),
        ("README.md", OPEN),
        ("_template.md", OPEN),
        (".#04-lock.md", OPEN),
        ("09-picture.png", ""),
        ("research/04-notes.md", RESOLVED),
        ("nested/map.md", MAP_TEXT),
        ("nested/05-theirs.md", OPEN),
    ]);
    for other in ["research/01-notes.md", "assets/02-table.md", "03-beside.md", "SPEC.md"] {
        folder.write(&format!(".scratch/sync/{other}"), OPEN);
    }
    let maps = folder.read().maps;
    assert_eq!(ids(&maps[0]), ["5"]);
    assert_eq!(ids(&maps[1]), ["0", "4", "4b", "7", "8", "10", "G2", "oauth2-flow", "plain"]);
    assert_eq!(maps[1].tickets[2].state, State::Resolved);
    assert_eq!(maps[1].spec.as_ref().unwrap().source.as_str(), ".scratch/sync/SPEC.md");
}

#[test]
fn with_no_folder_of_tickets_they_lie_beside_the_map() {
    let folder = Folder::with(&[]);
    for (name, text) in [
        ("ticket-001-a.md", "# A"),
        ("naming.md", OPEN),
        ("notes.md", "Status: done"),
        ("2031-01-02-log.md", "# Log"),
    ] {
        folder.write(&format!(".scratch/sync/{name}"), text);
    }
    assert_eq!(ids(&folder.map()), ["1", "naming"]);
}

#[test]
fn a_number_used_twice_waits_on_both_unless_a_slug_says_which() {
    let waiting = |on| format!("Type: task\nBlocked by: {on}");
    let tickets = [
        ("01-a.md", RESOLVED),
        ("01-b.md", OPEN),
        ("02-c.md", &waiting("01")),
        ("03-d.md", &waiting("01-a")),
    ];
    let map = Folder::with(&tickets).map();
    assert_eq!(ids(&map), ["01-a.md", "01-b.md", "2", "3"]);
    assert_eq!(states(&map)[2..], [State::Blocked, State::Takeable]);
    assert!(has_finding(&map, "The number 1 is used twice"));
}

#[test]
fn a_blocker_on_another_map_counts_by_its_own_state() {
    let folder =
        Folder::with(&[("01-a.md", RESOLVED), ("02-b.md", "Blocked by: [A](../../auth/issues/01-a.md)")]);
    folder.write(".scratch/auth/map.md", MAP_TEXT);
    for (theirs, ours) in [(OPEN, State::Blocked), (RESOLVED, State::Takeable)] {
        folder.write(".scratch/auth/issues/01-a.md", theirs);
        let map = folder.read().maps.remove(1);
        assert_eq!(
            (map.tickets[1].state, map.tickets[1].blockers[0].name()),
            (ours, ".scratch/auth/issues/01-a.md")
        );
    }
}

#[test]
fn without_its_index_a_ticket_with_no_status_is_not_guessed_takeable() {
    let folder = Folder::with(&[("01-a.md", "Type: task"), ("02-b.md", OPEN)]);
    folder.write(MAP, "");
    let map = folder.map();
    assert_eq!(states(&map), [State::Unknown, State::Takeable]);
    assert!(has_finding(&map, "map.md is empty"));
}

#[test]
fn a_missing_folder_is_a_failure() {
    let reading = read(&Folder::empty().path.join("gone"));
    assert!(reading.maps.is_empty() && reading.failures[0].message.contains("does not exist"));
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn link_loops_are_named_and_the_rest_is_read() {
        let folder = Folder::with(&[("01-a.md", OPEN)]);
        let issues = folder.path.join(".scratch/sync/issues");
        symlink("02-loop.md", issues.join("02-loop.md")).unwrap();
        symlink("..", issues.join("again")).unwrap();
        symlink("issues", issues.with_file_name("tickets")).unwrap();
        symlink("sync", folder.path.join(".scratch/latest")).unwrap();
        let map = folder.map();
        assert_eq!((map.id.0.as_str(), states(&map)), (MAP, vec![State::Takeable, State::Unknown]));
        assert!(has_finding(&map, "symbolic links") && has_finding(&map, "issues/again was not followed"));
        symlink(".plan", folder.path.join(".plan")).unwrap();
        assert!(folder.read().failures[0].message.contains(".plan could not be read"));
    }

    #[test]
    fn maps_kept_elsewhere_are_read_through_a_link() {
        let (elsewhere, folder) = (Folder::with(&[("01-a.md", OPEN)]), Folder::empty());
        symlink(elsewhere.path.join(".scratch"), folder.path.join(".scratch")).unwrap();
        assert_eq!(states(&folder.map()), [State::Takeable]);
    }

    #[test]
    fn only_markdown_in_an_ordinary_file_is_opened() {
        let folder = Folder::with(&[("03-c.md", OPEN)]);
        let issues = folder.path.join(".scratch/sync/issues");
        symlink(folder.write("key", "private"), issues.join("01-a.md")).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(issues.join("02-b.md")).status().unwrap().success());
        let map = folder.map();
        assert_eq!(states(&map), [State::Unknown, State::Unknown, State::Takeable]);
        assert!(map.tickets[0].body.is_empty() && has_finding(&map, "not an ordinary file"));
    }
}
