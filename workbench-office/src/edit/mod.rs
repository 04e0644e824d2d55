//! Changes to a file that leave every part that they do not touch byte for byte as it was.

mod formats;
mod new_rows;
mod rows;
mod text;
mod workbook;

use serde_json::Value as Json;

use crate::error::contained;
use crate::package::Package;
use crate::write::from_json;
use crate::{Error, Kind, Output, Result};

/// Applies edits to an xlsx, docx or pptx, in order and all or none. The manual has their forms.
pub fn edit(name: &str, bytes: &[u8], edits: &[Json]) -> Result<Output> {
    contained(|| match Kind::of(name, bytes)? {
        Kind::Xlsx => {
            workbook::edit(Package::open(bytes)?, parsed(edits, include_str!("workbook.md"))?)
        }
        kind @ (Kind::Docx | Kind::Pptx) => {
            text::edit(Package::open(bytes)?, kind, parsed(edits, include_str!("text.md"))?)
        }
        _ => Err(Error::Unsupported(
            "only xlsx, docx and pptx can be edited in place. Write a new file.".to_owned(),
        )),
    })
}

fn parsed<T: serde::de::DeserializeOwned>(edits: &[Json], forms: &str) -> Result<Vec<T>> {
    if edits.is_empty() {
        return Err(Error::invalid(format!("no edit was given.\n{forms}")));
    }
    (1..)
        .zip(edits)
        .map(|(number, edit)| from_json(edit, &format!("edit {number}"), forms))
        .collect()
}

/// Says which edit an error is about.
fn in_edit(index: usize) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Invalid(why) => {
            Error::Invalid(format!("nothing was changed. Edit {}: {why}", index + 1))
        }
        other => other,
    }
}
