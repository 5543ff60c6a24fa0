//! Pure: from GitHub's issues to the record of a map.

use std::collections::{HashMap, HashSet};

use super::{
    query::Address,
    wire::{Brief, Child, IssueState, Item, MapIssue},
};
use crate::model::{
    Blocker, Finding, Labels, MapId, MapRecord, Outsider, Source, Spec, Status, Target, TicketId,
    TicketRecord, body,
};

/// The most issues that one map's text can make us look up, as tickets and again as blockers.
const MOST_NAMED: usize = 300;

/// Issues named in text. `None` is one that GitHub did not give.
#[derive(Default)]
pub struct Lookups {
    pub children: HashMap<Address, Option<Item>>,
    pub blockers: HashMap<Address, Option<Brief>>,
}

/// A record as far as the lookups allow, and every lookup that it rests on.
pub struct Draft {
    pub record: MapRecord,
    pub children: Vec<Address>,
    pub blockers: Vec<Address>,
}

/// From `https://host/owner/name/issues/7`. Unlike the remote, it follows a rename.
fn repository(url: &str) -> String {
    let mut parts = url.rsplit('/').skip(2);
    let name = parts.next().unwrap_or_default();
    format!("{}/{name}", parts.next().unwrap_or_default())
}

fn address(url: &str, number: u64) -> Address {
    Address::new(&repository(url), number)
}

fn source(url: &str, number: u64) -> Source {
    Source::Issue { repository: repository(url), number, url: url.to_owned() }
}

/// `7` for an issue beside the map, and `other/repo#7` for any other.
fn name(home: &str, repository: &str, number: u64) -> String {
    if repository.eq_ignore_ascii_case(home) { number.to_string() } else { format!("{repository}#{number}") }
}

fn labels(child: &Child) -> Labels {
    Labels::read(child.labels.iter().flat_map(|page| page.seen()).map(|label| &label.name))
}

pub fn draft(map: &MapIssue, lookups: &Lookups) -> Draft {
    let home = repository(&map.url);
    let mut record = MapRecord::new(MapId(map.number.to_string()), &map.title, source(&map.url, map.number));
    (record.body, record.updated) = (map.body.as_str().into(), Some(map.updated_at));
    record.closed = map.state != IssueState::Open;

    let mut known = HashSet::from([address(&map.url, map.number)]);
    let native = map.sub_issues.iter().flat_map(|page| page.seen());
    let mut children: Vec<&Child> =
        native.filter(|child| known.insert(address(&child.url, child.number))).collect();
    let given = map.sub_issues.as_ref().map_or(0, |page| page.withheld()) + children.len();
    let hidden = given.max(map.sub_issues_summary.total.min(MOST_NAMED)) - children.len();
    let closed = children.iter().filter(|child| child.state != IssueState::Open).count();
    let hidden_open = hidden.saturating_sub(map.sub_issues_summary.completed.saturating_sub(closed));
    if hidden > hidden_open {
        let message = format!("Closed sub-issues that your token may not see: {}.", hidden - hidden_open);
        record.findings.push(Finding::on_map(message));
    }

    // Beside sub-issues a task list may be any checklist, so then only its typed issues are tickets.
    let only_typed = hidden > 0 || children.iter().any(|child| !labels(child).spec);
    let in_list = body::task_list(&map.body);
    let in_list = in_list.iter().filter_map(|item| item.issue(&home));
    let listed =
        capped(in_list.map(|(repository, number)| Address::new(repository, number)), &known, &mut record);
    let mut unseen = vec![];
    for item in &listed {
        match lookups.children.get(item) {
            Some(Some(Item::Issue(child))) => {
                let labels = labels(child);
                let counts = labels.kind.is_some() || labels.spec || !(only_typed || labels.map);
                if counts && known.insert(address(&child.url, child.number)) {
                    children.push(child);
                }
            }
            Some(None) if !only_typed => unseen.push(name(&home, &item.repository, item.number)),
            _ => {}
        }
    }

    let (specs, children): (Vec<&Child>, Vec<_>) = children.into_iter().partition(|child| labels(child).spec);
    record.spec = specs.into_iter().rfind(|spec| status(spec) != Status::OutOfScope).map(|spec| Spec {
        title: spec.title.clone(),
        source: source(&spec.url, spec.number),
        body: spec.body.as_str().into(),
    });
    let rows: HashSet<Address> = children.iter().map(|child| address(&child.url, child.number)).collect();
    record.tickets = children.iter().map(|child| ticket(child, &home, &rows)).collect();
    record.tickets.extend((1..=hidden_open).map(|nth| {
        let reason =
            "GitHub counts a sub-issue here that it did not give. Your token may not see its repository.";
        unknown(map, format!("hidden-{nth}"), "A sub-issue that could not be read", reason)
    }));
    record.tickets.extend(unseen.into_iter().map(|id| {
        let reason = "The map's task list names it, but it does not exist or your token may not see it.";
        unknown(map, id, "An issue that could not be read", reason)
    }));

    let in_text: Vec<Address> = (record.tickets.iter().zip(&children))
        .flat_map(|(ticket, child)| {
            let written_in = repository(&child.url);
            // The numbers inside a range may be anything, such as pull requests.
            let named = ticket.references.iter().filter(|named| !matches!(named.target, Target::InRange(_)));
            named.filter_map(move |named| {
                named.issue(&written_in).map(|(at, number)| Address::new(at, number))
            })
        })
        .collect();
    let blockers = capped(in_text.into_iter(), &rows, &mut record);
    record.outsiders =
        (blockers.iter().filter_map(|asked| Some((asked, lookups.blockers.get(asked)?.as_ref()?))))
            .map(|(asked, found)| Outsider {
                // Under the name that the text uses, which a transfer or a rename may have left behind.
                source: Source::Issue {
                    repository: asked.repository.clone(),
                    number: asked.number,
                    url: found.url.clone(),
                },
                title: found.title.clone(),
                finished: found.state != IssueState::Open,
            })
            .collect();
    Draft { record, children: listed, blockers }
}

