//! The ways in which a ticket's file is written.

use super::*;
use crate::{
    Platform,
    model::{Blocker, Ticket, TicketType},
};

/// Reads each text as a ticket on a map of open ones, and lists those for which `tell` gives another answer.
#[track_caller]
fn check(cases: &[(impl AsRef<str>, &str)], tell: impl Fn(&Ticket) -> String) {
    let folder = Folder::with(&[]);
    let titles = ["Storage model", "Sync, merge and undo", "3 ways to share"];
    for number in 1..=8 {
        let title = titles.get(number - 1).unwrap_or(&"Other");
        folder.ticket(&format!("0{number}-part-{number}.md"), format!("# {title}\nStatus: open"));
    }
    for name in
        ["04b-extra.md", "G2-group.md", "G3-group.md", "09a-half.md", "09b-half.md", "14-late-sample-run.md"]
    {
        folder.ticket(name, "Status: open");
    }
    for (at, (text, _)) in cases.iter().enumerate() {
        folder.ticket(&format!("{}-the-case.md", 100 + at), text.as_ref());
    }
    let map = folder.map();
    let told = map.tickets.iter().filter(|ticket| ticket.source.as_str().ends_with("the-case.md")).map(tell);
    let told: Vec<_> = told.collect();
    assert_eq!(told.len(), cases.len());
    let wrong = cases.iter().zip(told).filter(|((_, expected), told)| expected != told);
    let wrong: Vec<_> = wrong
        .map(|((text, expected), told)| format!("{:?}: {told}, not {expected}", text.as_ref()))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn blockers(ticket: &Ticket) -> String {
    let name = |blocker: &Blocker| {
        if let Blocker::Dangling(_) = blocker { "?".into() } else { blocker.name().to_owned() }
    };
    ticket.blockers.iter().map(name).collect::<Vec<_>>().join(" ")
}

fn state(ticket: &Ticket) -> String {
    ticket.state.name().to_owned()
}

fn kind(ticket: &Ticket) -> String {
    ticket.kind.map_or("", TicketType::name).to_owned()
}

/// Each value of a group, as the header line `key: value`.
fn lines<'a>(key: &str, groups: &[(&'a str, &[&str])]) -> Vec<(String, &'a str)> {
    let line = |value| format!("# T\n{key}: {value}\n\n## Question\nWhy?\n");
    groups.iter().flat_map(|(expected, values)| values.iter().map(|value| (line(value), *expected))).collect()
}

