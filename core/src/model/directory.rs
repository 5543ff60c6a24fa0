//! Finds the tickets that a reference names.

use std::collections::{HashMap, HashSet};

use super::{
    Blocker, MapRecord, Outsider, Reference, Source, Target,
    reference::{Number, follow, split_path, stem, without_parentheses},
    vocabulary::{BEFORE_REMARKS, TICKET_FOLDERS, words},
};

/// The most commas and "and"s that one title is looked for across.
const MOST_JOINTS: usize = 6;

#[derive(PartialEq, Eq, Hash)]
enum Name {
    Number(String),
    /// The `4` of `4a` and `4b`.
    Split(String),
    /// The `2` of `G2`.
    Digits(u64),
    Path(String),
    Stem(String),
    /// A title or a slug.
    Words(String),
    Issue(String, u64),
}

pub struct Directory<'a> {
    record: &'a MapRecord,
    names: HashMap<Name, Vec<usize>>,
    series: HashSet<String>,
    outsiders: HashMap<Name, &'a Outsider>,
}

fn address(source: &Source) -> Name {
    match source {
        Source::File(path) => Name::Path(path.to_lowercase()),
        Source::Issue { repository, number, .. } => Name::Issue(repository.to_lowercase(), *number),
    }
}

/// The addresses that a reference written in `from` can mean.
fn addresses(reference: &Reference, from: &Source) -> Vec<Name> {
    match (from, &reference.target) {
        (Source::Issue { repository, .. }, _) => {
            let issue = reference.issue(repository);
            issue
                .map(|(repository, number)| Name::Issue(repository.to_lowercase(), number))
                .into_iter()
                .collect()
        }
        (Source::File(from), Target::File(link)) => {
            [follow(from, link), follow("", link)].map(|path| Name::Path(path.to_lowercase())).into()
        }
        _ => Vec::new(),
    }
}

impl<'a> Directory<'a> {
    pub fn of(record: &'a MapRecord) -> Self {
        let mut names = HashMap::<_, Vec<_>>::new();
        let mut series = HashSet::new();
        for (at, ticket) in record.tickets.iter().enumerate() {
            let mut own = vec![address(&ticket.source), Name::Words(words(&ticket.title))];
            if let Source::File(path) = &ticket.source {
                let stem = stem(split_path(path).1);
                let slug = Number::opening(stem).map_or(stem, |(_, slug)| slug);
                own.extend([Name::Stem(words(stem)), Name::Words(words(slug))]);
            }
            for (number, _) in ticket.numbers.iter().filter_map(|number| Number::opening(number)) {
                own.extend([Name::Number(number.to_string()), Name::Digits(number.value)]);
                own.extend(
                    (!number.suffix.is_empty())
                        .then(|| Name::Split(format!("{}{}", number.series, number.value))),
                );
                series.insert(number.series);
            }
            for name in own {
                let named = names.entry(name).or_default();
                if named.last() != Some(&at) {
                    named.push(at);
                }
            }
        }
        names.remove(&Name::Words(String::new()));
        let outsiders =
            record.outsiders.iter().map(|outsider| (address(&outsider.source), outsider)).collect();
        Self { record, names, series, outsiders }
    }

    fn get(&self, name: &Name) -> Option<&[usize]> {
        self.names.get(name).map(Vec::as_slice)
    }

    fn by_words(&self, text: &str) -> Option<&[usize]> {
        let words = Some(words(text)).filter(|words| words.contains(char::is_alphabetic))?;
        self.get(&Name::Stem(words.clone())).or_else(|| self.get(&Name::Words(words)))
    }

    fn by_number(&self, text: &str) -> Option<&[usize]> {
        let (number, _) = Number::opening(text)?;
        let exact = self.get(&Name::Number(number.to_string()));
        exact.or_else(|| self.get(&Name::Split(number.to_string()))).or_else(|| {
            // `T03` for `03-slug.md`, and `3` for `T03-slug.md`.
            let loose =
                number.series.len() <= 2 && number.suffix.is_empty() && !self.series.contains(&number.series);
            let alike = || self.get(&Name::Digits(number.value)).filter(|found| found.len() == 1);
            self.get(&Name::Number(number.value.to_string())).or_else(alike).filter(|_| loose)
        })
    }

