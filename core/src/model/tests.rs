use jiff::{SignedDuration, Timestamp};

use super::{ledger::changes, route::SectionKind, *};
use crate::Platform;

fn issue(repository: &str, number: u64) -> Source {
    let url = format!("https://github.com/{repository}/issues/{number}");
    Source::Issue { repository: repository.into(), number, url }
}

fn id(number: u64) -> TicketId {
    TicketId(number.to_string())
}

fn task(number: u64, status: Status, blockers: &[u64]) -> TicketRecord {
    TicketRecord {
        kind: Some(TicketType::Task),
        status,
        blockers: blockers.iter().map(|&number| Blocker::Ticket(id(number))).collect(),
        ..TicketRecord::new(id(number), format!("T{number}"), issue("us/app", number))
    }
}

fn open(number: u64) -> TicketRecord {
    task(number, Status::Open, &[])
}

fn closed(number: u64) -> TicketRecord {
    task(number, Status::Closed, &[])
}

fn record(body: &str, tickets: Vec<TicketRecord>) -> MapRecord {
    MapRecord {
        body: body.into(),
        tickets,
        ..MapRecord::new(MapId("100".into()), "Sync", issue("us/app", 100))
    }
}

fn map(body: &str, tickets: Vec<TicketRecord>) -> Map {
    derive(record(body, tickets))
}

fn states(map: &Map) -> Vec<State> {
    map.tickets.iter().map(|ticket| ticket.state).collect()
}

fn messages(findings: &[Finding]) -> Vec<String> {
    let ticket = |finding: &Finding| finding.ticket.as_ref().map_or("map".into(), TicketId::label);
    findings.iter().map(|finding| format!("{} {}", ticket(finding), finding.message)).collect()
}

fn free(_: &Ticket) -> bool {
    false
}

#[test]
fn the_first_state_that_applies_wins() {
    let mine = |ticket| TicketRecord { assignees: vec!["me".into()], ..ticket };
    let tickets = vec![
        mine(task(1, Status::OutOfScope, &[6])),
        mine(task(2, Status::Closed, &[6])),
        mine(task(3, Status::Unknown("why".into()), &[6])),
        mine(task(4, Status::Open, &[6])),
        mine(task(5, Status::Open, &[1, 2])),
        open(6),
        task(7, Status::Open, &[3]),
    ];
    use State::*;
    assert_eq!(
        states(&map("", tickets)),
        [OutOfScope, Resolved, Unknown, Blocked, Claimed, Takeable, Blocked]
    );
}

#[test]
fn a_closed_ticket_is_ruled_out_by_the_map_unless_it_is_also_a_decision() {
    let body = "## Decisions so far\n- [B](https://github.com/us/app/issues/2): kept,\n  in full\n\
        ## Out of scope\n- [A](https://github.com/US/App/issues/1) — too big\n- Themes, as in #2\n- #3 later";
    let map = map(body, vec![closed(1), closed(2), open(3)]);
    assert_eq!(states(&map), [State::OutOfScope, State::Resolved, State::Takeable]);
    let gists: Vec<_> = map.tickets.iter().map(|ticket| ticket.gist.as_deref()).collect();
    assert_eq!(gists, [Some("too big"), Some("kept, in full"), None]);
    assert_eq!(map.out_of_scope, ["Themes, as in #2", "#3 later"]);
    assert_eq!(map.progress(), (1, 2));
}

#[test]
fn code_and_comments_hold_no_sections_and_a_subheading_ends_none() {
    let body = "## DESTINATION (v2)\nA *spec*.\n```\n## Fog\n- fenced\n```\n<!--\n## Fog\n- hidden\n-->\n\
        ## Not-yet-specified — today\n- one\n  - detail\n### Later\n- two\n- ~~cleared~~ now a ticket\n## Notes\n- no";
    let map = map(body, vec![]);
    assert_eq!((map.destination.as_str(), map.fog), ("A spec.", Some(vec!["one".into(), "two".into()])));
}

#[test]
fn no_fog_section_is_not_an_empty_one() {
    assert_eq!(map("## Notes", vec![]).fog, None);
    for nothing in
        ["", "None.", "- None — all ticketed", "(the map is complete)", "_Grows as we go._", "<!-- x -->"]
    {
        assert_eq!(map(&format!("## Fog\n{nothing}"), vec![]).fog, Some(vec![]), "{nothing}");
    }
    assert_eq!(map("## Fog\n- Nothing tells us how large files get", vec![]).fog.unwrap().len(), 1);
}

