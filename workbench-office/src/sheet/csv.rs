//! Separated values as a sheet of text.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Take};

use super::address::{At, LAST_COLUMN};
use super::value::Value;
use super::{Cell, Sheet, check_size};
use crate::{Error, Result};

/// The reader holds a whole row, with eight bytes more for each field.
const MAX_ROW_BYTES: u64 = 16 << 20;

pub(super) fn sheet(bytes: &[u8]) -> Result<Sheet> {
    let text = str::from_utf8(bytes).map_err(|_| {
        Error::Unsupported("the file is not text. Save it as CSV again.".to_owned())
    })?;
    let text = text.trim_start_matches('\u{FEFF}');
    let (separator, skipped) = match text.as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, b'\r' | b'\n', ..] => {
            (*separator, 1)
        }
        _ => (separator(text), 0),
    };
    let (mut reader, mut record) = (reader(text, separator), csv::StringRecord::new());
    let (mut cells, mut row, mut widths) = (Vec::new(), 0, BTreeSet::new());
    while reader.read_record(&mut record).map_err(Error::damaged)? {
        // The reader passes over empty lines, but they count in a row's number.
        let (line, start) = record.position().map_or((0, 0), |at| (at.line(), at.byte() as usize));
        let before = text.as_bytes()[start..].iter().take_while(|it| b"\r\n".contains(it));
        row = (row + 1).max(line as u32 + before.filter(|it| **it == b'\n').count() as u32);
        if reader.get_ref().limit() == 0 {
            let problem =
                format!("row {row} is over 16 MiB. Look there for a quote that is never closed.");
            return Err(Error::invalid(problem));
        }
        reader.get_mut().set_limit(MAX_ROW_BYTES);
        if row <= skipped || record.len() == 1 && record[0].starts_with("```") {
            continue;
        }
        if record.len() > LAST_COLUMN as usize {
            return Err(Error::TooLarge(format!("{LAST_COLUMN} columns")));
        }
        widths.insert(record.len());
        let raw = text.get(start..reader.position().byte() as usize).unwrap_or_default();
        let last = record.iter().next_back().unwrap_or_default();
        if last.contains('\n') && raw.matches('"').count() % 2 == 1 && text.ends_with(last) {
            return Err(Error::invalid(format!("a quote in row {row} is never closed. Close it.")));
        }
        for (column, field) in (1..).zip(&record).filter(|(_, field)| !field.trim().is_empty()) {
            let value = Value::Text(field.trim().to_owned());
            cells.push(Cell { at: At { row, column }, value, formula: None });
        }
        check_size(cells.len())?;
    }
    Ok(Sheet { cells, separator: Some(separator), is_ragged: widths.len() > 1, ..Sheet::default() })
}

fn reader(text: &str, separator: u8) -> csv::Reader<Take<&[u8]>> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes().take(MAX_ROW_BYTES))
}

/// The separator that gives the most rows the same number of fields. A comma loses a tie, since
/// it also occurs in numbers.
fn separator(text: &str) -> u8 {
    let text = &text[..text.floor_char_boundary(1 << 20)];
    let agreement = |separator: &u8| {
        let mut rows_by_width = BTreeMap::new();
        for record in reader(text, *separator).byte_records().take(100).flatten() {
            *rows_by_width.entry(record.len()).or_insert(0) += 1;
        }
        let single = rows_by_width.remove(&1).unwrap_or(0);
        let best = rows_by_width.into_values().max().unwrap_or(0);
        // A separator in a few values of a file of one column is no separator.
        if best * 4 < single && *separator != b',' { 0 } else { best }
    };
    let best = b",|;\t".iter().map(|it| (agreement(it), *it)).max_by_key(|it| it.0);
    best.filter(|it| it.0 > 0).map_or(b',', |it| it.1)
}