#[test]
fn every_dress_of_a_header_reads_the_same() {
    let headers = [
        "# T\nType: grilling\nStatus: resolved\nBlocked by: 02, 08",
        "Type: grilling\nStatus: resolved\nBlocked by: 02, 08\n\n# T",
        "# T\n\nType: grilling\n\nStatus: resolved\n\nBlocked by: 02, 08\n---\nText",
        "---\ntitle: T\ntype: grilling\nstatus: resolved # or open\nblocked_by: [02, 08]\n---\n## Context",
        "\n---\ntitle: \"T\"\nlabels:\n  - wayfinder:grilling\nstatus: 'resolved'\nblocked-by:\n- \"02\"\n- 8\nblocks:\n- 3\n---",
        "---\nreview:\n  status: open\nstatus: resolved\nlabels: [a, \"wayfinder:grilling\"]\nblockedBy: #2, #8\n---\n# T",
        "+++\ntitle = \"T\"\ntype = \"grilling\"\nstatus = \"resolved\"\nblocked_by = [2, 8]\n+++",
        "# T\n**Type:** grilling  \n**Status**: resolved<br>\n__Blocked by:__ 02,\n08",
        "# T\n- **Type**: `wayfinder:grilling` (HITL)\n- Status: **resolved**\n- Blocked by:\n  - 02\n  - 08\n- Parent: 03",
        "# T\n> **wayfinder:grilling** · Status: ✅ closed · Type: HITL\n>\n> **Blocked by**: 02 · 08",
        "# T\nType: grilling | Status: resolved | Blocked by: 02, 08 | Blocks: 03",
        "# T\nType: grilling, Status: resolved, Blocked by: 02, 08, Blocks: 03",
        "# T\n**Type:** grilling **Status:** resolved **Blocked by:** 02, 08",
        "<!-- wayfinder:grilling -->\n# T\nSTATUS : RESOLVED\nblocked BY:02,08",
        "<!-- wayfinder:grilling status:resolved blocked-by:02,08 -->\n# T",
        "<!--\ntype: grilling\nstatus: resolved\nblocked by: 02, 08\n-->\n# T",
        "# T\n| Field | Value |\n|---|---|\n| Type | grilling |\n| Status | closed |\n| Blocked by | 02, 08 |",
        "# T\n| Type | Status | Blocked by |\n|---|---|---|\n| grilling | resolved | 02, 08 |",
        "# T\n## Type\ngrilling\n## Status\nResolved\n## Blocked by\n- 02 — Sync; see 03\n- [Other](08-part-8.md)\n\nNot 04.",
        "# T\n## Status: resolved\n## Type: grilling\n## Depends on\nBlocked by 02 and 08, which settle it.",
        "# T\n## Metadata\n- Type: grilling\n- Status: resolved\n- Depends on: 02, 08",
        "# T\n## Question\nWhy?\n\nType: grilling\nStatus: resolved\nBlocked by: 02, 08",
        "# T\n## Question\nWhy?\nType: grilling\nStatus: resolved\nBlocked by: 02, 08",
        "# T\n## Question\nWhy?\n\n**Type:** grilling\n\n**Status:** resolved\n\n**Blocked by:** 02, 08",
        "# T\n## Answer\nSo.\n## Tracking\n- Type: grilling\n- Blocked by: 02, 08",
        "# T\n```yaml\ntype: grilling\nstatus: resolved\nblocked_by: [02, 08]\n```\n## Question",
        "# T <!-- wayfinder:grilling -->\n<!--\nstatus: resolved\nblocked_by:\n  - 02\n  - 08\n-->",
        "# T\nType: grilling · closed\n\n**Blocked by:**\n\n- 02\n- 08\n\n- [ ] It works",
        "# T\n- **Tipo**: grilling\n- **Estado**: cerrado\n- **Bloqueado por**: 02 y 08",
        "# T\n类型：grilling\n状态：完成（今天）\n依赖：02、08",
        "T\n=\n    Type:\u{a0}grilling\n\tStatus:  resolved \n Blocked by:  02 ,  08 ",
        "# T\n```\nStatus: open\nType: task\n```\nType: grilling\nStatus: resolved\nStatus: open\nBlocked by: 02, 08\n## Question\nBlocked by: 03",
        "# T\n<!-- Set this when done:\nStatus: open\n-->\nType: grilling\nStatus: resolved\nBlocked by 02, 08",
    ];
    let cases: Vec<_> = headers.iter().map(|text| (text, "T Grilling Resolved 2 8")).collect();
    check(&cases, |ticket| {
        format!("{} {} {} {}", ticket.title, kind(ticket), state(ticket), blockers(ticket))
    });
}

#[test]
fn statuses() {
    #[rustfmt::skip]
    let groups: &[(_, &[_])] = &[
        ("Resolved", &[
            "resolved", "Closed", "DONE", "completed", "research-complete", "✅ done (2031-08-05)", "[x] done",
            "2031-08-05 resolved", "resolved — dropped the cache", "open → resolved", "~~open~~ resolved",
            "resolved -> open questions went to 04", "`resolved`", "**resolved**: use SQLite", "resuelto", "已完成",
        ]),
        ("Takeable", &["open", "pending", "unclaimed", "needs-triage", "ready-for-agent", "Ready for human", "abierto", "open / unclaimed", "pending / blocked", "", "blocked"]),
        ("Claimed", &["claimed", "In Progress", "in_progress", "claimed by an agent", "open (claimed)", "🚧 in-progress"]),
        ("Blocked", &["blocked by 02", "Blocked (on #2)"]),
        ("Out of scope", &[
            "out-of-scope", "wontfix", "won't fix", "superseded by 04", "closed (out of scope)", "closed as duplicate",
            "closed 2031-01-02 — out of scope, see the map", "closed\nResolution: out-of-scope", "done\nLabels: wontfix",
        ]),
        ("Unknown", &["deferred", "res", "not done", "partially resolved", "opening", "open | claimed | resolved", "✅", "200"]),
    ];
    check(&lines("Status", groups), state);
}

