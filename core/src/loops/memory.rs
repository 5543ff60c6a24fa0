//! Rules learnt from runs that passed, and finding the ones that bear on a task.

use bm25::{Document, SearchEngineBuilder, Tokenizer};
use jiff::Timestamp;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

pub const RECALLED: usize = 5;
const MOST_PER_STEP: usize = 10;
const LONGEST: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rule {
    pub id: i64,
    pub text: String,
    #[serde(rename = "loop")]
    pub loop_id: String,
    /// The run that it was learnt from, and which checks that run passed.
    pub run: String,
    pub evidence: String,
    pub created: Timestamp,
}

pub trait Recall {
    /// The rules that bear most on `query`, best first. One that has nothing to do with it is left out.
    fn best<'a>(&self, rules: &'a [Rule], query: &str, count: usize) -> Vec<&'a Rule>;
}

pub struct Bm25;

impl Recall for Bm25 {
    fn best<'a>(&self, rules: &'a [Rule], query: &str, count: usize) -> Vec<&'a Rule> {
        let documents = rules.iter().enumerate().map(|(index, rule)| Document::new(index, &rule.text));
        let engine =
            SearchEngineBuilder::<usize, u32, Words>::with_tokenizer_and_documents(Words, documents).build();
        let mut found = engine.search(query, None);
        // Ties go to the earlier in the list, so that the same memory gives the same prompt.
        found.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.document.id.cmp(&b.document.id)));
        found.iter().take(count).map(|found| &rules[found.document.id]).collect()
    }
}

/// Every word counts, however short: "Go", "CI" and each Chinese character do.
#[derive(Default)]
struct Words;

impl Tokenizer for Words {
    fn tokenize(&self, text: &str) -> Vec<String> {
        text.nfkc().collect::<String>().unicode_words().map(str::to_lowercase).collect()
    }
}

/// A rule to a line, without list marks.
pub(super) fn rules_in(text: &str) -> Vec<&str> {
    let lines = text
        .lines()
        .map(|line| line.trim())
        .map(|line| ["- ", "* "].iter().find_map(|mark| line.strip_prefix(mark)).unwrap_or(line));
    let rules = lines.map(str::trim).filter(|line| line.chars().any(char::is_alphanumeric));
    rules.map(|rule| &rule[..rule.floor_char_boundary(LONGEST)]).take(MOST_PER_STEP).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(texts: &[&str], query: &str) -> Vec<String> {
        let rule = |text: &&str| Rule {
            id: 0,
            text: text.to_string(),
            loop_id: String::new(),
            run: String::new(),
            evidence: String::new(),
            created: Timestamp::UNIX_EPOCH,
        };
        let rules: Vec<_> = texts.iter().map(rule).collect();
        Bm25.best(&rules, query, RECALLED).into_iter().map(|rule| rule.text.clone()).collect()
    }

    #[test]
    fn short_words_and_other_scripts_count() {
        let rules =
            ["Run CI before merging", "Проверяйте источники", "先检查数据库迁移", "Cafe\u{301} menus change"];
        for (query, rule) in ["ci", "ИСТОЧНИКИ", "数据库", "café"].into_iter().zip(rules) {
            assert_eq!(best(&rules, query), [rule]);
        }
        assert!(
            best(&rules, "unrelated").is_empty() && best(&[], "ci").is_empty() && best(&rules, "").is_empty()
        );
    }

    #[test]
    fn the_rare_word_wins_and_five_come_back() {
        let mut rules = vec!["check the tests"; 8];
        rules.push("check the migration");
        let found = best(&rules, "check migration");
        assert_eq!((found.len(), found[0].as_str()), (5, "check the migration"));
    }
}
