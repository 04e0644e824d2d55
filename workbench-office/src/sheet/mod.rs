//! Workbooks in memory: their cells, references and formulas.

pub(crate) mod address;
mod bounds;
pub(crate) mod calculate;
mod csv;
mod dependents;
pub(crate) mod formula;
pub(crate) mod grammar;
pub(crate) mod grid;
pub(crate) mod input;
mod load;
mod names;
pub(crate) mod structure;
mod text_formats;
pub(crate) mod value;

use self::address::At;
use self::value::{Epoch, Value};
use crate::{Error, Result};

const MAX_CELLS: usize = 10_000_000;

#[derive(Default)]
pub(crate) struct Book {
    pub sheets: Vec<Sheet>,
    pub epoch: Epoch,
}

#[derive(Default)]
pub(crate) struct Sheet {
    pub name: String,
    pub hidden: bool,
    /// By row and then column. Each has a value or a formula.
    pub cells: Vec<Cell>,
    /// What separates the fields, if it comes from a CSV file.
    pub separator: Option<u8>,
    /// It comes from a CSV file whose rows differ in their number of fields.
    pub is_ragged: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Cell {
    pub at: At,
    pub value: Value,
    /// Without its `=`.
    pub formula: Option<Box<str>>,
}

/// A cell of a workbook, by its sheet's index.
pub(crate) type Place = (usize, At);

impl Book {
    pub fn cell(&self, (sheet, at): Place) -> Option<&Cell> {
        let sheet = self.sheets.get(sheet)?;
        sheet.cells.get(sheet.position(at).ok()?)
    }

    pub fn label(&self, (sheet, at): Place) -> String {
        format!("{}!{at}", self.sheets[sheet].name)
    }

    /// Changes the value of a cell that is there.
    pub fn store(&mut self, (sheet, at): Place, value: Value) {
        let sheet = &mut self.sheets[sheet];
        if let Ok(index) = sheet.position(at) {
            sheet.cells[index].value = value;
        }
    }

    pub fn formulas(&self) -> impl Iterator<Item = (Place, &Cell)> {
        self.sheets.iter().enumerate().flat_map(|(index, sheet)| {
            let cells = sheet.cells.iter().filter(|cell| cell.formula.is_some());
            cells.map(move |cell| ((index, cell.at), cell))
        })
    }
}

impl Sheet {
    pub fn position(&self, at: At) -> Result<usize, usize> {
        self.cells.binary_search_by_key(&at, |cell| cell.at)
    }

    /// The rows that are not empty.
    pub fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.at.row == b.at.row)
    }

    /// The columns that are not empty, unless a table of them would be too large.
    pub fn columns(&self) -> Result<Vec<u32>> {
        let last = self.cells.iter().map(|cell| cell.at.column).max().unwrap_or(0);
        let mut used = vec![false; last as usize + 1];
        self.cells.iter().for_each(|cell| used[cell.at.column as usize] = true);
        let columns: Vec<_> = (1..=last).filter(|column| used[*column as usize]).collect();
        check_size(columns.len().saturating_mul(self.rows().count()) / 5)?;
        Ok(columns)
    }
}

fn check_size(cells: usize) -> Result<()> {
    match cells > MAX_CELLS {
        true => Err(Error::TooLarge("10 million cells".to_owned())),
        false => Ok(()),
    }
}

/// Whether two names of sheets, tables or columns are the same to a spreadsheet.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}
