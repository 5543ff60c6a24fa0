//! `gh`, as far as we and an agent on a map use it. `$HOME/gh.json` gives it its sign-ins and the
//! address of the stand-in for GitHub, which is the only server that it talks to.

use std::{
    env, fs,
    io::{self, Read, Write},
    net::TcpStream,
    process::ExitCode,
};

use serde_json::{Value, json};

struct Call<'a> {
    words: Vec<&'a str>,
    options: Vec<(&'a str, &'a str)>,
    settings: Value,
}

pub fn main(arguments: &[String]) -> ExitCode {
    let settings = fs::read(env::home_dir().unwrap().join("gh.json")).unwrap();
    let mut call =
        Call { words: vec![], options: vec![], settings: serde_json::from_slice(&settings).unwrap() };
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        match argument {
            "--version" => call.words.push(argument),
            "--force" => call.options.push((argument, "")),
            _ if argument.starts_with('-') => call.options.push((argument, arguments.next().unwrap())),
            _ => call.words.push(argument),
        }
    }
    match call.run() {
        Ok(Value::String(text)) => println!("{text}"),
        Ok(document) => println!("{document}"),
        Err(message) => {
            eprintln!("{message}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

impl Call<'_> {
    fn all(&self, name: &str) -> Vec<&str> {
        self.options.iter().filter(|(option, _)| *option == name).map(|(_, value)| *value).collect()
    }

    fn one(&self, name: &str) -> Option<&str> {
        self.all(name).pop()
    }

    fn body(&self) -> Option<String> {
        let from_file =
            |path| if path == "-" { io::read_to_string(io::stdin()) } else { fs::read_to_string(path) };
        self.one("--body-file").map(|path| from_file(path).unwrap()).or(self.one("--body").map(str::to_owned))
    }

    fn run(&self) -> Result<Value, String> {
        let in_repository = |method, path: &str, body| {
            let repository = self.one("--repo").ok_or("this stand-in needs --repo")?;
            self.request(method, &format!("repos/{repository}/{path}"), &body)
        };
        let issue = |method, number: &str, action: &str, body| {
            in_repository(method, &format!("issues/{number}{action}"), body)
        };
        let url = |issue: Value| issue["html_url"].clone();
        let answer = match self.words[..] {
            ["--version"] => "gh version 2.0.0 (stand-in)".into(),
            ["auth", "token"] => self.token()?.into(),
            ["label", "create", name] => {
                let forced = |error| self.one("--force").map(|_| Value::Null).ok_or(error);
                in_repository("POST", "labels", json!({ "name": name })).or_else(forced)?
            }
            ["issue", "create"] => {
                let fields = json!({ "title": self.one("--title"), "body": self.body(), "labels": self.all("--label") });
                url(in_repository("POST", "issues", fields)?)
            }
            ["issue", "view", number] => issue("GET", number, "", Value::Null)?,
            ["issue", "comment", number] => {
                url(issue("POST", number, "/comments", json!({ "body": self.body() }))?)
            }
            ["issue", "close", number] => {
                let reason = self.one("--reason").map(|reason| reason.replace(' ', "_"));
                url(issue("PATCH", number, "", json!({ "state": "closed", "state_reason": reason }))?)
            }
            ["issue", "edit", number] => {
                let me = self.request("GET", "user", &Value::Null)?;
                let named = self.all("--add-assignee").into_iter();
                let logins: Value = named
                    .map(|login| if login == "@me" { me["login"].clone() } else { login.into() })
                    .collect();
                issue("POST", number, "/assignees", json!({ "assignees": logins }))?;
                issue("POST", number, "/labels", json!({ "labels": self.all("--add-label") }))?;
                url(issue("PATCH", number, "", json!({ "body": self.body() }))?)
            }
            ["api", path] => {
                // `-F` makes a number of digits; `-f` leaves them a string.
                let typed = self.all("-F").into_iter().map(|field| field.split_once('=').unwrap());
                let typed =
                    typed.map(|(name, value)| (name, value.parse::<u64>().map_or(json!(value), Value::from)));
                let plain = self.all("-f").into_iter().map(|field| field.split_once('=').unwrap());
                let fields: Value = typed.chain(plain.map(|(name, value)| (name, json!(value)))).collect();
                self.request(self.one("-X").unwrap_or("GET"), path, &fields)?
            }
            _ => return Err(format!("unknown command {:?}", self.words)),
        };
        Ok(self.one("--jq").map_or(answer.clone(), |field| answer[field.trim_start_matches('.')].clone()))
    }

    /// As gh does: a variable wins, and the Enterprise ones answer for any host at all.
    fn token(&self) -> Result<String, String> {
        let host = self.one("--hostname").unwrap_or("github.com");
        let variables = match host == "github.com" || host.ends_with(".ghe.com") {
            true => ["GH_TOKEN", "GITHUB_TOKEN"],
            false => ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
        };
        let stored = || self.settings["hosts"][host].as_str().map(str::to_owned);
        (variables.into_iter().find_map(|name| env::var(name).ok()).or_else(stored))
            .ok_or(format!("no oauth token found for {host}"))
    }

    fn request(&self, method: &str, path: &str, body: &Value) -> Result<Value, String> {
        let (token, body) = (self.token()?, body.to_string());
        let mut stream = TcpStream::connect(self.settings["server"].as_str().unwrap()).unwrap();
        let length = body.len();
        let request = format!(
            "{method} /{path} HTTP/1.1\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let answer: Value = serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap();
        if response.starts_with("HTTP/1.1 2") {
            Ok(answer)
        } else {
            Err(format!("gh: {}", answer["message"]))
        }
    }
}
