//! The office tools, and documents as `read_file` and `search_files` see them.

mod change;
mod query;
mod reading;

use std::borrow::Cow;
use std::sync::Arc;

use workbench_office::Kind;

pub(super) use self::reading::{excerpt, is_document, open, searchable};
use super::file_tool::FileCall;
use crate::Tool;
use crate::workspace::text;

pub(super) fn tools() -> [Arc<dyn Tool>; 3] {
    [query::QueryTable::tool(), change::WriteDocument::tool(), change::EditDocument::tool()]
}

/// A file as the office crate takes it: CSV as UTF-8, and the rest as it is.
pub(crate) fn decoded<'a>(name: &str, bytes: &'a [u8]) -> Cow<'a, [u8]> {
    match Kind::may_be_csv(name).then(|| text::decode(bytes)).flatten() {
        Some((Cow::Owned(text), _)) => text.into_bytes().into(),
        _ => bytes.into(),
    }
}

/// Answers a query over files, each a name and its bytes as they are stored.
pub(crate) fn answer(
    files: &[(&str, Vec<u8>)],
    query: &workbench_office::Query,
) -> Result<String, String> {
    let contents: Vec<_> = files.iter().map(|(name, bytes)| decoded(name, bytes)).collect();
    let files: Vec<_> =
        files.iter().zip(&contents).map(|(file, bytes)| (file.0, &**bytes)).collect();
    workbench_office::query(&files, query).map_err(|error| match files[..] {
        [(name, _)] => format!("{name}: {error}"),
        _ => error.to_string(),
    })
}
