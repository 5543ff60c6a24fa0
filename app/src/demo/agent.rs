//! The scripted agent. It reads the same prompt as a real one and edits the map's files as one would,
//! so everything that moves in the window moves through the real watcher.

use std::{fs, path::Path};

use perseverance_core::{
    Context, Error, Result,
    agent::prompt::field,
    model::{Map, State, Ticket, TicketType},
    tracker::markdown,
};

use super::{
    screen::{aside, ask, did, rest, say, think},
    unattended,
};

const FOG: &str = "## Not yet specified";
const DECISIONS: &str = "## Decisions so far";

pub fn play(prompt: &str) -> Result<()> {
    if prompt == unattended::HEADLESS {
        return unattended::play();
    }
    aside("This is the demo's scripted agent. No model is called.");
    think();
    let maps = markdown::read(Path::new(".")).maps;
    let map = field(prompt, "Map").and_then(|path| maps.iter().find(|map| map.source.as_str() == path));
    let ticket = field(prompt, "Ticket")
        .and_then(|path| map?.tickets.iter().find(|ticket| ticket.source.as_str() == path));
    match (field(prompt, "Verb").unwrap_or_default().as_str(), map, ticket) {
        ("chart", ..) => chart(field(prompt, "Idea"))?,
        ("start" | "resume", Some(map), Some(ticket)) => work(map, ticket)?,
        ("record", Some(map), Some(ticket)) => resolve(map, ticket, &accepted(prompt)?)?,
        ("ask", Some(map), _) => {
            let (resolved, all) = map.progress();
            say(&format!("{} has {resolved} of its {all} tickets resolved.", map.title));
            ticket.into_iter().for_each(|ticket| {
                say(&format!("“{}” is {}.", ticket.title, ticket.state.name().to_lowercase()))
            });
        }
        ("survey", Some(map), _) => survey(map)?,
        ("compose", Some(map), _) => compose(map)?,
        _ => return Err(Error::usage("The demo's agent works only on the Markdown maps in its folder.")),
    }
    rest();
    Ok(())
}

/// The first line of the answer that an unattended run left.
fn accepted(prompt: &str) -> Result<String> {
    let result = field(prompt, "Result").unwrap_or_default();
    let file = result.split_once("is in the file ").map_or("", |(_, file)| file);
    let answer = fs::read_to_string(file).context(|| format!("Could not read {file}"))?;
    Ok(answer.lines().next().unwrap_or_default().to_owned())
}

fn write(path: &Path, text: &str) -> Result<()> {
    let doing = || format!("Could not write {}", path.display());
    fs::create_dir_all(path.parent().unwrap_or(path)).context(doing)?;
    fs::write(path, text).context(doing)
}

fn edit(path: &str, change: impl FnOnce(String) -> String) -> Result<()> {
    write(Path::new(path), &change(fs::read_to_string(path).context(|| format!("Could not read {path}"))?))
}

fn with_status(text: &str, status: &str) -> String {
    let line = |line: &str| {
        if line.starts_with("Status:") { format!("Status: {status}\n") } else { format!("{line}\n") }
    };
    text.lines().map(line).collect()
}

/// Rewrites what stands between a heading and the next.
fn with_section(text: &str, heading: &str, change: impl FnOnce(&str) -> String) -> String {
    let (before, rest) = text.split_once(heading).unwrap_or((text, ""));
    let (section, after) = rest.split_at(rest.find("\n## ").unwrap_or(rest.len()));
    format!("{before}{heading}\n\n{}\n{after}", change(section.trim()).trim())
}

fn folder(map: &Map) -> &Path {
    Path::new(map.source.as_str()).parent().unwrap_or(Path::new("."))
}

fn slug(title: &str) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(6);
    Some(words.collect::<Vec<_>>().join("-").to_lowercase())
        .filter(|slug| !slug.is_empty())
        .unwrap_or("plan".into())
}

fn add_ticket(effort: &Path, number: usize, title: &str, header: &str, question: &str) -> Result<()> {
    let text = format!("# {title}\n\n{header}\nStatus: open\n\n## Question\n\n{question}\n");
    write(&effort.join(format!("issues/{number:02}-{}.md", slug(title))), &text)
}

