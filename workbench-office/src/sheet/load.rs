//! Loads the cells of an xlsx, xls or CSV file.

use std::io::Cursor;

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xls, XlsError, Xlsx};

use super::address::{At, LAST_COLUMN, LAST_ROW};
use super::calculate::{Outcome, calculate};
use super::structure::Structure;
use super::value::{Epoch, Value, from_iso};
use super::{Book, Cell, Sheet, check_size};
use crate::package::{Package, check_unpacked};
use crate::{Error, Kind, Result};

impl Book {
    /// The cells, with a value worked out for each formula that was stored without one.
    pub fn load(kind: Kind, bytes: &[u8]) -> Result<Self> {
        let mut book = match kind {
            Kind::Csv => Self { sheets: vec![super::csv::sheet(bytes)?], ..Self::default() },
            Kind::Xls => Self::xls(bytes)?,
            Kind::Xlsx => Self::xlsx(bytes)?,
            _ => return Err(Error::Unsupported("the file is not a CSV, xlsx or xls.".to_owned())),
        };
        if book.formulas().any(|(_, cell)| cell.value == Value::Empty) {
            let package = Package::open(bytes)?;
            let structure = Structure::of(&package)?.with_details(&package)?;
            for (place, outcome) in calculate(&book, &structure, &[], &[])? {
                let is_date = structure.sheets[place.0].dated.contains(&place.1);
                let value = match outcome {
                    _ if book.cell(place).is_some_and(|it| it.value != Value::Empty) => continue,
                    Outcome::Value(Value::Number(days)) if is_date => Value::Date(days, book.epoch),
                    Outcome::Value(value) => value,
                    _ => Value::Error("#NOT_COMPUTED".to_owned()),
                };
                book.store(place, value);
            }
        }
        Ok(book)
    }

    /// The cells as they are stored.
    pub fn xlsx(bytes: &[u8]) -> Result<Self> {
        let mut file = Xlsx::new(Cursor::new(bytes)).map_err(Error::damaged)?;
        let epoch = if file.has_1904_epoch() { Epoch::Y1904 } else { Epoch::Y1900 };
        let (mut sheets, mut total, mut text_bytes) = (Vec::new(), 0, 0);
        for about in file.sheets_metadata().to_vec() {
            let mut cells = Vec::new();
            if about.typ == SheetType::WorkSheet {
                let mut reader =
                    file.worksheet_cells_reader(&about.name).map_err(Error::damaged)?;
                while let Some(cell) = reader.next_cell_with_formula().map_err(Error::damaged)? {
                    let value = match cell.value {
                        DataRef::String(text) if cell.formula.is_some() => Value::Text(text),
                        other => value(other.into(), epoch),
                    };
                    // The file holds a text once, however many cells have it.
                    if let Value::Text(text) = &value {
                        text_bytes += text.len() as u64;
                        check_unpacked(text_bytes)?;
                    }
                    if value != Value::Empty || cell.formula.is_some() {
                        let formula = cell.formula.map(Into::into);
                        cells.push(Cell { at: at(cell.pos)?, value, formula });
                        total += 1;
                        check_size(total)?;
                    }
                }
            }
            if !cells.is_sorted_by_key(|cell| cell.at) {
                cells.sort_by_key(|cell| cell.at);
            }
            cells.dedup_by_key(|cell| cell.at);
            sheets.push(sheet(about, cells));
        }
        Ok(Self { sheets, epoch })
    }

    fn xls(bytes: &[u8]) -> Result<Self> {
        let mut file = Xls::new(Cursor::new(bytes)).map_err(|error| match error {
            XlsError::Password => Error::Encrypted,
            other => Error::damaged(other),
        })?;
        let epoch = if file.has_1904_epoch() { Epoch::Y1904 } else { Epoch::Y1900 };
        let mut sheets = Vec::new();
        for about in file.sheets_metadata().to_vec() {
            let range = file.worksheet_range(&about.name).map_err(Error::damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            let mut cells = Vec::new();
            for (row, column, data) in range.used_cells() {
                let at = at((top + row as u32, left + column as u32))?;
                cells.push(Cell { at, value: value(data.clone(), epoch), formula: None });
            }
            cells.retain(|cell| cell.value != Value::Empty);
            sheets.push(sheet(about, cells));
        }
        Ok(Self { sheets, epoch })
    }
}

fn sheet(about: calamine::Sheet, cells: Vec<Cell>) -> Sheet {
    let hidden = about.visible != SheetVisible::Visible;
    Sheet { name: about.name, hidden, cells, ..Sheet::default() }
}

fn at((row, column): (u32, u32)) -> Result<At> {
    match row < LAST_ROW && column < LAST_COLUMN {
        true => Ok(At { row: row + 1, column: column + 1 }),
        false => Err(Error::damaged("a cell lies outside its sheet")),
    }
}

fn value(data: Data, epoch: Epoch) -> Value {
    match data {
        Data::Empty => Value::Empty,
        Data::Int(number) => Value::Number(number as f64),
        Data::Float(number) => Value::Number(number),
        Data::Bool(value) => Value::Bool(value),
        Data::String(text) if text.is_empty() => Value::Empty,
        Data::String(text) | Data::DurationIso(text) => Value::Text(text),
        Data::DateTime(time) if time.is_duration() => Value::Duration(time.as_f64()),
        Data::DateTime(time) => Value::Date(time.as_f64(), epoch),
        Data::DateTimeIso(text) => {
            let days = from_iso(text.trim_end_matches('Z')).and_then(|it| epoch.days(it));
            days.map_or(Value::Text(text), |days| Value::Date(days, epoch))
        }
        Data::Error(error) => Value::Error(error.to_string()),
    }
}
