//! Cuts text into terms: stemmed words, and for scripts without spaces, characters and their pairs.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use icu_normalizer::ComposingNormalizerBorrowed;
use rust_stemmers::{Algorithm, Stemmer};
use xxhash_rust::xxh3::xxh3_64;

/// A hash of a word, the same on every platform.
pub(super) type Term = u64;

/// Longer words are hashes or encoded data.
const LONGEST_WORD: usize = 48;

static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stop_words.txt").split_whitespace().collect());

/// How much a term says by itself.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A word, or two Chinese characters.
    Word,
    /// One character of several, or one part of `camelCase`.
    Part,
}

/// Calls `found` with each term of `text`.
pub(super) fn terms(text: &str, mut found: impl FnMut(Term, Kind)) {
    let stemmer = Stemmer::create(Algorithm::English);
    let text = normal(text);
    let mut rest = &*text;
    while let Some(start) = rest.find(char::is_alphanumeric) {
        rest = &rest[start..];
        let unspaced = rest.starts_with(is_unspaced);
        let end = rest.find(|c: char| !c.is_alphanumeric() || is_unspaced(c) != unspaced);
        let (run, after) = rest.split_at(end.unwrap_or(rest.len()));
        if unspaced {
            characters(run, &mut found);
        } else if run.len() <= LONGEST_WORD {
            let parts = camel_parts(run).map(|part| (part, Kind::Part));
            for (word, kind) in std::iter::once((run, Kind::Word)).chain(parts) {
                let word = word.to_lowercase();
                if !STOP_WORDS.contains(word.as_str()) {
                    found(xxh3_64(stemmer.stem(&word).as_bytes()), kind);
                }
            }
        }
        rest = after;
    }
}

/// The terms of `text` that are whole words.
pub(super) fn whole_words(text: &str) -> Vec<Term> {
    let mut words = Vec::new();
    terms(text, |term, kind| words.extend((kind == Kind::Word).then_some(term)));
    words
}

fn characters(run: &str, found: &mut impl FnMut(Term, Kind)) {
    let mut previous: Option<(usize, bool)> = None;
    for (at, character) in run.char_indices() {
        let end = at + character.len_utf8();
        let grammar = STOP_WORDS.contains(&run[at..end]);
        if !grammar {
            let kind = if at == 0 && end == run.len() { Kind::Word } else { Kind::Part };
            found(xxh3_64(&run.as_bytes()[at..end]), kind);
        }
        if let Some((start, after_grammar)) = previous
            && !STOP_WORDS.contains(&run[start..end])
        {
            // A pair with a particle in it is rarely a word, but it may be: 目的.
            let kind = if grammar || after_grammar { Kind::Part } else { Kind::Word };
            found(xxh3_64(&run.as_bytes()[start..end]), kind);
        }
        previous = Some((at, grammar));
    }
}

/// The parts of `createIssue`, and none of `issue`.
fn camel_parts(word: &str) -> impl Iterator<Item = &str> {
    let bytes = word.as_bytes();
    let is_hump =
        |at: &usize| bytes[at - 1].is_ascii_lowercase() && bytes[*at].is_ascii_uppercase();
    let ends = (1..bytes.len()).filter(is_hump).chain([bytes.len()]);
    let parts = ends.scan(0, |start, end| Some(&word[std::mem::replace(start, end)..end]));
    parts.filter(|part| part.len() < word.len())
}

/// Chinese, Japanese and Korean characters.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}')
}

/// One spelling for what looks the same: full-width letters, accents that stand apart, and the
/// radicals that PDFs put in place of Chinese characters.
fn normal(text: &str) -> Cow<'_, str> {
    ComposingNormalizerBorrowed::new_nfkc().normalize(text)
}

/// `text` without differences of letter case, spacing and the coding of characters.
pub(crate) fn fold(text: &str) -> String {
    let text: String = normal(text).chars().flat_map(char::to_lowercase).collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether `phrase` stands in the [`fold`]ed text, and not just inside a longer word.
pub(crate) fn has_phrase(folded: &str, phrase: &str) -> bool {
    let phrase = fold(phrase);
    let letter = |c: char| c.is_alphanumeric() && !is_unspaced(c);
    let stands_alone = |(at, _): (usize, &str)| {
        let (before, after) = (&folded[..at], &folded[at + phrase.len()..]);
        let after = after.strip_prefix('s').unwrap_or(after);
        !(before.ends_with(letter) && phrase.starts_with(letter)
            || after.starts_with(letter) && phrase.ends_with(letter))
    };
    !phrase.is_empty() && folded.match_indices(&phrase).any(stands_alone)
}

/// Makes a test of whether `text` has every word of a phrase, in any order or form. A Chinese
/// character counts where it stands beside one of its neighbours in the phrase.
pub(crate) fn has_words(text: &str) -> impl Fn(&str) -> bool + use<> {
    let mut present = HashSet::new();
    terms(text, |term, _| _ = present.insert(term));
    move |phrase| {
        let mut pieces = Vec::new();
        for run in phrase.split(|c| !is_unspaced(c)).filter(|run| !run.is_empty()) {
            let run: Vec<String> = run.chars().map(String::from).collect();
            let has = |from: usize, to: usize| {
                present.contains(&xxh3_64(run[from..to].concat().as_bytes()))
            };
            pieces.extend((0..run.len()).filter(|at| !STOP_WORDS.contains(run[*at].as_str())).map(
                |at| {
                    run.len() == 1 && has(0, 1)
                        || at > 0 && has(at - 1, at + 1)
                        || at + 1 < run.len() && has(at, at + 2)
                },
            ));
        }
        let spaced = whole_words(&phrase.replace(is_unspaced, " "));
        pieces.extend(spaced.iter().map(|word| present.contains(word)));
        !pieces.is_empty() && pieces.into_iter().all(|found| found)
    }
}
