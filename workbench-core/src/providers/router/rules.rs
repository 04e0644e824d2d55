//! Matches routing rules against a request. One pass over the text finds every rule's keywords.

use std::sync::{Arc, Mutex};

use aho_corasick::AhoCorasick;
use tokio::sync::OnceCell;

use super::config::{Conditions, Need, RouteRule};
use crate::search::{self, Index, Query};
use crate::sync::lock;
use crate::{Embedder, Error, ModelRequest, Result};

/// The default for `similarity`: as a cosine, and as a share of an example's words.
const ALIKE_IN_MEANING: f32 = 0.6;
const ALIKE_IN_WORDS: f32 = 0.5;

pub(super) struct Rules {
    pub all: Vec<RouteRule>,
    keywords: Option<AhoCorasick>,
    /// For each keyword: its rule, and whether it is one of `or_keywords`.
    owners: Vec<(usize, bool)>,
    embedder: Option<Arc<dyn Embedder>>,
    examples: OnceCell<Index>,
    /// The last text that was compared with the examples. Every step of a run has the same one.
    compared: Mutex<Option<(String, Vec<usize>)>>,
}

/// What the text of one request matches.
pub(super) struct Evidence {
    /// For each rule: one of its `keywords`, one of its `or_keywords`.
    keywords: Vec<[bool; 2]>,
    alike: Option<Vec<usize>>,
}

impl Rules {
    pub fn new(all: Vec<RouteRule>, embedder: Option<Arc<dyn Embedder>>) -> Result<Self> {
        let (mut words, mut owners) = (Vec::new(), Vec::new());
        for (at, rule) in all.iter().enumerate() {
            let lists = rule
                .conditions
                .iter()
                .flat_map(|when| [(&when.keywords, false), (&when.or_keywords, true)]);
            for (word, alone) in lists.flat_map(|(list, alone)| {
                list.iter()
                    .flat_map(|words| words.split(['，', '、']))
                    .map(move |word| (word, alone))
            }) {
                if word.trim().is_empty() {
                    return Err(Error::config(format!(
                        "rule \"{}\" has an empty keyword",
                        rule.name
                    )));
                }
                words.push(search::fold(word.trim()));
                owners.push((at, alone));
            }
        }
        let keywords = (!words.is_empty()).then(|| AhoCorasick::new(words)).transpose();
        let keywords = keywords.map_err(|error| Error::config(format!("router.rules: {error}")))?;
        Ok(Self {
            all,
            keywords,
            owners,
            embedder,
            examples: OnceCell::new(),
            compared: Mutex::default(),
        })
    }

    pub fn evidence(&self, text: &str) -> Evidence {
        let mut keywords = vec![[false; 2]; self.all.len()];
        if let Some(automaton) = &self.keywords {
            for found in automaton.find_overlapping_iter(&search::fold(text)) {
                let (rule, alone) = self.owners[found.pattern()];
                keywords[rule][usize::from(alone)] = true;
            }
        }
        Evidence { keywords, alike: None }
    }

