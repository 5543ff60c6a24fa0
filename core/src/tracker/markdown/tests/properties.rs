//! `docs/testing.md` says how to make a long fuzz of these.

use proptest::{prelude::*, sample::Index};

use super::{super::ticket::Page, *};
use crate::model::{
    MapId, MapRecord, Source, TicketId, TicketRecord, TicketType, body, derive, ledger, route,
    testing::{damaged, seeded},
};

#[derive(Clone, Debug)]
struct Plan {
    title: String,
    kind: TicketType,
    state: State,
    blockers: Vec<Index>,
    dress: usize,
}

fn plans() -> impl Strategy<Value = Vec<Plan>> {
    use prop::sample::select;
    let kind =
        select(&[TicketType::Research, TicketType::Prototype, TicketType::Grilling, TicketType::Task][..]);
    let state = select(&[State::Takeable, State::Claimed, State::Resolved, State::OutOfScope][..]);
    let parts = (
        "Why( [a-zé数]{1,8},?){1,4}\\?",
        kind,
        state,
        prop::collection::vec(any::<Index>(), 0..3),
        0..5_usize,
    );
    let plan =
        parts.prop_map(|(title, kind, state, blockers, dress)| Plan { title, kind, state, blockers, dress });
    prop::collection::vec(plan, 1..10)
}

impl Plan {
    fn blockers(&self, tickets: usize) -> Vec<usize> {
        let mut blockers: Vec<_> = self.blockers.iter().map(|blocker| blocker.index(tickets)).collect();
        blockers.sort_unstable();
        blockers.dedup();
        blockers
    }

    fn print(&self, tickets: usize) -> String {
        let status = if self.state == State::Takeable { "open" } else { self.state.name() };
        let name = |at: &usize| match self.dress {
            0 | 1 => format!("{at:02}"),
            2 => format!("#{at} (see 77)"),
            _ => format!("[Its title]({at:02}-slug.md)"),
        };
        let blockers = self.blockers(tickets).iter().map(name).collect::<Vec<_>>().join(", ");
        let fields = [("Type", self.kind.name()), ("Status", status), ("Blocked by", &blockers)];
        let join =
            |line: fn(&str, &str) -> String, joint| fields.map(|(key, value)| line(key, value)).join(joint);
        let header = match self.dress {
            0 => format!("# {}\n{}", self.title, join(|key, value| format!("{key}: {value}"), "\n")),
            1 => format!(
                "---\n{}\n---\n# {}",
                join(|key, value| format!("{key}: [{value}]"), "\n"),
                self.title
            ),
            2 => format!("# {}\n> {}", self.title, join(|key, value| format!("**{key}**: {value}"), " · ")),
            3 => format!("# {}\n\n{}", self.title, join(|key, value| format!("- **{key}:** {value}"), "\n")),
            _ => format!("{}\n\n# {}", join(|key, value| format!("{key}: {value}"), " | "), self.title),
        };
        format!("{header}\n\n## Question\nStatus: unclear, as 01 says.\n")
    }
}

/// As editors, systems and hasty hands save the same text.
const SAVES: [fn(&str) -> Vec<u8>; 7] = [
    |text| text.into(),
    |text| text.replace('\n', "\r\n").into(),
    |text| text.replace('\n', "\r").into(),
    |text| format!("\u{feff}{text}").into(),
    |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    |text| text.to_ascii_uppercase().into(),
    |text| format!("\n {}", text.replace('\n', " \t\n ").replace(": ", " :  ").replace(", ", " ,  ")).into(),
];

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n\n", "\r", " ", "\t", "    ", "#", "# ", "## ", "---\n", "===\n", "```\n", "<!--", "-->", "> ", "- ", "1. ", "- [x] ",
    "|", "|---|---|\n", "·", ":", "：", ",", "、", ";", "—", "–", "-", "..", "→", "(", ")", "（", "[", "]", "](", "[[", "]]", "![", "~~",
    "**", "_", "`", "\\", "\"", "<", "&#0;", "%", "/", ".md", "../", "0", "02", "G2", "4b", "99999999999999999999", "1-999", "é", "İ",
    "e\u{301}", "数", "\u{f0000}", "\u{10ffff}", "\u{feff}", "Status: ", "Type: ", "Blocked by: ", "Assignee:", "blocked by ", "ticket ",
    "wayfinder:", "none", " and ", "resolved", "## Answer\n", "## Blocked by\n", "## Decisions so far\n", "## Fog\n", "a/b#1",
    "[A](01-slug.md)", "https://h/a/b/issues/1",
];

