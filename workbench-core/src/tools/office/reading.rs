//! Documents as text, whole or in part.

use std::io;
use std::path::Path;

use workbench_office::{Document, Kind};

use crate::ToolError;
use crate::tools::place::{MAX_FILE_BYTES, Place};

const OUTLINE_ENTRIES: usize = 40;

/// Whether a file needs converting. CSV does not: `edit_file` must be able to match what was read.
pub(in crate::tools) fn is_document(name: &str) -> bool {
    Kind::of_name(name).is_some_and(|kind| kind != Kind::Csv)
}

pub(in crate::tools) fn open(place: &Place, bytes: &[u8]) -> Result<Document, ToolError> {
    let document = workbench_office::read(&place.name, &super::decoded(&place.name, bytes));
    document.map_err(|error| ToolError::failed(format!("{}: {error}", place.name)))
}

/// The text to search in, if the file is a document.
pub(in crate::tools) fn searchable(path: &Path) -> io::Result<Option<String>> {
    let name = path.to_string_lossy();
    if !is_document(&name) {
        return Ok(None);
    }
    if path.metadata()?.len() > MAX_FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let document = workbench_office::read(&name, &super::decoded(&name, &std::fs::read(path)?));
    Ok(Some(document.map_err(io::Error::other)?.markdown))
}

/// An outline, if this `is_first` of several pages, and the text of the part that is wanted.
pub(in crate::tools) fn excerpt<'a>(
    document: &'a Document,
    wanted: Option<&str>,
    is_first: bool,
    page_bytes: usize,
) -> Result<(String, &'a str), String> {
    let Document { markdown, parts } = document;
    let Some(wanted) = wanted.map(|it| it.trim().to_lowercase()).filter(|it| !it.is_empty()) else {
        let is_long = is_first && markdown.len() > page_bytes;
        return Ok((if is_long { outline(document) } else { String::new() }, markdown));
    };
    let titled = |text: &str| parts.iter().position(|it| it.title.to_lowercase().contains(text));
    let found = titled(&format!("sheet: {wanted} (")).or_else(|| match wanted.parse::<usize>() {
        Ok(number) => number.checked_sub(1).filter(|index| *index < parts.len()),
        Err(_) => titled(&wanted),
    });
    let index = found.ok_or_else(|| format!("has no part {wanted:?}.\n{}", outline(document)))?;
    let end = parts.get(index + 1).map_or(markdown.len(), |next| next.start);
    Ok((String::new(), &markdown[parts[index].start..end]))
}

fn outline(Document { markdown, parts }: &Document) -> String {
    if parts.is_empty() {
        return String::new();
    }
    let step = parts.len().div_ceil(OUTLINE_ENTRIES);
    let mut text = format!("[Outline: {} parts. Give part, or its line as offset.]\n", parts.len());
    let (mut line, mut counted) = (1, 0);
    for (index, part) in parts.iter().enumerate().step_by(step) {
        line += markdown[counted..part.start].matches('\n').count();
        counted = part.start;
        let title = &part.title[..part.title.floor_char_boundary(120)];
        text += &format!("{}. {title}: line {line}\n", index + 1);
    }
    text + "\n"
}