    /// The first condition of rule `at` that the request fails, if it does not match.
    pub async fn objection(
        &self,
        at: usize,
        request: &ModelRequest,
        evidence: &mut Evidence,
    ) -> Result<Option<&'static str>> {
        let plain = self.plain_objection(at, request, evidence);
        let by_meaning = plain.is_none() && self.goes_by_meaning(at, evidence);
        let unlike = by_meaning && !Box::pin(self.is_alike(at, request, evidence)).await?;
        Ok(plain.or(unlike.then_some("no example is like the text")))
    }

    /// Whether a local-only rule matches any request with these words.
    pub fn keep_local(&self, text: &str) -> bool {
        let mut local = (0..self.all.len()).filter(|at| self.all[*at].local_only).peekable();
        local.peek().is_some() && {
            let (request, evidence) = (ModelRequest::default(), self.evidence(text));
            local.any(|at| {
                self.plain_objection(at, &request, &evidence).is_none()
                    && !self.goes_by_meaning(at, &evidence)
            })
        }
    }

    fn plain_objection(
        &self,
        at: usize,
        request: &ModelRequest,
        evidence: &Evidence,
    ) -> Option<&'static str> {
        let when = self.all[at].conditions.as_ref()?;
        let [keyword, or_keyword] = evidence.keywords[at];
        let in_use = |skill: &String| {
            request.routing.skills.iter().any(|used| used.eq_ignore_ascii_case(skill))
        };
        if or_keyword {
            None
        } else if !when.keywords.is_empty() && !keyword {
            Some("none of its keywords occurs")
        } else if when.skill.as_ref().is_some_and(|skill| !in_use(skill)) {
            Some("its skill is not in use")
        } else if when.context_tokens_over.is_some_and(|least| request.tokens <= least) {
            Some("the context is not that long")
        } else if !when.needs.iter().all(|need| has(request, *need)) {
            Some("the request does not need that")
        } else {
            (!when.or_keywords.is_empty() && !has_more_than_or_keywords(when))
                .then_some("none of its keywords occurs")
        }
    }

    fn goes_by_meaning(&self, at: usize, evidence: &Evidence) -> bool {
        !evidence.keywords[at][1]
            && self.all[at].conditions.as_ref().is_some_and(|when| !when.meaning.is_empty())
    }

    async fn is_alike(
        &self,
        at: usize,
        request: &ModelRequest,
        evidence: &mut Evidence,
    ) -> Result<bool> {
        let text = &request.routing.text;
        let compared = || lock(&self.compared);
        let known =
            compared().as_ref().filter(|(known, _)| known == text).map(|(_, alike)| alike.clone());
        let alike = match evidence.alike.take().or(known) {
            Some(alike) => alike,
            None => self.compare(text, request.routing.local_only).await?,
        };
        *compared() = Some((text.clone(), alike.clone()));
        Ok(evidence.alike.insert(alike).contains(&at))
    }

    /// The rules with an example like `text`.
    async fn compare(&self, text: &str, local_only: bool) -> Result<Vec<usize>> {
        let examples = self
            .all
            .iter()
            .enumerate()
            .filter_map(|(at, rule)| Some((at, rule.conditions.as_ref()?)));
        let examples: Vec<_> = examples
            .flat_map(|(at, when)| {
                when.meaning.iter().map(move |example| (at, when, example.as_str()))
            })
            .collect();
        let least = |when: &Conditions, usual| when.similarity.map_or(usual, |least| least as f32);
        if let Some(embedder) = &self.embedder
            && let Some(vectors) = search::embed(&**embedder, &[text], local_only).await?
        {
            let index = self.examples.get_or_try_init(async || {
                let texts: Vec<_> = examples.iter().map(|(_, _, example)| *example).collect();
                let mut index = Index::default();
                for (key, vector) in
                    search::embed(&**embedder, &texts, false).await?.iter().flatten().enumerate()
                {
                    index.insert(&key.to_string(), texts[key], "");
                    index.set_vector(&key.to_string(), vector);
                }
                Ok::<_, Error>(index)
            });
            let index = index.await?;
            let hits = index.search(&Query {
                vector: vectors.first().map(Vec::as_slice),
                ..Query::new(text, examples.len())
            });
            let scored = hits.iter().filter_map(|hit| {
                Some((examples.get(hit.key.parse::<usize>().ok()?)?, hit.meaning?))
            });
            return Ok(scored
                .filter(|((_, when, _), cosine)| *cosine >= least(when, ALIKE_IN_MEANING))
                .map(|((at, ..), _)| *at)
                .collect());
        }
        // By words, what counts is how much of an example the text holds, however long the text is.
        let mut index = Index::default();
        index.insert("text", "", text);
        let share =
            |example| index.search(&Query::new(example, 1)).first().map_or(0.0, |hit| hit.words);
        Ok(examples
            .iter()
            .filter(|(_, when, example)| share(example) >= least(when, ALIKE_IN_WORDS))
            .map(|(at, ..)| *at)
            .collect())
    }
}

fn has_more_than_or_keywords(when: &Conditions) -> bool {
    let lists = when.keywords.len() + when.needs.len() + when.meaning.len();
    lists > 0 || when.skill.is_some() || when.context_tokens_over.is_some()
}

fn has(request: &ModelRequest, need: Need) -> bool {
    match need {
        Need::Tools => !request.tools.is_empty(),
        Need::Images => crate::providers::has_pictures(request),
    }
}