#[test]
fn with_no_status_the_body_decides() {
    let cases = [
        ("## Question\nWhy?", "Takeable"),
        ("## Answer\nBecause.", "Resolved"),
        ("## Resolution (2031-08-04)\n### Detail\n- Because.", "Resolved"),
        ("## Answer\n\n<!-- on resolution -->\n## Notes\nSome.", "Takeable"),
        ("## Answer\n_Written when it is resolved._", "Takeable"),
        ("## Answer\nTBD", "Takeable"),
        ("## Answer options\n- A\n## Resolution criteria\n- B", "Takeable"),
        ("## Question\n```\n## Answer\nSample.\n```", "Takeable"),
        ("# Answer caching\nType: task\n\nText.", "Takeable"),
        ("## Ruled out\nToo big.", "Out of scope"),
        ("Resolution: dropped the cache", "Resolved"),
        ("## Question\nWhy?\n\nStatus: parked", "Unknown"),
        ("## Question\nThe server says\nStatus: closed\n\n- Status: done\n\nStatus: 200 OK", "Takeable"),
        ("Status: open\n## Answer\nA draft.", "Takeable"),
    ];
    check(&cases, state);
}

#[test]
fn with_no_status_a_decision_line_that_opens_with_a_link_decides() {
    let names = ["01-a.md", "02-b c.md", "03-c.md", "04-d.md", "05-e.md", "06-f.md"];
    let folder = Folder::with(&names.map(|name| (name, "Type: task")));
    let index = "- [A](issues/01-a.md) — yes, unlike [C](issues/03-c.md)\n- 2031-01-02 **[B](./issues/02-b%20c.md#answer)**: so\n\
        - [Notes](research/04-d.md) — no\n- [E](issues/05-renamed.md)\n- 6 replicas will do";
    folder.write(MAP, format!("{MAP_TEXT}{index}"));
    use State::*;
    assert_eq!(states(&folder.map()), [Resolved, Resolved, Takeable, Takeable, Resolved, Takeable]);
    assert_eq!(folder.map().tickets[1].gist.as_deref(), Some("so"));
}

#[test]
fn claims() {
    let nobody = [
        "",
        "\"\"",
        "null",
        "—",
        "-",
        "~",
        "[]",
        "unclaimed",
        "(unclaimed)",
        "_none_",
        "TBD",
        "~~me~~",
        "<name>",
        "(blank until claimed)",
    ];
    let groups: &[(_, &[_])] = &[
        ("", &nobody),
        ("me", &["me", "(me)", "@me (2031-01-02) — started", "[\"me\"]"]),
        ("me you", &["me, you"]),
    ];
    check(&[lines("Assignee", groups), lines("Claimed by", groups)].concat(), |ticket| {
        ticket.assignees.join(" ")
    });
}

#[test]
fn types() {
    #[rustfmt::skip]
    let groups: &[(_, &[_])] = &[
        ("Task", &["task", "Task (AFK)", "`wayfinder:task`", "AFK task", "task | **HITL**", "task — not research", "HITL\nLabel: wayfinder-task", "AFK\nTags: [ui, task]"]),
        ("Grilling", &["grilling → task", "HITL (grilling)", "HITL — grilling", "design grilling", "grilling (then a prototype)"]),
        ("", &["HITL", "bug", "", "research + grilling", "task\nLabels: wayfinder:research"]),
    ];
    check(&lines("Type", groups), kind);
}

#[test]
fn blockers_are_told_from_remarks() {
    #[rustfmt::skip]
    let groups: &[(_, &[_])] = &[
        ("2 5", &[
            "02, 05", "[2, 5]", "2 5", "#2 (store), #5 (sync)", "02 and 05", "`02` + `05`", "tickets 2 & 5", "(02, 05)", "T02; T-5",
            "02 — Sync; 05 — Other", "02 — Pick 1, 3 or 4, 05 — Other", "02 Sync and 05 Other", "02. Sync, 05. Other",
            "[Sync](02-part-2.md), [Other, 03](../issues/05-part-5.md)", "02-part-2, 05-part-5.md", "issues/02-part-2.md ./05-part-5.md",
            "part-2, part-5", "[[02-part-2]] [[05-part-5]]", "02 ✅, ~~03~~, 05", "Sync (#2), Other (5)", "the outcome of 02 and of #5",
            "Sync, merge and undo, 05", "02, 05 (see 07)", "02, 05 — both need 14 samples",
        ]),
        ("1 2 3", &["01–03", "1-3", "#1 - #3", "01..03", "1 to 3", "Storage model, Sync, merge and undo, 3 ways to share"]),
        ("9a 9b", &["09"]),
        ("7 8 9a 9b 14", &["07–14"]),
        ("4b G2 G3", &["04b, G2–G3", "4B, g2, G3"]),
        ("2", &["02 (see 07)", "02 — 3 parts", "02 3D view", "02 – 10 ways to sync", "\"sync, merge and undo\" (resolved)"]),
        ("", &["", "—", "-", "[]", "none", "None — 14 samples ready", "(none — 02 is unrelated)", "n/a", "(none) — but see 03", "— (was 02)", "~~02~~ cleared", "nothing, see 03", "无"]),
        ("?", &["99", "a reply from the vendor", "1-999999999", "2031-01-02", "[Notes](../research/02-part-2.md)", "them/lib#2"]),
        ("2 ?", &["02, legal review"]),
    ];
    check(&lines("Blocked by", groups), blockers);
    check(
        &[("Blocks: 02", ""), ("Status: blocked", "?"), ("## Blocked by\nNone - can start at once", "")],
        blockers,
    );
}

