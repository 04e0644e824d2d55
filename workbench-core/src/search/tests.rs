use proptest::prelude::*;

use super::*;
use crate::{Embedder, EmbedderInfo, ModelError};

fn index(documents: &[(&str, &str)]) -> Index {
    let mut index = Index::default();
    documents.iter().for_each(|(key, text)| index.insert(key, text, ""));
    index
}

fn keys(index: &Index, query: &Query) -> Vec<String> {
    index.search(query).into_iter().map(|hit| hit.key).collect()
}

#[test]
fn words_match_in_any_form_width_or_language() {
    let index = index(&[
        ("tea", "用户喜欢喝绿茶"),
        ("pdf", "Merging PDF files"),
        ("git", "createIssue"),
        ("cat", "家里养了猫"),
        ("cv", "re\u{301}sume\u{301} \u{2F2F}\u{2F08}"),
    ]);
    for (query, key) in [
        ("绿茶", "tea"),
        ("猫", "cat"),
        ("merged", "pdf"),
        ("ＰＤＦ", "pdf"),
        ("合并", "pdf"),
        ("issues", "git"),
        ("résumé", "cv"),
        ("工人", "cv"),
    ] {
        assert_eq!(keys(&index, &Query::new(query, 5)), [key], "{query}");
    }
    assert!(keys(&index, &Query::new("the 的 zebra", 5)).is_empty());
}

#[test]
fn a_filter_applies_before_the_limit() {
    let index = index(&[("a", "tea tea"), ("b", "tea and other drinks")]);
    let query = Query { filter: Some(&|key| key == "b"), ..Query::new("tea", 1) };
    assert_eq!(keys(&index, &query), ["b"]);
}

#[test]
fn vectors_find_what_words_miss_and_survive_saving() {
    let mut index = index(&[("a", "feline"), ("b", "canine")]);
    index.set_vector("a", &[0.9, 0.1]);
    assert_eq!(index.keys_without_vector().collect::<Vec<_>>(), ["b"]);
    index.set_vector("b", &[-0.1, 0.9]);
    let index = Index::from_bytes(index.to_bytes()).unwrap();
    let hits = index.search(&Query { vector: Some(&[1.0, 0.0]), ..Query::new("kitten", 5) });
    assert_eq!((hits.len(), hits[0].key.as_str()), (1, "a"));
    assert!(hits[0].meaning.unwrap() > 0.98);
}

#[test]
fn a_damaged_cache_is_not_read() {
    let mut bytes = index(&[("a", "tea")]).to_bytes();
    assert!(Index::from_bytes(bytes[1..].to_vec()).is_none());
    bytes[3] ^= 1;
    assert!(Index::from_bytes(bytes).is_none());
}

#[test]
fn a_phrase_stands_alone_and_words_come_in_any_order() {
    let text = fold("请做 Code  Reviews，再写会议纪要 preview");
    assert!(has_phrase(&text, "code review") && has_phrase(&text, "纪要"));
    assert!(!has_phrase(&text, "view") && !has_phrase(&text, " "));
    let has = has_words("把会议的纪要整理一下, reviewing my code");
    assert!(has("整理会议纪要") && has("review the code"));
    assert!(!has("会议总结") && !has("review tests") && !has("the"));
}

#[tokio::test]
async fn local_text_never_reaches_a_remote_embedder() {
    struct Remote;
    #[async_trait::async_trait]
    impl Embedder for Remote {
        fn info(&self) -> EmbedderInfo {
            EmbedderInfo { name: "far".into(), local: false }
        }
        async fn embed(&self, _: Vec<String>) -> Result<Vec<Vec<f32>>, ModelError> {
            Ok(Vec::new())
        }
    }
    assert_eq!(embed(&Remote, &["secret"], true).await.unwrap(), None);
    let error = embed(&Remote, &["open"], false).await.unwrap_err();
    assert_eq!(error.message, "embedder \"far\" gave 0 vectors for 1 texts");
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn any_history_ranks_as_a_fresh_index_does(
        steps in prop::collection::vec((0..12u8, prop::option::of("[茶会议a-c ]{0,12}"), 0..60u8), 0..300),
        query in "[茶会议a-c ]{1,6}",
    ) {
        let (mut changed, mut left) = (Index::default(), Vec::new());
        for (key, text, save) in &steps {
            let key = key.to_string();
            left.retain(|(known, _)| *known != key);
            match text {
                Some(text) => { changed.insert(&key, text, text); left.push((key, text)); }
                None => _ = changed.remove(&key),
            }
            if *save == 0 {
                changed = Index::from_bytes(changed.to_bytes()).unwrap();
            }
        }
        let mut fresh = Index::default();
        left.iter().for_each(|(key, text)| fresh.insert(key, text, text));
        prop_assert_eq!(changed.search(&Query::new(&query, 5)), fresh.search(&Query::new(&query, 5)));
    }

    #[test]
    fn any_text_can_be_cut(text in "\\PC{0,40}") {
        let found = index(&[("a", &text)]).search(&Query::new(&text, 1));
        prop_assert!(found.iter().all(|hit| hit.score == 1.0));
        prop_assert!(!has_words(&text)(&text) || !found.is_empty());
    }
}
