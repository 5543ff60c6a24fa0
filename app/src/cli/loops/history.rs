//! Reading runs: one in full, many in a list, and their statistics.

use clap::Args;
use perseverance_core::{
    Result,
    loops::{Engine, Moment, Prices, Run, Selection, Status, Tokens, Totals, text::duration},
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Output, table};

#[derive(Args)]
pub struct Which {
    /// Only the runs of this loop
    #[arg(long = "loop", value_name = "ID")]
    loop_id: Option<String>,
    /// Only the newest N
    #[arg(long, value_name = "N")]
    last: Option<u32>,
}

#[derive(Args)]
pub struct ShowArguments {
    run: String,
    /// Also each step's prompt and what it printed
    #[arg(long)]
    transcripts: bool,
    /// Also what it changed, as a patch
    #[arg(long)]
    diff: bool,
}

#[derive(Args)]
pub struct StatsArguments {
    #[command(flatten)]
    which: Which,
    /// What a million input tokens cost you
    #[arg(long, value_name = "X", requires = "price_out", value_parser = price)]
    price_in: Option<f64>,
    /// What a million output tokens cost you
    #[arg(long, value_name = "Y", requires = "price_in", value_parser = price)]
    price_out: Option<f64>,
}

fn price(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|price: &f64| price.is_finite() && *price >= 0.0)
        .ok_or("give a number such as 2.5")
}

impl Which {
    fn selection(&self) -> Selection<'_> {
        Selection { loop_id: self.loop_id.as_deref(), last: self.last }
    }
}

pub fn runs(engine: &Engine, which: &Which, output: Output) -> Result<()> {
    #[derive(Serialize)]
    struct Document<T> {
        runs: T,
    }
    let runs = engine.runs(which.selection())?;
    let zone = jiff::tz::TimeZone::system();
    output.print(&Document { runs: &runs }, || match runs.is_empty() {
        true => "No runs.".into(),
        false => table(runs.iter().map(|run| {
            let created = run.created.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M").to_string();
            [
                run.run.clone(),
                created,
                run.loop_id.clone(),
                run.words(),
                duration(run.millis),
                run.title.clone(),
            ]
        })),
    });
    Ok(())
}

pub fn show(engine: &Engine, arguments: &ShowArguments, output: Output) -> Result<()> {
    let run = engine.run(&arguments.run)?;
    let timeline = run.timeline();
    let transcripts = if arguments.transcripts { engine.store.transcripts(run.id())? } else { Vec::new() };
    let transcript = |moment: &Moment| {
        transcripts.iter().find(|(entry, _)| *entry == moment.entry).map_or("", |(_, text)| text)
    };
    let diff = arguments.diff.then(|| engine.diff(&run, 16 << 20));
    let mut document = document(&run);
    document["driven"] = (!run.state.status.is_over() && engine.is_driven(run.id())).into();
    document["diff"] = json!(diff);
    for (index, moment) in timeline.iter().enumerate().filter(|_| arguments.transcripts) {
        document["timeline"][index]["prompt"] = moment.prompt.into();
        document["timeline"][index]["transcript"] = transcript(moment).into();
    }
    output.print(&document, || {
        let mut text = String::new();
        for moment in &timeline {
            text += &format!("{}\n", line(moment));
            let full = [moment.prompt, transcript(moment)].into_iter().filter(|_| arguments.transcripts);
            text.extend(
                full.chain([moment.detail]).flat_map(str::lines).flat_map(|line| ["    ", line, "\n"]),
            );
        }
        format!("{text}\n{}{}", diff.unwrap_or_default(), outcome(&run))
    });
    Ok(())
}

pub fn document(run: &Run) -> Value {
    let state = &run.state;
    json!({
        "run": run.id(),
        "status": state.status,
        "loop": run.definition().id,
        "step": run.step().map(|step| &step.id),
        "reason": state.reason,
        "pass": state.returns + 1,
        "answer": run.answer(),
        "verdict": run.verdict(),
        "changed": state.changed,
        "out_of_scope": state.strays,
        "clean": state.is_clean(),
        "tokens": state.tokens,
        "millis": state.millis,
        "folder": run.header.folder.to_string_lossy(),
        "worktree": run.header.worktree,
        "settled": state.settled,
        "input": run.header.input,
        "outputs": run.outputs(),
        "timeline": run.timeline(),
    })
}

