//! Every word that maps are read by, as tables. Phrases are written as [`words`] gives them.

use unicode_normalization::UnicodeNormalization;

use super::TicketType;
use crate::Platform;

/// Lower-case words with single spaces between them: no accents, punctuation, emphasis or emoji.
pub fn words(text: &str) -> String {
    let plain: String;
    let text = if text.is_ascii() {
        text
    } else {
        // Before normalising, which would turn some symbols into letters.
        let letters = text.nfc().map(|c| if c.is_alphanumeric() && c != 'ℹ' { c } else { ' ' });
        plain = letters.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc().collect();
        &plain
    };
    let mut joined = String::with_capacity(text.len());
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if !joined.is_empty() {
            joined.push(' ');
        }
        joined.extend(word.chars().flat_map(char::to_lowercase));
    }
    joined
}

/// Meanings, each with its phrases. A phrase that ends in `$` counts only when nothing follows it.
pub struct Table<T: 'static>(&'static [(T, &'static [&'static str])]);

impl<T: Copy> Table<T> {
    fn entries(&self) -> impl Iterator<Item = (T, &'static str)> {
        self.0.iter().flat_map(|(meaning, phrases)| phrases.iter().map(|phrase| (*meaning, *phrase)))
    }

    pub fn exactly(&self, words: &str) -> Option<T> {
        self.entries()
            .find(|(_, phrase)| phrase.strip_suffix('$').unwrap_or(phrase) == words)
            .map(|found| found.0)
    }

    /// The meaning of the longest phrase that `words` opens with, and the words after it.
    pub fn opening<'a>(&self, words: &'a str) -> Option<(T, &'a str)> {
        let after = |phrase: &str| match phrase.strip_suffix('$') {
            Some(whole) => (whole == words).then_some(""),
            None => words.strip_prefix(phrase).filter(|rest| {
                // Chinese and Japanese put no space after a Latin word.
                rest.chars()
                    .next()
                    .is_none_or(|next| next == ' ' || (phrase.is_ascii() && next >= '\u{2e80}'))
            }),
        };
        let matches =
            self.entries().filter_map(|(meaning, phrase)| Some((meaning, after(phrase)?.trim_start())));
        matches.min_by_key(|(_, rest)| rest.len())
    }

    /// What `text` opens with, however it is capitalised or decorated.
    pub fn meaning(&self, text: &str) -> Option<T> {
        self.opening(&words(text)).map(|(meaning, _)| meaning)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Title,
    Id,
    Status,
    Resolution,
    Type,
    Labels,
    Platform,
    Assignee,
    BlockedBy,
    /// The reverse of `BlockedBy`. It adds nothing, but it ends the value before it.
    Blocks,
    Closed,
}

#[rustfmt::skip]
pub const KEYS: Table<Key> = Table(&[
    (Key::Title, &["title", "titulo", "titre", "titel", "标题"]),
    (Key::Id, &["id", "number", "ticket id"]),
    (Key::Status, &[
        "status", "state", "ticket status", "current status", "estado", "situacao", "statut", "etat", "stato",
        "статус", "状态", "狀態", "状態", "ステータス", "상태",
    ]),
    (Key::Resolution, &["resolution", "resolucion", "state reason", "close reason", "closed as"]),
    (Key::Type, &[
        "type", "kind", "ticket type", "wayfinder", "wayfinder type", "tipo", "typ", "тип", "类型", "類型", "種別",
        "タイプ", "유형",
    ]),
    (Key::Labels, &["label", "labels", "tags", "wayfinder label", "etiqueta", "etiquetas", "标签", "標籤", "ラベル"]),
    (Key::Platform, &["platform", "platforms"]),
    (Key::Assignee, &[
        "assignee", "assignees", "assigned", "assigned to", "claimed", "claimed by", "claimedby", "claim",
        "asignado", "asignado a", "asignada", "reclamado por", "responsavel", "assigne", "исполнитель", "认领",
        "认领人", "负责人", "担当", "担当者", "담당자",
    ]),
    (Key::BlockedBy, &[
        "blocked by", "blockedby", "blocked on", "blocker", "blockers", "depends on", "dependson", "depends",
        "dependencies", "deps", "waits on", "waiting on", "bloqueado por", "bloqueada por", "depende de",
        "bloque par", "blockiert durch", "blockiert von", "bloccato da", "зависит от", "阻塞于", "被阻塞",
        "被阻塞于", "依赖", "依赖于", "前置", "依存",
    ]),
    (Key::Blocks, &["blocks", "unblocks", "blocking", "enables", "bloquea", "bloquea a"]),
    (Key::Closed, &["closed", "closed at", "closed on", "resolved", "resolved at", "resolved on"]),
]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Finished,
    Open,
    /// Open, and it says that it waits on something.
    Waiting,
    Claimed,
    OutOfScope,
}