fn work(map: &Map, ticket: &Ticket) -> Result<()> {
    edit(ticket.source.as_str(), |text| with_status(&text, "claimed"))?;
    did(&format!("Claimed “{}”, and read the map.", ticket.title));
    for earlier in map.tickets.iter().filter(|earlier| map.opens_up(&earlier.id).contains(&ticket)) {
        aside(&format!("{} — {}", earlier.title, earlier.gist.as_deref().unwrap_or("resolved")));
    }
    think();
    let section = |name: &str| {
        let text = ticket.body.split(name).nth(1)?.split("\n## ").next()?;
        Some(text.trim().replace(['*', '`'], ""))
    };
    let leaning = section("## Leaning").unwrap_or("The simplest thing that works".into());
    say(&section("## Question").unwrap_or(ticket.title.clone()));
    if ticket.kind == Some(TicketType::Research) {
        aside("This is research, so I work alone.");
        (0..8).for_each(|_| think());
        return resolve(map, ticket, &leaning);
    }
    ask(&leaning).map_or(Ok(()), |answer| resolve(map, ticket, &answer))
}

fn resolve(map: &Map, ticket: &Ticket, answer: &str) -> Result<()> {
    let link = Path::new(ticket.source.as_str())
        .strip_prefix(folder(map))
        .map(|path| path.to_string_lossy().replace('\\', "/"));
    let line = format!(
        "- [{}]({}) — {}",
        ticket.title,
        link.unwrap_or_default(),
        answer.lines().next().unwrap_or_default()
    );
    edit(ticket.source.as_str(), |text| {
        format!("{}\n## Answer\n\n{answer}\n", with_status(&text, "resolved"))
    })?;
    edit(map.source.as_str(), |text| with_section(&text, DECISIONS, |lines| format!("{lines}\n{line}")))?;
    did("Wrote the answer, resolved the ticket and added it to the map. The next one gets a fresh session.");
    Ok(())
}

fn chart(idea: Option<String>) -> Result<()> {
    let idea = idea.unwrap_or("A new plan".into());
    let title: String = idea.lines().next().unwrap_or_default().chars().take(60).collect();
    say("What will exist when this map is finished?");
    let Some(destination) = ask(&format!("A spec for: {title}")) else { return Ok(()) };
    let places = (1..).map(|copy| {
        format!(".scratch/{}{}", slug(&title), if copy == 1 { String::new() } else { format!("-{copy}") })
    });
    let effort = places.map(std::path::PathBuf::from).find(|place| !place.exists()).unwrap_or_default();
    add_ticket(
        &effort,
        1,
        "Who is it for?",
        "Type: grilling",
        "Who has this problem today, and how do they get by?",
    )?;
    add_ticket(
        &effort,
        2,
        "What exists already?",
        "Type: research",
        "Which tools or libraries do part of this?",
    )?;
    add_ticket(
        &effort,
        3,
        "What is in the first version?",
        "Type: grilling\nBlocked by: 01, 02",
        "What is the least that would be worth using?",
    )?;
    let sections =
        format!("## Destination\n\n{destination}\n\n## Notes\n\n{DECISIONS}\n\n{FOG}\n\n## Out of scope\n");
    write(&effort.join("map.md"), &format!("# {title}\n\n{sections}"))?;
    did("Charted the map, with three tickets. Two can be taken now.");
    Ok(())
}

fn survey(map: &Map) -> Result<()> {
    let fog = map.fog.clone().unwrap_or_default();
    say(&format!("The fog is:\n{}\nShall I make each of these a ticket?", fog.join("\n")));
    if ask("Yes").is_none() {
        return Ok(());
    }
    let last = map.tickets.iter().filter_map(|ticket| ticket.id.0.parse::<usize>().ok()).max().unwrap_or(0);
    for (number, item) in (last + 1..).zip(&fog) {
        add_ticket(folder(map), number, item, "Type: grilling", &format!("{item}. What do we do about it?"))?;
    }
    edit(map.source.as_str(), |text| with_section(&text, FOG, |_| String::new()))?;
    did("Turned the fog into tickets.");
    Ok(())
}

fn compose(map: &Map) -> Result<()> {
    say("I have read every answer. Where should this be tested?");
    let Some(seams) = ask("Through the app's own screens") else { return Ok(()) };
    let decided = map.tickets.iter().filter(|ticket| ticket.state == State::Resolved);
    let decision =
        |ticket: &Ticket| format!("- **{}** {}\n", ticket.title, ticket.gist.as_deref().unwrap_or_default());
    let decisions: String = decided.map(decision).collect();
    let text = format!(
        "# Spec: {}\n\n## Solution\n\n{}\n\n## Implementation decisions\n\n{decisions}\n## Testing decisions\n\n{seams}\n",
        map.title, map.destination
    );
    write(&folder(map).join("spec.md"), &text)?;
    did("Wrote the spec beside the map.");
    Ok(())
}