/// "test: not met, back to work (1 s)".
pub fn line(moment: &Moment) -> String {
    let facts = Some(moment.facts()).filter(|facts| !facts.is_empty()).map(|facts| format!(" ({facts})"));
    format!("{}: {}{}", moment.step, moment.words, facts.unwrap_or_default())
}

/// Where a run stands, and what can be done next.
pub fn outcome(run: &Run) -> String {
    let (id, state) = (run.id(), &run.state);
    let mut lines: Vec<String> = run.answer().filter(|answer| !answer.is_empty()).into_iter().collect();
    lines.push(format!("Run {id}: {}.", run.words()));
    lines.extend(state.reason.iter().map(|reason| reason.message.clone()));
    lines.extend(run.warning());
    if let Some(worktree) = &run.header.worktree {
        let place = worktree.path.exists().then(|| format!(", in {}", worktree.path.display()));
        lines.push(format!("Its branch is {}{}.", worktree.branch, place.unwrap_or_default()));
    }
    lines.extend(match state.status {
        Status::NeedsHuman => {
            Some(format!("Next: perseverance loop answer {id} accept | retry [--note TEXT] | recheck | stop"))
        }
        Status::Running => Some(format!("Next: perseverance loop resume {id}")),
        Status::Done if run.awaits_settlement() => {
            Some(format!("Next: perseverance loop keep {id}, or discard"))
        }
        Status::Stopped if run.awaits_settlement() => Some(format!("Next: perseverance loop discard {id}")),
        Status::Done | Status::Stopped => None,
    });
    lines.join("\n") + "\n"
}

pub fn stats(engine: &Engine, arguments: &StatsArguments, output: Output) -> Result<()> {
    let (_, stats) = engine.stats(arguments.which.selection())?;
    let prices = arguments.price_in.zip(arguments.price_out).map(|(input, output)| Prices { input, output });
    let mut document = json!(stats);
    document["cost"] = json!(prices.map(|prices| prices.cost(stats.all.tokens)));
    output.print(&document, || {
        if stats.all.runs == 0 {
            return "No runs.".into();
        }
        let row = |(name, totals): (&str, &Totals)| {
            let counts = [
                totals.runs,
                totals.done,
                totals.first_pass,
                totals.needs_human,
                totals.stopped,
                totals.violations,
            ];
            let [runs, done, first, waiting, stopped, violations] = counts.map(|count| count.to_string());
            let [median, p95] =
                [totals.median_millis, totals.p95_millis].map(|time| time.map_or("-".into(), duration));
            let cost = prices.map(|prices| format!("{:.2}", prices.cost(totals.tokens))).unwrap_or_default();
            [
                name.into(),
                runs,
                done,
                first,
                waiting,
                stopped,
                violations,
                median,
                p95,
                reported(totals.tokens),
                cost,
            ]
        };
        let cost = if prices.is_some() { "Cost" } else { "" };
        let head = [
            "Loop",
            "Runs",
            "Done",
            "First pass",
            "Needs you",
            "Stopped",
            "Out of scope",
            "Median",
            "95%",
            "Tokens",
            cost,
        ];
        let loops = stats.loops.iter().map(|(id, totals)| (id.as_str(), totals));
        let loops = loops.chain((stats.loops.len() > 1).then_some(("All", &stats.all))).map(row);
        let steps = stats.steps.iter().map(|step| {
            let mean = duration(step.mean_millis());
            let [attempts, passed] = [step.attempts, step.passed].map(|count| count.to_string());
            let tokens = reported(step.tokens);
            [format!("{}/{}", step.loop_id, step.step), step.executor.clone(), attempts, passed, mean, tokens]
        });
        let step_head = ["Step", "Executor", "Attempts", "Passed", "Mean", "Tokens"].map(String::from);
        format!(
            "{}\n{}",
            table([head.map(String::from)].into_iter().chain(loops)),
            table([step_head].into_iter().chain(steps))
        )
    });
    Ok(())
}

/// An executor that reports no tokens may have spent some.
fn reported(tokens: Tokens) -> String {
    if tokens.total() == 0 { "-".into() } else { tokens.total().to_string() }
}

pub fn prune(engine: &Engine, keep: u32, output: Output) -> Result<()> {
    let deleted = engine.prune(keep)?;
    output.print(&json!({ "deleted": deleted }), || format!("Runs deleted: {deleted}."));
    Ok(())
}
