//! A scripted agent for maps on GitHub. It knows only what its prompt says, and acts only through
//! `gh` and git, with the commands that the prompt names.

use std::{
    fs,
    io::{self, Write},
    process::{Command, ExitCode, Stdio},
};

use perseverance_core::agent::prompt::field;
use serde_json::Value;

const TICKETS: [(&str, &str); 3] = [
    ("Who is it for?", "grilling"),
    ("What do others do?", "research"),
    ("What is the first version?", "grilling"),
];

struct Agent {
    prompt: String,
    /// `owner/name`.
    repository: String,
}

pub fn main(arguments: &[String]) -> ExitCode {
    let prompt = arguments.last().unwrap().clone();
    let Some(repository) = field(&prompt, "Repository") else { return ExitCode::FAILURE };
    let agent = Agent { repository: repository.split_once('/').unwrap().1.into(), prompt };
    report("working");
    match field(&agent.prompt, "Verb").unwrap().as_str() {
        "chart" => agent.chart(),
        "start" => agent.work(),
        "record" => agent.record(),
        "compose" => agent.compose(),
        verb => panic!("this agent cannot {verb}"),
    }
    report("done");
    // Like a real one, it stays for another turn.
    io::stdin().lines().count();
    ExitCode::SUCCESS
}

fn report(state: &str) {
    print!("\x1b]7501;state={state}\x1b\\");
    io::stdout().flush().unwrap();
}

fn ask(question: &str) -> String {
    print!("{question}\n> ");
    report("blocked");
    let answer = io::stdin().lines().next().unwrap().unwrap();
    report("working");
    answer
}

fn run(program: &str, arguments: &[&str], input: &str) -> String {
    println!("$ {program} {}", arguments.join(" "));
    let mut child =
        Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn number(url: &str) -> String {
    url.rsplit('/').next().unwrap().to_owned()
}

impl Agent {
    fn gh(&self, arguments: &[&str], input: &str) -> String {
        run("gh", &[arguments, &["--repo", &self.repository]].concat(), input)
    }

    fn api(&self, path: &str, options: &[&str]) -> String {
        run("gh", &[&["api", &format!("repos/{}/issues/{path}", self.repository)], options].concat(), "")
    }

    fn view(&self, issue: &str) -> Value {
        self.gh(&["issue", "view", issue, "--json", "title,body,state,assignees,labels,comments"], "")
            .parse()
            .unwrap()
    }

    fn create(&self, title: &str, kind: &str, body: &str) -> String {
        let label = format!("wayfinder:{kind}");
        self.gh(&["label", "create", &label, "--force"], "");
        number(&self.gh(&["issue", "create", "--title", title, "--label", &label, "--body-file", "-"], body))
    }

    fn link(&self, issue: &str, path: &str, name: &str, other: &str) {
        let id = self.api(other, &["--jq", ".id"]);
        self.api(&format!("{issue}/{path}"), &["-X", "POST", "-F", &format!("{name}={id}")]);
    }

    fn named(&self, key: &str) -> String {
        number(&field(&self.prompt, key).unwrap())
    }

    fn chart(&self) {
        let destination = ask("What should exist when this map is finished?");
        let body = format!(
            "## Destination\n{destination}\n\n## Decisions so far\n\n## Not yet specified\n\n## Out of scope\n"
        );
        let map = self.create(&field(&self.prompt, "Idea").unwrap(), "map", &body);
        let tickets = TICKETS.map(|(title, kind)| self.create(title, kind, &format!("## Question\n{title}")));
        tickets.iter().for_each(|ticket| self.link(&map, "sub_issues", "sub_issue_id", ticket));
        tickets
            .windows(2)
            .for_each(|pair| self.link(&pair[1], "dependencies/blocked_by", "issue_id", &pair[0]));
    }

    /// Gives the ticket's title.
    fn claim(&self) -> String {
        let ticket = self.named("Ticket");
        let title = self.view(&ticket)["title"].as_str().unwrap().to_owned();
        self.gh(&["issue", "edit", &ticket, "--add-assignee", "@me"], "");
        title
    }

    fn record(&self) {
        let result = field(&self.prompt, "Result").unwrap();
        let answer = fs::read_to_string(result.split_once("is in the file ").unwrap().1).unwrap();
        self.resolve(&self.claim(), answer.trim());
    }

    fn work(&self) {
        let title = self.claim();
        let answer = match field(&self.prompt, "Branch") {
            None => ask(&title),
            Some(branch) => {
                fs::write("findings.md", "They share links.\n").unwrap();
                run("git", &["add", "findings.md"], "");
                run(
                    "git",
                    &[
                        "-c",
                        "user.name=Test",
                        "-c",
                        "user.email=test@example.com",
                        "commit",
                        "-m",
                        "Findings",
                    ],
                    "",
                );
                format!("See {branch}")
            }
        };
        self.resolve(&title, &answer);
    }

    fn resolve(&self, title: &str, answer: &str) {
        let (map, ticket) = (self.named("Map"), self.named("Ticket"));
        self.gh(&["issue", "comment", &ticket, "--body-file", "-"], answer);
        let line = format!("- [{title}]({}): {answer}\n\n## Not yet", field(&self.prompt, "Ticket").unwrap());
        let body = self.view(&map)["body"].as_str().unwrap().replace("\n## Not yet", &line);
        self.gh(&["issue", "edit", &map, "--body-file", "-"], &body);
        self.gh(&["issue", "close", &ticket], "");
    }

    fn compose(&self) {
        let map = self.named("Map");
        let tickets: Vec<Value> = serde_json::from_str(&self.api(&format!("{map}/sub_issues"), &[])).unwrap();
        let answer =
            |ticket: &Value| self.view(&ticket["number"].to_string())["comments"][0]["body"].to_string();
        let answers: Vec<_> = tickets.iter().map(answer).collect();
        let body = format!(
            "## Solution\n{}\n\n## Testing decisions\n{}",
            answers.join("\n"),
            ask("Where is it tested?")
        );
        self.link(&map, "sub_issues", "sub_issue_id", &self.create("The spec", "spec", &body));
    }
}