#[test]
fn titles_lose_the_number_that_they_repeat() {
    let cases = [
        ("# 100 — Who `wins`?", "Who wins?"),
        ("# Ticket 101: Who wins?", "Who wins?"),
        ("# 3 ways to share", "3 ways to share"),
        ("---\ntitle: Sync: who wins, status: unclear\n---\n## Context", "Sync: who wins, status: unclear"),
        ("## Question\nWhy?", "The case"),
        ("# Status: what do we show?\nStatus: open", "Status: what do we show?"),
    ];
    check(&cases, |ticket| ticket.title.clone());
}

#[test]
fn the_body_is_what_follows_the_header() {
    let text = "---\nid: 7\n---\n# T\n> Type: task\n> Labels: platform:windows\n\n---\n\n## Question\nStatus: of what?\n";
    let map = Folder::with(&[("a.md", text)]).map();
    let ticket = &map.tickets[0];
    assert_eq!((ticket.id.0.as_str(), &*ticket.body), ("7", "## Question\nStatus: of what?"));
    assert_eq!(ticket.platforms, [Platform::Windows]);
}

#[test]
fn a_file_that_makes_no_sense_is_unknown_with_its_name_and_the_cause() {
    let huge = "x".repeat(3 << 20);
    let cases = [
        ("", "is empty"),
        ("---\ntype: task\n", "never ends"),
        ("# T\nStatus:", "half-written"),
        ("a\0b", "not text"),
        (&huge, "2 MiB"),
    ];
    for (text, cause) in cases {
        let map = Folder::with(&[("01-a.md", text), ("02-b.md", "Type: task\nBlocked by: 01")]).map();
        assert_eq!(states(&map), [State::Unknown, State::Blocked]);
        let reason = map.tickets[0].reason.as_ref().unwrap();
        assert!(
            reason.contains("issues/01-a.md") && reason.contains(cause) && has_finding(&map, reason),
            "{reason}"
        );
    }
}

#[test]
fn a_map_is_done_by_its_own_header_alone() {
    let folder = Folder::with(&[("01-a.md", OPEN)]);
    for (text, done) in [
        ("# Map: Sync\nStatus: complete", true),
        ("# Map — Sync\n## Notes\nStatus: done\n## Answer\nA", false),
    ] {
        folder.write(MAP, text);
        let map = folder.map();
        assert_eq!((map.title.as_str(), map.phase == crate::model::Phase::Done), ("Sync", done));
    }
}

#[test]
fn a_placeholder_in_angle_brackets_is_no_fog() {
    let folder = Folder::with(&[]);
    folder.write(
        MAP,
        format!("{MAP_TEXT}\n## Not yet specified\n- <topic>\n- <a question>\n- Who owns Vec<T>\n"),
    );
    assert_eq!(folder.map().fog.clone().unwrap(), ["Who owns Vec<T>"]);
}

#[test]
fn a_tag_that_nothing_closes_is_part_of_a_title() {
    let cases = [
        ("# Vec<T> or a <select>?", "Vec<T> or a <select>?"),
        ("---\ntitle: Is Vec<T> enough?\n---\n", "Is Vec<T> enough?"),
        ("# A <B>bold</b> plan<br> <!-- draft -->", "A bold plan"),
        ("# <a name=\"top\"></a>Anchored <img src=\"new.png\">", "Anchored"),
    ];
    check(&cases, |ticket| ticket.title.clone());
}