/// The distinct addresses that are worth looking up.
fn capped(
    named: impl Iterator<Item = Address>,
    known: &HashSet<Address>,
    record: &mut MapRecord,
) -> Vec<Address> {
    let mut seen = HashSet::new();
    let mut wanted: Vec<_> = named
        .filter(|named| named.can_exist() && !known.contains(named) && seen.insert(named.clone()))
        .collect();
    if wanted.len() > MOST_NAMED {
        let message =
            format!("Its text names {} issues. Only the first {MOST_NAMED} were read.", wanted.len());
        record.findings.push(Finding::on_map(message));
        wanted.truncate(MOST_NAMED);
    }
    wanted
}

fn status(child: &Child) -> Status {
    match (child.state, child.state_reason.as_deref()) {
        (IssueState::Open, _) if child.labels.as_ref().is_none_or(|labels| labels.withheld() > 0) => {
            Status::Unknown("GitHub did not give its labels.".into())
        }
        // An assignee whom we cannot see holds the claim all the same.
        (IssueState::Open, _) if child.assignees.withheld() > 0 => Status::Claimed,
        (IssueState::Open, _) => Status::Open,
        (_, Some("NOT_PLANNED" | "DUPLICATE")) => Status::OutOfScope,
        _ => Status::Closed,
    }
}

fn ticket(child: &Child, home: &str, rows: &HashSet<Address>) -> TicketRecord {
    let id = |url: &str, number| name(home, &repository(url), number);
    let native = || child.blocked_by.iter().flat_map(|page| page.seen());
    let mut blockers: Vec<_> = native()
        .map(|blocker| match rows.contains(&address(&blocker.url, blocker.number)) {
            true => Blocker::Ticket(TicketId(id(&blocker.url, blocker.number))),
            false => Blocker::Outside {
                name: id(&blocker.url, blocker.number),
                title: Some(blocker.title.clone()),
                url: Some(blocker.url.clone()),
                finished: blocker.state != IssueState::Open,
            },
        })
        .collect();
    let open = native().filter(|blocker| blocker.state == IssueState::Open).count();
    // With every blocker in sight, their own states outrank a count that may be behind.
    let hidden = child.issue_dependencies_summary.map_or(0, |counts| {
        counts.blocked_by.saturating_sub(open).min(counts.total_blocked_by.saturating_sub(blockers.len()))
    });
    if hidden > 0 {
        let name = match hidden {
            1 => "an issue that you cannot see".to_owned(),
            hidden => format!("{hidden} issues that you cannot see"),
        };
        blockers.push(Blocker::Outside { name, title: None, url: None, finished: false });
    }
    let Labels { kind, platforms, .. } = labels(child);
    TicketRecord {
        kind,
        platforms,
        blockers,
        status: status(child),
        body: child.body.as_str().into(),
        assignees: child.assignees.seen().map(|account| account.login.clone()).collect(),
        references: body::blocked_by(&child.body),
        created: Some(child.created_at),
        updated: Some(child.updated_at),
        closed: child.closed_at,
        ..TicketRecord::new(
            TicketId(id(&child.url, child.number)),
            &child.title,
            source(&child.url, child.number),
        )
    }
}

/// A row for a ticket that we know only to be there, so that the map cannot look finished without it.
fn unknown(map: &MapIssue, id: String, title: &str, reason: &str) -> TicketRecord {
    let source =
        Source::Issue { repository: repository(&map.url), number: 0, url: format!("{}#{id}", map.url) };
    TicketRecord { status: Status::Unknown(reason.into()), ..TicketRecord::new(TicketId(id), title, source) }
}
