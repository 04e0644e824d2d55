//! The documents of an index: adding, removing and saving them.

use std::collections::HashMap;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::postings::{self, Postings};
use super::vectors::Vector;
use super::words::{Term, terms};

/// Changes with the layout, and with how text is cut into terms.
const FORMAT: u64 = 2;

/// Documents to search, each under a key. It keeps their terms, and not their text.
#[derive(Default, Clone)]
pub struct Index {
    pub(super) postings: Postings,
    /// By number; none where a document was removed.
    pub(super) documents: Vec<Option<Document>>,
    /// The lengths of each document's title and body. Apart from the rest, for the CPU's cache.
    pub(super) lengths: Vec<[u32; 2]>,
    pub(super) total_lengths: [u64; 2],
    numbers: HashMap<Arc<str>, usize>,
}

#[derive(Clone)]
pub(super) struct Document {
    pub key: Arc<str>,
    pub vector: Option<Vector>,
}

impl Index {
    /// Adds a document, or replaces the one with this key. Title and body are scored apart, so
    /// that a long body does not drown the title. Either may be empty.
    pub fn insert(&mut self, key: &str, title: &str, body: &str) {
        self.remove(key);
        let mut counts = HashMap::<Term, [u8; 2]>::new();
        let mut lengths = [0u32; 2];
        for (field, text) in [title, body].into_iter().enumerate() {
            terms(text, |term, _| {
                let count = &mut counts.entry(term).or_default()[field];
                *count = count.saturating_add(1);
                lengths[field] = lengths[field].saturating_add(1);
            });
        }
        for (term, counts) in counts {
            self.postings.add(term, postings::pack(self.documents.len() as u32, counts));
        }
        self.push(Document { key: key.into(), vector: None }, lengths);
    }

    /// Removes a document, and says whether it was there.
    pub fn remove(&mut self, key: &str) -> bool {
        let Some(number) = self.numbers.remove(key) else { return false };
        self.documents[number] = None;
        for (total, length) in self.total_lengths.iter_mut().zip(self.lengths[number]) {
            *total -= u64::from(length);
        }
        if self.documents.len() > 2 * self.len() + 64 {
            let postings = Postings::from_packed(self.packed_postings());
            let old = std::mem::replace(self, Self { postings, ..Self::default() });
            for (document, lengths) in old.documents.into_iter().zip(old.lengths) {
                document.into_iter().for_each(|document| self.push(document, lengths));
            }
        }
        true
    }

    /// Gives a document the vector that [`embed`](super::embed) made of it. All vectors of an
    /// index must come from one model.
    pub fn set_vector(&mut self, key: &str, vector: &[f32]) {
        if let Some(document) = self.numbers.get(key).and_then(|at| self.documents[*at].as_mut()) {
            document.vector = Some(Vector::new(vector));
        }
    }

    /// The keys of all documents, oldest first.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.documents.iter().flatten().map(|document| &*document.key)
    }

    /// The keys of the documents that have no vector yet.
    pub fn keys_without_vector(&self) -> impl Iterator<Item = &str> {
        self.documents.iter().flatten().filter(|it| it.vector.is_none()).map(|it| &*it.key)
    }

    /// Whether a document has this key.
    pub fn contains(&self, key: &str) -> bool {
        self.numbers.contains_key(key)
    }

    /// How many documents there are.
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// Whether there is no document.
    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    /// The index as bytes for a cache. Nothing of a removed document is in them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.packed_postings();
        let postings_end = bytes.len() as u64;
        for (document, lengths) in self.documents.iter().zip(&self.lengths) {
            let Some(Document { key, vector }) = document else { continue };
            let vector = vector.as_ref().map_or(&[][..], Vector::bytes);
            let numbers = [lengths[0], lengths[1], key.len() as u32, vector.len() as u32];
            bytes.extend(numbers.map(u32::to_le_bytes).as_flattened());
            bytes.extend(key.as_bytes());
            bytes.extend(vector);
        }
        bytes.extend(postings_end.to_le_bytes());
        bytes.extend(xxh3_64(&bytes).wrapping_add(FORMAT).to_le_bytes());
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. None if it is damaged or of another
    /// release: then build the index again.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Option<Self> {
        let (content, checksum) = bytes.split_last_chunk()?;
        if u64::from_le_bytes(*checksum) != xxh3_64(content).wrapping_add(FORMAT) {
            return None;
        }
        let (content, postings_end) = content.split_last_chunk()?;
        let postings_end = usize::try_from(u64::from_le_bytes(*postings_end)).ok()?;
        let mut rest = content.get(postings_end..)?;
        let mut index = Self::default();
        while !rest.is_empty() {
            let mut number = || Some(u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?));
            let (lengths, key, vector) = ([number()?, number()?], number()?, number()?);
            let key = str::from_utf8(rest.split_off(..key as usize)?).ok()?.into();
            let vector = rest.split_off(..vector as usize)?;
            let vector = (!vector.is_empty()).then(|| Vector::from_bytes(vector.into()));
            index.push(Document { key, vector }, lengths);
        }
        bytes.truncate(postings_end);
        Some(Self { postings: Postings::from_packed(bytes), ..index })
    }

    fn push(&mut self, document: Document, lengths: [u32; 2]) {
        self.numbers.insert(document.key.clone(), self.documents.len());
        self.documents.push(Some(document));
        self.lengths.push(lengths);
        for (total, length) in self.total_lengths.iter_mut().zip(lengths) {
            *total += u64::from(length);
        }
    }

    fn packed_postings(&self) -> Vec<u8> {
        let mut next = 0..;
        let numbers = self.documents.iter().map(|it| it.as_ref().and_then(|_| next.next()));
        self.postings.pack(&numbers.collect::<Vec<_>>())
    }
}
