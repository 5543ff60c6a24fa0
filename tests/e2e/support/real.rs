//! The real agent CLIs that `tests/real` installed, set up in a sandbox to talk to the model stand-in.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Output, Stdio},
};

use serde_json::{Value, json};

use super::Sandbox;
pub use super::model::{Model, Reply, Request, Usage};

pub const AGENTS: [&str; 4] = ["claude", "codex", "pi", "opencode"];

const KEY: &str = "dummy-key-for-the-model-stand-in";

/// Puts the four CLIs and Node on the sandbox's `PATH`, with `script` as their model. The project
/// folder is trusted, and every other question of a first run is answered.
pub fn agents(sandbox: &mut Sandbox, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Model {
    let installed = installed();
    let link = |target: PathBuf, name| std::os::unix::fs::symlink(target, sandbox.bin.join(name)).unwrap();
    link(installed.join("node/bin/node"), "node");
    AGENTS.into_iter().for_each(|name| link(installed.join("node_modules/.bin").join(name), name));
    // Without these, the CLIs try to download them or to do without a sandbox.
    ["rg", "bwrap"].into_iter().for_each(|name| sandbox.lend(name));

    let model = Model::start(script);
    let on = [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "PI_OFFLINE",
        "OPENCODE_DISABLE_MODELS_FETCH",
        "OPENCODE_DISABLE_AUTOUPDATE",
    ];
    sandbox.variables.extend(on.map(|name| (name.into(), "1".into())));
    sandbox.variables.push(("ANTHROPIC_BASE_URL".into(), model.url("claude")));
    sandbox.variables.push(("ANTHROPIC_API_KEY".into(), KEY.into()));

    let write = |path: &str, contents: &dyn ToString| {
        let path = sandbox.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents.to_string()).unwrap();
    };
    let approved = json!({"approved": [&KEY[KEY.len() - 20..]], "rejected": []});
    write(
        ".claude.json",
        &json!({"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true, "customApiKeyResponses": approved}),
    );
    // Its automatic mode would ask the model about each command, where the tests want it to ask the user.
    write(".claude/settings.json", &json!({"permissions": {"defaultMode": "default"}}));
    let codex = format!(
        "model = 'standin'\nmodel_provider = 'standin'\ncheck_for_update_on_startup = false\n\
         analytics.enabled = false\n\n[model_providers.standin]\nname = 'standin'\nbase_url = '{}/v1'\n\
         wire_api = 'responses'\nexperimental_bearer_token = '{KEY}'\n",
        model.url("codex")
    );
    write(".codex/config.toml", &codex);
    let pi = json!({"baseUrl": model.url("pi"), "api": "anthropic-messages", "apiKey": KEY,
        "models": [{"id": "standin"}]});
    write(".pi/agent/models.json", &json!({"providers": {"standin": pi}}));
    write(".pi/agent/settings.json", &json!({"defaultProvider": "standin", "defaultModel": "standin"}));
    let opencode = json!({"npm": "@ai-sdk/anthropic", "models": {"standin": {}},
        "options": {"baseURL": format!("{}/v1", model.url("opencode")), "apiKey": KEY}});
    write(
        ".config/opencode/opencode.json",
        &json!({"model": "standin/standin", "provider": {"standin": opencode}}),
    );
    trust(sandbox, &sandbox.project);
    model
}

/// Answers claude's and codex's question about another folder, such as a worktree.
pub fn trust(sandbox: &Sandbox, folder: &Path) {
    let folder = folder.to_str().unwrap();
    let path = sandbox.home.join(".claude.json");
    let mut claude: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    claude["projects"][folder] = json!({"hasTrustDialogAccepted": true});
    fs::write(path, claude.to_string()).unwrap();
    let mut codex = fs::File::options().append(true).open(sandbox.home.join(".codex/config.toml")).unwrap();
    writeln!(codex, "\n[projects.{}]\ntrust_level = 'trusted'", json!(folder)).unwrap();
}

/// Runs a command to its end with `prompt` on its standard input.
pub fn prompt(mut command: std::process::Command, prompt: &str) -> Output {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(prompt.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

/// The folder that holds `node` and `node_modules`. Refuses to give it where a CLI could reach a network.
pub fn installed() -> PathBuf {
    let devices = fs::read_to_string("/proc/self/net/dev").expect("the real agents are tested on Linux only");
    let devices = devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
    assert_eq!(devices.collect::<Vec<_>>(), ["lo"], "run this through tests/real: it must have no network");
    std::env::var_os("PERSEVERANCE_REAL")
        .expect("run this through tests/real, which installs the CLIs")
        .into()
}