#[rustfmt::skip]
pub const STATUSES: Table<Standing> = Table(&[
    (Standing::Finished, &[
        "resolved", "closed", "done", "completed", "complete", "research complete", "research completed",
        "research done", "finished", "answered", "decided", "implemented", "shipped", "merged", "fixed",
        "cerrado", "cerrada", "resuelto", "resuelta", "hecho", "completado", "terminado", "resolvido", "fechado",
        "concluido", "resolu", "ferme", "termine", "erledigt", "geschlossen", "gelost", "chiuso", "risolto",
        "закрыт", "решен", "решено", "完成", "已完成", "已解决", "已关闭", "关闭", "已解決", "完了", "解決済み", "완료",
    ]),
    (Standing::Open, &[
        "open", "opened", "reopened", "re opened", "pending", "unclaimed", "unassigned", "unresolved", "unblocked",
        "needs triage", "ready for agent", "ready for human", "ready$", "todo", "to do", "not started", "new$",
        "frontier", "takeable", "abierto", "abierta", "pendiente", "aberto", "pendente", "ouvert", "offen",
        "aperto", "открыт", "开放", "待办", "待处理", "未开始", "待认领", "未认领", "未着手",
    ]),
    (Standing::Waiting, &["blocked", "bloqueado", "bloqueada", "bloque", "blockiert", "阻塞", "被阻塞"]),
    (Standing::Claimed, &[
        "claimed", "in progress", "inprogress", "wip", "assigned", "doing", "started", "en curso", "en progreso",
        "reclamado", "asignado", "em andamento", "en cours", "in arbeit", "в работе", "进行中", "已认领", "進行中",
    ]),
    (Standing::OutOfScope, &[
        "out of scope", "outofscope", "wontfix", "wont fix", "won t fix", "wont do", "won t do", "superseded",
        "ruled out", "not planned", "duplicate", "cancelled", "canceled", "dropped", "abandoned", "obsolete",
        "descoped", "fuera de alcance", "fuera del alcance", "descartado", "fora de escopo", "fora do escopo",
        "hors perimetre", "超出范围", "范围外", "已取消", "対象外",
    ]),
]);

#[rustfmt::skip]
pub const TYPES: Table<TicketType> = Table(&[
    (TicketType::Research, &["research", "investigacion", "pesquisa", "recherche", "调研", "研究", "調査"]),
    (TicketType::Prototype, &["prototype", "prototyping", "prototipo", "prototyp", "原型"]),
    (TicketType::Grilling, &["grilling", "grill"]),
    (TicketType::Task, &["task", "tarea", "tarefa", "tache", "aufgabe", "任务", "タスク"]),
]);

pub const PLATFORMS: Table<Platform> = Table(&[
    (Platform::Linux, &["linux"]),
    (Platform::MacOs, &["macos", "mac os", "mac"]),
    (Platform::Windows, &["windows"]),
]);

/// No blocker, no assignee, no fog, no answer yet. Text with no words at all, such as `—`, is nothing too.
#[rustfmt::skip]
const NOTHING: Table<()> = Table(&[((), &[
    "none", "nothing", "nobody", "no one", "null", "nil", "n a", "na$", "no$", "false$", "empty$", "not yet$",
    "unclaimed", "unassigned", "not assigned", "not claimed", "unblocked", "not blocked", "no blocker",
    "no blockers", "no dependencies", "no deps", "no fog", "can start immediately", "ninguno", "ninguna", "nada",
    "nadie", "sin asignar", "nenhum", "nenhuma", "ninguem", "aucun", "aucune", "rien", "keine", "keiner",
    "nichts", "nessuno", "нет", "无", "無", "暂无", "无依赖", "无阻塞", "未认领", "未分配", "なし", "없음",
])]);

/// Stands where something will be written later.
#[rustfmt::skip]
const PLACEHOLDERS: Table<()> = Table(&[((), &[
    "tbd", "tba", "todo$", "pending$", "open$", "unresolved", "unanswered", "not yet answered", "not yet resolved",
    "not yet decided", "not answered", "not resolved", "no answer yet", "to be filled", "to be written",
    "to be decided", "to be determined", "to be recorded", "filled in on", "filled in when", "filled on",
    "fill in", "blank", "leave blank", "empty until", "set when", "set on", "pendiente$", "待定", "待填写", "待补充",
])]);