#[test]
fn phases() {
    let untyped = TicketRecord { kind: None, ..open(9) };
    let spec = Some(Spec { title: "Spec".into(), source: issue("us/app", 50), body: "".into() });
    let foggy = || record("## Fog\n- mist", vec![closed(1), untyped.clone()]);
    let unread = TicketRecord { status: Status::Unknown("why".into()), ..untyped.clone() };
    for (record, phase) in [
        (MapRecord { closed: true, ..record("", vec![open(1)]) }, Phase::Done),
        (record("", vec![untyped.clone()]), Phase::Unstarted),
        (MapRecord { spec: spec.clone(), ..record("", vec![open(1)]) }, Phase::Wayfinding),
        (record("", vec![closed(1), unread]), Phase::Wayfinding),
        (MapRecord { spec, ..foggy() }, Phase::Specced),
        (foggy(), Phase::Foggy),
        (record("", vec![closed(1)]), Phase::SpecReady),
    ] {
        assert_eq!(derive(record).phase, phase);
    }
}

#[test]
fn next_passes_over_what_must_not_be_taken_unasked() {
    let tickets = vec![
        TicketRecord { kind: None, ..open(1) },
        TicketRecord { platforms: vec![Platform::Windows], ..open(2) },
        TicketRecord { references: body::blocked_by("Blocked by: #77"), ..open(3) },
        open(4),
        open(5),
    ];
    let map = map("", tickets);
    assert_eq!(states(&map), [State::Takeable; 5]);
    let next = |platform, held: &dyn Fn(&Ticket) -> bool| map.next(platform, held).unwrap().id.clone();
    assert_eq!(next(Platform::Windows, &free), id(2));
    assert_eq!(next(Platform::Linux, &free), id(4));
    assert_eq!(next(Platform::Linux, &|ticket| ticket.id == id(4)), id(5));
}

#[test]
fn text_blockers_join_native_ones_and_reach_off_the_map() {
    let text = "```\nBlocked by: #9\n```\n**Blocked by:** #1, them/lib#4\n\n## Blocked by\n- https://github.com/us/app/issues/8";
    let ticket = TicketRecord { references: body::blocked_by(text), ..task(2, Status::Open, &[1]) };
    let outsider = |source, finished| Outsider { source, title: "Theirs".into(), finished };
    let outsiders = vec![outsider(issue("them/lib", 4), false), outsider(issue("us/app", 8), true)];
    let map =
        derive(MapRecord { outsiders, ..record("## Decisions so far\n- #1 yes", vec![closed(1), ticket]) });
    let names = |blockers: Vec<&Blocker>| {
        blockers.iter().map(|blocker| blocker.name().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names(map.tickets[1].blockers.iter().collect()), ["1", "them/lib#4", "8"]);
    assert_eq!(names(map.waits_on(&map.tickets[1])), ["them/lib#4"]);
    assert_eq!(
        messages(&map.findings),
        ["map Blockers of 1 ticket were read from text, not from GitHub's links."]
    );
}

#[test]
fn a_task_list_names_children() {
    let body = "- [x] Follow #3 up (#12)\n- [ ] #13 after (#12)\n- [ ] [T](https://github.com/a/b/issues/4)\n- #9\n- [ ] 2 more";
    let children = body::task_list(body);
    let children: Vec<_> = children.iter().filter_map(|child| child.issue("us/app")).collect();
    assert_eq!(children, [("us/app", 12), ("us/app", 13), ("a/b", 4)]);
}

#[test]
fn labels_give_one_type_or_none() {
    assert_eq!(Labels::read(["bug", "Wayfinder-Task", "wayfinder:task"]).kind, Some(TicketType::Task));
    assert_eq!(Labels::read(["wayfinder:task", "wayfinder:research"]).kind, None);
    let read = Labels::read(["task", "wayfinder:spec", "platform:macOS"]);
    assert_eq!(read, Labels { spec: true, platforms: vec![Platform::MacOs], ..Labels::default() });
}

#[test]
fn findings_name_their_cause() {
    let long = TicketRecord { body: "x".repeat(60_000).into(), ..open(6) };
    let tickets = vec![
        task(1, Status::Open, &[2]),
        task(2, Status::Open, &[1]),
        task(3, Status::Open, &[3]),
        closed(4),
        open(5),
        long,
    ];
    assert_eq!(
        messages(&map("## Decisions so far\n- #5 — early", tickets).findings),
        [
            "#1 It is in a cycle: #1 and #2 wait on each other.",
            "#2 It is in a cycle: #1 and #2 wait on each other.",
            "#3 It is in a cycle: it waits on itself.",
            "#4 It is resolved, but missing from Decisions so far.",
            "#5 It is listed under Decisions so far, but still open.",
            "#6 Its body has 60000 of the 65536 characters that GitHub allows.",
        ]
    );
}

#[test]
fn a_very_long_cycle_is_found() {
    let ring = (0..20_000).map(|number| task(number, Status::Open, &[(number + 1) % 20_000]));
    assert_eq!(map("", ring.collect()).cycles().iter().map(Vec::len).collect::<Vec<_>>(), [20_000]);
}

#[test]
fn time_tells_stale_claims_and_later_decisions() {
    let day = |days: i64| Some(Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24 * days));
    let claimed = |number, days| TicketRecord {
        created: day(2),
        updated: day(days),
        ..task(number, Status::Claimed, &[])
    };
    let decided = |number, days| TicketRecord { closed: day(days), ..closed(number) };
    let map = map(
        "",
        vec![claimed(1, 6), claimed(2, 8), claimed(3, 2), decided(4, 9), decided(5, 1), decided(6, 3)],
    );
    let stale = map.stale_claims(day(10).unwrap(), &|ticket| ticket.id == id(3));
    assert_eq!(messages(&stale), ["#1 It is claimed, but nothing has happened for 4 days."]);
    let since: Vec<_> = map.decided_since(&map.tickets[0]).iter().map(|ticket| ticket.id.clone()).collect();
    assert_eq!(since, [id(6), id(4)]);
}