/// A sound ticket or map, with pieces of syntax put in and stretches taken out.
fn mutants() -> impl Strategy<Value = String> {
    let edit = (any::<Index>(), 0..12_usize, prop::collection::vec(prop::sample::select(PIECES), 0..6));
    (plans(), any::<bool>(), prop::collection::vec(edit, 1..12)).prop_map(|(plans, is_map, edits)| {
        let index = format!("{MAP_TEXT}- [A](issues/01-slug.md) — so\n## Out of scope\n- #2 and more\n");
        let mut text = if is_map { index } else { plans[0].print(plans.len()) };
        for (at, cut, pieces) in edits {
            let start = text.floor_char_boundary(at.index(text.len() + 1));
            text.replace_range(
                start..text.floor_char_boundary(start + cut.saturating_sub(6)),
                &pieces.concat(),
            );
        }
        text
    })
}

/// The demo's files, or those in the folder that `FUZZ_MAPS` names.
fn real_files() -> Vec<Vec<u8>> {
    let demo = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/demo");
    let entries = walkdir::WalkDir::new(std::env::var_os("FUZZ_MAPS").unwrap_or(demo.into()));
    let paths = entries.sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension() == Some("md".as_ref())).map(|path| fs::read(path).unwrap()).collect()
}

/// Puts a text through all that reads one, as a ticket and as its map.
fn digest(text: &str) {
    let _ = (body::blocked_by(text), body::task_list(text), body::answer(text));
    let Ok(page) = Page::parse(text) else { return };
    let ticket = |number: usize| TicketRecord {
        numbers: vec![number.to_string()],
        status: page.status.clone(),
        references: page.references.clone(),
        ..TicketRecord::new(
            TicketId(number.to_string()),
            "A",
            Source::File(format!("issues/0{number}-slug.md")),
        )
    };
    let empty = MapRecord::new(MapId(MAP.into()), "Sync", Source::File("map.md".into()));
    let map =
        derive(MapRecord { body: page.body.clone(), tickets: vec![ticket(1), ticket(2)], ..empty.clone() });
    let rows = route::sections(&map, &|_| false).into_iter().flat_map(|section| section.rows);
    assert_eq!(rows.filter(|row| matches!(row, route::Row::Ticket(_))).count(), 2);
    assert!(ledger::changes(&derive(empty), &map).len() >= 2);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_printed_map_reads_back_the_same_however_it_is_saved(plans in plans()) {
        for save in SAVES {
            let folder = Folder::empty();
            let mut index = MAP_TEXT.to_owned();
            for (at, plan) in plans.iter().enumerate() {
                folder.ticket(&format!("{at:02}-slug.md"), save(&plan.print(plans.len())));
                index.extend((plan.state == State::Resolved).then(|| format!("- [T](issues/{at:02}-slug.md) — {at}\n")));
            }
            folder.write(MAP, save(&format!("{index}\n## Not yet specified\n- 1\n- 2\n")));
            let map = folder.map();
            prop_assert_eq!((map.tickets.len(), &map.fog), (plans.len(), &Some(vec!["1".into(), "2".into()])));
            for (at, (ticket, plan)) in map.tickets.iter().zip(&plans).enumerate() {
                let blockers = plan.blockers(plans.len());
                let waits = !plan.state.is_finished() && blockers.iter().any(|&at| !plans[at].state.is_finished());
                let letters = |title: &str| title.to_ascii_lowercase().replace(' ', "");
                prop_assert_eq!(letters(&ticket.title), letters(&plan.title));
                prop_assert_eq!((ticket.kind, ticket.state), (Some(plan.kind), if waits { State::Blocked } else { plan.state }));
                prop_assert_eq!(map.edges().filter(|edge| edge.1 == at).map(|edge| edge.0).collect::<Vec<_>>(), blockers);
                prop_assert_eq!(&ticket.gist, &(plan.state == State::Resolved).then(|| at.to_string()));
            }
        }
    }

    #[test]
    fn no_bytes_in_a_file_lose_its_ticket(bytes in prop::collection::vec(any::<u8>(), 0..200), text in mutants()) {
        let folder = Folder::with(&[]);
        folder.write(MAP, &text);
        folder.ticket("01-slug.md", bytes);
        prop_assert_eq!(folder.map().tickets.len(), 1);
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn no_mutation_of_a_file_panics(text in mutants()) {
        digest(&text);
    }

    #[test]
    fn no_damage_to_a_real_file_panics(bytes in damaged(real_files())) {
        digest(&encoding_rs::UTF_8.decode(&bytes).0);
    }

    #[test]
    fn no_run_of_syntax_panics(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40)) {
        digest(&pieces.concat());
        digest(&format!("Blocked by: {}", pieces.concat()));
    }
}