    /// A link that leads nowhere, as its ticket was moved or renamed. `research/07-slug.md` is no
    /// such link, and nor is one into another effort.
    fn by_stale_link(&self, link: &str, from: &Source, written: &str) -> Option<&[usize]> {
        let (folder, name) = split_path(link);
        let mut parts = folder.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
        let near = parts.next().is_none_or(|first| TICKET_FOLDERS.contains(&first.to_lowercase().as_str()));
        let in_files = matches!(from, Source::File(_));
        (near && in_files).then_some(())?;
        self.by_words(stem(name)).or_else(|| self.by_words(written)).or_else(|| self.by_number(name))
    }

    /// The positions of the tickets that one reference names: two, for a number used twice.
    pub fn find(&self, reference: &Reference, from: &Source) -> &[usize] {
        let Reference { written, target } = reference;
        let exact = addresses(reference, from).iter().find_map(|address| self.get(address));
        let found = exact.or_else(|| match target {
            Target::Number(number) => {
                let first = written.split(' ').next().filter(|first| first.contains(['-', '_']));
                let by_slug = || first.and_then(|first| self.by_words(first));
                self.by_words(written).or_else(by_slug).or_else(|| self.by_number(number))
            }
            Target::InRange(number) => self.by_number(number),
            Target::File(link) => self.by_stale_link(link, from, written),
            Target::Issue { .. } if matches!(from, Source::Issue { .. }) => None,
            Target::Issue { .. } | Target::Words => self.by_title(written),
        });
        found.unwrap_or_default()
    }

    /// A title, perhaps with a remark after it.
    fn by_title(&self, text: &str) -> Option<&[usize]> {
        self.by_words(text).or_else(|| {
            let bare = without_parentheses(text);
            let before = |joint| self.by_words(bare.split_once(joint)?.0);
            self.by_words(&bare).or_else(|| BEFORE_REMARKS.iter().copied().find_map(before))
        })
    }

    /// The ticket whose title a line of the map opens with.
    pub fn find_title(&self, line: &str) -> &[usize] {
        self.by_title(line).unwrap_or_default()
    }

    pub fn blockers(&self, reference: &Reference, from: &Source) -> Vec<Blocker> {
        let outsider =
            addresses(reference, from).into_iter().find_map(|address| self.outsiders.get(&address));
        match (self.find(reference, from), outsider, &reference.target) {
            (_, Some(outsider), _) => vec![self.outside(outsider)],
            ([], None, Target::InRange(_)) => Vec::new(),
            ([], None, Target::Words) => self.titles(&reference.written),
            ([], None, _) => vec![Blocker::Dangling(reference.written.clone())],
            (found, ..) => self.tickets(found).collect(),
        }
    }

    fn tickets(&self, found: &[usize]) -> impl Iterator<Item = Blocker> {
        found.iter().map(|&at| Blocker::Ticket(self.record.tickets[at].id.clone()))
    }

    /// A list of titles, which may hold commas of their own.
    fn titles(&self, text: &str) -> Vec<Blocker> {
        let parts: Vec<&str> =
            text.split_inclusive(", ").flat_map(|part| part.split_inclusive(" and ")).collect();
        let joined = |parts: &[&str]| {
            let text = parts.concat();
            text.trim_end_matches(" and ").trim_end_matches(", ").trim_start_matches("and ").to_owned()
        };
        let (mut blockers, mut unknown) = (Vec::new(), Vec::new());
        let mut rest = &parts[..];
        while let Some(first) = rest.first() {
            let mut lengths = (1..=rest.len().min(MOST_JOINTS)).rev();
            let found = lengths.find_map(|length| Some((length, self.by_words(&joined(&rest[..length]))?)));
            let (length, found) = found.unwrap_or_else(|| (1, self.find_title(&joined(&rest[..1]))));
            blockers.extend(self.tickets(found));
            unknown.extend(found.is_empty().then_some(*first));
            rest = &rest[length..];
        }
        blockers.extend((!unknown.is_empty()).then(|| Blocker::Dangling(joined(&unknown))));
        blockers
    }

    fn outside(&self, outsider: &Outsider) -> Blocker {
        let (name, url) = match (&outsider.source, &self.record.source) {
            (Source::File(path), _) => (path.clone(), None),
            (Source::Issue { repository, number, url }, Source::Issue { repository: here, .. })
                if repository.eq_ignore_ascii_case(here) =>
            {
                (number.to_string(), Some(url.clone()))
            }
            (Source::Issue { repository, number, url }, _) => {
                (format!("{repository}#{number}"), Some(url.clone()))
            }
        };
        Blocker::Outside { name, title: Some(outsider.title.clone()), url, finished: outsider.finished }
    }
}