#[test]
fn the_route_groups_every_row_once() {
    use route::Row::*;
    let tickets = vec![
        closed(1),
        task(2, Status::Open, &[3]),
        open(3),
        open(4),
        TicketRecord { kind: None, ..open(5) },
        task(6, Status::Unknown("why".into()), &[]),
        task(7, Status::OutOfScope, &[]),
    ];
    let map = map("## Fog\n- mist\n## Out of scope\n- themes", tickets);
    let sections = route::sections(&map, &|ticket| [id(1), id(4)].contains(&ticket.id));
    assert_eq!(
        sections.into_iter().map(|section| (section.kind, section.rows)).collect::<Vec<_>>(),
        [
            (SectionKind::Now, vec![Ticket(3)]),
            (SectionKind::Frontier, vec![Ticket(2)]),
            (SectionKind::Blocked, vec![Ticket(1)]),
            (SectionKind::NeedsALook, vec![Ticket(5)]),
            (SectionKind::Other, vec![Ticket(4)]),
            (SectionKind::Fog, vec![Fog(0)]),
            (SectionKind::Resolved, vec![Ticket(0)]),
            (SectionKind::OutOfScope, vec![Ticket(6), OutOfScope(0)]),
        ]
    );
}

#[test]
fn the_ledger_says_what_changed_and_nothing_else() {
    let told = |before: &Map, after: &Map| {
        changes(before, after).iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    let claimed = |number| task(number, Status::Claimed, &[]);
    let before = vec![
        open(1),
        task(2, Status::Open, &[1]),
        open(3),
        claimed(4),
        closed(5),
        open(6),
        open(7),
        open(8),
        open(9),
    ];
    let before = map("## Fog\n- a\n- b", before);
    let edited = TicketRecord { body: "more".into(), ..open(8) };
    let after = vec![
        closed(1),
        task(2, Status::Open, &[1]),
        claimed(3),
        open(4),
        open(5),
        task(6, Status::Open, &[2]),
        task(7, Status::OutOfScope, &[]),
        edited,
        open(10),
    ];
    let expected = "Resolved: T1|Unblocked: T2|Claimed: T3|Released: T4|Reopened: T5|Blocked: T6|Ruled out: T7|\
        Edited: T8|Created: T10|Removed: T9|Fog: 1 cleared|Next: T2";
    assert_eq!(told(&before, &map("## Fog\n- b", after)).join("|"), expected);
    assert_eq!(told(&before, &before), [""; 0]);

    let spec = Some(Spec { title: "The spec".into(), source: issue("us/app", 50), body: "".into() });
    let ready = map("", vec![closed(1)]);
    let specced = derive(MapRecord { spec, ..record("", vec![closed(1)]) });
    assert_eq!(told(&ready, &specced), ["Spec written: The spec", "Phase: Specced"]);
    assert_eq!(told(&ready, &map("notes", vec![closed(1)])), ["Map edited: Sync"]);
}
