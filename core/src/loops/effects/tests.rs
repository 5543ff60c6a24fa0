use std::{fs, path::Path, thread, time::Duration};

use super::*;
use crate::git::testing::{Repository, commit, plain};

fn write(root: &Path, path: &str, text: &str) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), text).unwrap();
}

/// What `work` changed, as seen through a snapshot that has been stored and read back.
fn changed(root: &Path, work: impl FnOnce()) -> Vec<String> {
    // Old enough for their times to be trusted, which is the usual case.
    thread::sleep(Duration::from_millis(30));
    let observer = Observer::new(&Environment::inherited(), root, &root.join("data")).unwrap();
    let before = serde_json::from_value(serde_json::json!(observer.snapshot().unwrap())).unwrap();
    work();
    let (changes, after) = observer.changes(&before).unwrap();
    assert_eq!(observer.changes(&after).unwrap().0, []);
    changes.iter().map(|change| format!("{:?} {}", change.kind, change.path)).collect()
}

fn project(is_repository: bool) -> Repository {
    let project = Repository::new();
    for path in ["clean.txt", "dirty.txt", "build/tracked.txt"] {
        write(&project.path, path, "one");
    }
    commit(&project.path);
    write(&project.path, ".gitignore", "build/\n.env\n.perseverance/\n");
    for path in ["dirty.txt", "untracked.txt", ".env", "build/out.o"] {
        write(&project.path, path, "two");
    }
    if !is_repository {
        fs::remove_dir_all(project.path.join(".git")).unwrap();
    }
    project
}

const FILES: [&str; 4] = [".env", "clean.txt", "dirty.txt", "untracked.txt"];

#[test]
fn an_edit_of_the_same_size_is_seen_and_saving_the_same_text_is_not() {
    for is_repository in [true, false] {
        let project = project(is_repository);
        let root = &project.path;
        let resave = |path| write(root, path, &fs::read_to_string(root.join(path)).unwrap());
        assert_eq!(changed(root, || FILES.into_iter().for_each(resave)), [""; 0]);
        let edit = |path| write(root, path, if path == "dirty.txt" { "one" } else { "six" });
        assert_eq!(
            changed(root, || FILES.into_iter().for_each(edit)),
            FILES.map(|path| format!("Modified {path}"))
        );
    }
}

#[test]
fn ignored_directories_do_not_count_and_what_decides_later_runs_does() {
    let project = project(true);
    let root = &project.path;
    let changes = changed(root, || {
        for path in ["build/out.o", "build/new.o", "src/build/x.o", ".cache/CACHEDIR.TAG", "data/store"] {
            write(root, path, "unseen");
        }
        for path in ["build/tracked.txt", ".git/hooks/pre-commit", ".perseverance/build/x.toml"] {
            write(root, path, "seen");
        }
        plain(root, &["config", "alias.st", "status"]);
        fs::remove_file(root.join("clean.txt")).unwrap();
    });
    let expected = [
        "Modified .git/config",
        "Added .git/hooks/pre-commit",
        "Added .perseverance/build/x.toml",
        "Modified build/tracked.txt",
        "Removed clean.txt",
    ];
    assert_eq!(changes, expected);
}

#[test]
fn a_write_is_not_hidden_by_a_commit_or_by_new_ignore_rules() {
    let project = project(true);
    let root = &project.path;
    write(root, "docs/a.md", "one");
    let changes = changed(root, || {
        write(root, "clean.txt", "six");
        commit(root);
        ["docs/CACHEDIR.TAG", "docs/a.md"].into_iter().for_each(|path| write(root, path, "six"));
    });
    assert_eq!(changes, ["Modified clean.txt", "Added docs/CACHEDIR.TAG", "Modified docs/a.md"]);
}

#[test]
fn a_worktrees_step_is_seen_to_change_the_shared_hooks_and_a_subfolder_follows_the_rules_above() {
    let project = project(true);
    plain(&project.path, &["worktree", "add", "-q", "../other"]);
    let hook = || write(&project.path, ".git/hooks/post-merge", "x");
    assert_eq!(changed(&project.root.path().join("other"), hook), ["Added .git/hooks/post-merge"]);

    let configure = |key| {
        changed(&project.root.path().join("other"), || plain(&project.path, &["config", key, "origin"]))
    };
    assert_eq!(configure("branch.main.remote"), [""; 0]);
    assert_eq!(configure("core.pager"), ["Modified .git/config"]);

    let inner = project.path.join("inner");
    write(&inner, "a.txt", "one");
    commit(&project.path);
    assert_eq!(
        changed(&inner, || ["build/x.o", "a.txt"].into_iter().for_each(|path| write(&inner, path, "one"))),
        [""; 0]
    );
}

#[test]
fn a_second_write_in_the_same_instant_is_seen() {
    let folder = tempfile::tempdir().unwrap();
    let observer = Observer::new(&Environment::inherited(), folder.path(), Path::new("/nowhere")).unwrap();
    for _ in 0..50 {
        write(folder.path(), "a", "one");
        let before = observer.snapshot().unwrap();
        write(folder.path(), "a", "two");
        assert_eq!(observer.changes(&before).unwrap().0.len(), 1);
    }
}

#[cfg(unix)]
#[test]
fn modes_links_and_a_time_set_back_are_seen_and_a_pipe_is_not_read() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = project(true);
    let root = &project.path;
    symlink("aaa", root.join("link")).unwrap();
    symlink(".", root.join("loop")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(root.join("pipe")).status().unwrap().success());
    let changes = changed(root, || {
        let time = fs::metadata(root.join("clean.txt")).unwrap().modified().unwrap();
        write(root, "clean.txt", "six");
        fs::File::open(root.join("clean.txt")).unwrap().set_modified(time).unwrap();
        fs::set_permissions(root.join("dirty.txt"), fs::Permissions::from_mode(0o755)).unwrap();
        fs::remove_file(root.join("link")).unwrap();
        symlink("bbb", root.join("link")).unwrap();
    });
    assert_eq!(changes, ["Modified clean.txt", "Modified dirty.txt", "Modified link"]);
}

#[test]
fn a_patch_shows_tracked_and_new_files_and_only_names_an_ignored_one() {
    let project = project(true);
    write(&project.path, ".env", "secret");
    let patch = diff(&Environment::inherited(), &project.path, "HEAD", &FILES, 10_000);
    assert!(
        patch.contains("-one") && patch.contains("+++ b/untracked.txt\n@@ -0,0 +1,1 @@\n+two"),
        "{patch}"
    );
    assert!(patch.contains("a/.env") && !patch.contains("secret") && !patch.contains("clean.txt"), "{patch}");
}

#[test]
fn a_file_too_large_to_digest_counts_once_when_it_is_saved_again() {
    let folder = tempfile::tempdir().unwrap();
    let mut file = fs::File::create(folder.path().join("large")).unwrap();
    file.set_len(MOST_DIGESTED_BYTES + 1).unwrap();
    assert_eq!(
        changed(folder.path(), || io::Write::write_all(&mut file, b"\0").unwrap()),
        ["Modified large"]
    );
}
