//! Dependencies point one way: `model` and `agent` are pure, `core` knows nothing of the window,
//! and panels do no I/O.

use std::{fs, path::Path};

const INPUT_AND_OUTPUT: &[&str] = &["fs", "File", "process", "net", "thread", "rusqlite", "ureq"];
const SIBLINGS: &[&str] = &[
    "agent",
    "diagnostics",
    "env",
    "git",
    "loops",
    "model",
    "session",
    "store",
    "terminal",
    "tools",
    "tracker",
    "Home",
];

/// The names that a file's own code, tests aside, reaches by a path or imports.
fn reached(code: &str) -> Vec<String> {
    let code = code.split("#[cfg(test)]\nmod ").next().unwrap();
    let code: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n");
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned).collect::<Vec<_>>()
    };
    let imports = code.split("use ").skip(1).flat_map(|rest| {
        words(rest.split(';').next().unwrap())
            .into_iter()
            .filter(move |_| rest.split(['{', ';', ' ']).next().unwrap().contains("::"))
    });
    let paths = code.match_indices("::").filter_map(|(at, _)| {
        code[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().map(str::to_owned)
    });
    imports.chain(paths).collect()
}

fn faults(file: &str, code: &str) -> Vec<String> {
    let mut forbidden = Vec::new();
    if file.starts_with("core/") {
        forbidden.extend(["perseverance", "egui", "eframe"]);
    }
    for pure in ["model", "agent"].into_iter().filter(|pure| file.starts_with(&format!("core/src/{pure}/"))) {
        // A prompt names things in the model's words.
        forbidden.extend(SIBLINGS.iter().filter(|&&sibling| sibling != pure && sibling != "model"));
        forbidden.extend(INPUT_AND_OUTPUT);
    }
    if file.starts_with("app/src/window/panels/") {
        forbidden.extend(["fs", "process", "net", "thread", "Store", "Feed", "Sessions", "Harvests"]);
    }
    let mut faults: Vec<_> =
        reached(code).into_iter().filter(|name| forbidden.contains(&name.as_str())).collect();
    faults.sort();
    faults.dedup();
    faults
}

fn sources(root: &Path, folder: &str, found: &mut Vec<(String, String)>) {
    for entry in fs::read_dir(root.join(folder)).unwrap() {
        let path = format!("{folder}/{}", entry.unwrap().file_name().to_str().unwrap());
        if root.join(&path).is_dir() {
            sources(root, &path, found);
        } else if path.ends_with(".rs") && !path.ends_with("/tests.rs") {
            found.push((path.clone(), fs::read_to_string(root.join(path)).unwrap()));
        }
    }
}

#[test]
fn every_file_keeps_to_its_layer() {
    let (root, mut found) = (Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap(), Vec::new());
    ["core/src", "app/src"].iter().for_each(|folder| sources(root, folder, &mut found));
    assert!(found.iter().any(|(file, _)| file == "core/src/model/map.rs"));
    let broken =
        found.iter().map(|(file, code)| (file, faults(file, code))).filter(|(_, faults)| !faults.is_empty());
    assert_eq!(broken.collect::<Vec<_>>(), []);
}

#[test]
fn a_bad_example_is_caught() {
    assert_eq!(faults("core/src/model/x.rs", "use crate::{\n    Error,\n    store::Store,\n};"), ["store"]);
    assert_eq!(faults("core/src/agent/x.rs", "fn f() { std::fs::read(p); }"), ["fs"]);
    assert_eq!(faults("core/src/session/x.rs", "use eframe::egui;"), ["eframe", "egui"]);
    assert_eq!(faults("app/src/window/panels/x.rs", "use perseverance_core::store::Store;"), ["Store"]);
    assert_eq!(faults("core/src/session/x.rs", "use crate::store::Store;"), [""; 0]);
}