/// Opens a clause about the blockers before it: `01, 02, both resolved`.
#[rustfmt::skip]
const REMARKS: Table<()> = Table(&[((), &[
    "which", "because", "since", "so that", "both", "now", "see", "all resolved", "all closed", "all done",
    "resolved$", "closed$", "done$", "open$",
])]);

/// In lower case only, as a title may open with the same word.
pub fn is_remark(text: &str) -> bool {
    text.starts_with(char::is_lowercase) && REMARKS.meaning(text).is_some()
}

pub fn is_nothing(text: &str) -> bool {
    let words = words(text);
    words.is_empty() || NOTHING.opening(&words).is_some()
}

pub fn is_placeholder(text: &str) -> bool {
    let words = words(text);
    words.is_empty() || words == "none yet" || PLACEHOLDERS.opening(&words).is_some()
}

/// What joins two references.
pub const CONJUNCTIONS: &[&str] = &[
    "and", "or", "plus", "then", "also", "y", "e", "et", "und", "и", "&", "+", "/", "→", "->", "和", "与",
    "及",
];

/// What stands between a title and a remark on it.
pub const BEFORE_REMARKS: &[&str] = &[" — ", " – ", " - ", ": "];

/// What may stand before a ticket's number.
pub const NUMBER_WORDS: &[&str] = &["tickets", "ticket", "issues", "issue"];

/// What stands between the ends of a range.
pub const RANGE_WORDS: &[&str] = &["...", "..", "…", "–", "-", "~", "～", "to", "through"];

/// The folders beside a map that hold its tickets.
pub const TICKET_FOLDERS: &[&str] = &["issues", "tickets"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heading {
    Destination,
    Notes,
    Decisions,
    Fog,
    OutOfScope,
    Question,
    Answer,
    RuledOut,
    BlockedBy,
    Status,
    Type,
    /// A section that holds header lines.
    Header,
}

#[rustfmt::skip]
pub const HEADINGS: Table<Heading> = Table(&[
    (Heading::Destination, &["destination", "destino", "ziel", "目的地", "终点"]),
    (Heading::Notes, &["notes$", "notas$"]),
    (Heading::Decisions, &[
        "decisions so far", "decisions$", "decisions made", "decisions to date", "decisiones$",
        "decisiones hasta ahora", "decisiones tomadas", "decisoes ate agora", "已有决策", "已做决策", "已定决策",
    ]),
    (Heading::Fog, &[
        "not yet specified", "fog", "the fog", "aun no especificado", "aun sin especificar", "sin especificar",
        "niebla", "ainda nao especificado", "尚未明确", "迷雾",
    ]),
    (Heading::OutOfScope, &[
        "out of scope", "fuera de alcance", "fuera del alcance", "fora de escopo", "fora do escopo",
        "hors perimetre", "范围外", "超出范围",
    ]),
    (Heading::Question, &["question$", "pregunta$", "pergunta$", "frage$", "问题$"]),
    (Heading::Answer, &[
        "answer", "answered", "resolution", "resolved$", "final answer", "resolution comment", "respuesta", "resolucion", "resposta",
        "resolucao", "reponse", "antwort", "ответ", "答案", "回答", "结论", "决议",
    ]),
    (Heading::RuledOut, &["ruled out", "ruled out of scope"]),
    (Heading::BlockedBy, &["blocked by", "blockers$", "depends on", "bloqueado por", "depende de", "阻塞于"]),
    (Heading::Status, &["status$", "estado$", "状态$"]),
    (Heading::Type, &["type$", "tipo$", "类型$"]),
    (Heading::Header, &["metadata$", "meta$", "header$"]),
]);

/// A heading's meaning, whatever numbers it or follows it.
pub fn heading(text: &str) -> Option<Heading> {
    let text = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let name = words(text.split(['(', '（', '—', '–', ':', '：', ',', '/']).next()?.split(" - ").next()?);
    let (heading, rest) = HEADINGS.opening(&name)?;
    // These decide a state, and "Answer options" or "Resolution criteria" must not.
    let decides = matches!(heading, Heading::Answer | Heading::RuledOut | Heading::BlockedBy);
    (!decides || !rest.starts_with(|c: char| c.is_ascii_alphabetic())).then_some(heading)
}
