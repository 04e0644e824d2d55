//! Edits cells and rows, and brings the formulas that depend on them up to date.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::formats::with_format;
use super::in_edit;
use super::new_rows::NewRows;
use super::rows::{self, Mover, Shift};
use crate::package::Package;
use crate::sheet::address::{At, LAST_COLUMN, LAST_ROW};
use crate::sheet::calculate::{Outcome, calculate};
use crate::sheet::formula::sheet_name;
use crate::sheet::grammar::Grammar;
use crate::sheet::grid::Grid;
use crate::sheet::input::{Input, date_format};
use crate::sheet::structure::{Structure, date_styles, text_styles};
use crate::sheet::value::{Epoch, Value};
use crate::sheet::{Book, Place};
use crate::write::first_few;
use crate::xml::{self, Find};
use crate::{Error, Output, Result};

#[derive(Deserialize)]
pub(super) struct Edit {
    sheet: Option<String>,
    cell: Option<String>,
    insert_at: Option<u32>,
    #[serde(default)]
    rows: Vec<Vec<Json>>,
    delete_rows: Option<Vec<u32>>,
    /// The cell's new content.
    #[serde(flatten)]
    content: Map<String, Json>,
}

struct Editor<'a> {
    package: Package<'a>,
    structure: Structure,
    epoch: Epoch,
    /// The sheets that are being changed.
    grids: BTreeMap<usize, Grid>,
    changed: BTreeSet<Place>,
    moved: Vec<usize>,
    reminders: Vec<String>,
    lost_formulas: bool,
}

pub(super) fn edit(package: Package, edits: Vec<Edit>) -> Result<Output> {
    let structure = Structure::of(&package)?.with_details(&package)?;
    let text = package.text(&structure.part)?;
    let is_1904 = xml::parse(&text)?
        .root()
        .below("workbookPr")
        .any(|it| matches!(it.attr("date1904"), Some("1" | "true")));
    let mut editor = Editor {
        package,
        structure,
        epoch: if is_1904 { Epoch::Y1904 } else { Epoch::Y1900 },
        grids: BTreeMap::new(),
        changed: BTreeSet::new(),
        moved: Vec::new(),
        reminders: Vec::new(),
        lost_formulas: false,
    };
    for (index, edit) in edits.into_iter().enumerate() {
        editor.apply(edit).map_err(in_edit(index))?;
    }
    let notes = editor.recompute()?;
    if editor.lost_formulas || !editor.moved.is_empty() {
        rows::drop_calculation_order(&mut editor.package, &editor.structure.part)?;
    }
    Ok(Output { bytes: editor.package.save()?, notes })
}

impl Editor<'_> {
    fn grid(&mut self, sheet: usize) -> Result<&mut Grid> {
        Ok(match self.grids.entry(sheet) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(Grid::parse(&self.package.text(&self.structure.sheets[sheet].part)?)?)
            }
        })
    }

    fn flush(&mut self) {
        for (sheet, grid) in std::mem::take(&mut self.grids) {
            self.package.set(&self.structure.sheets[sheet].part, grid.xml());
        }
    }

    fn apply(&mut self, edit: Edit) -> Result<()> {
        let named = edit.cell.as_ref().and_then(|it| it.rsplit_once('!'));
        let sheet = match named.map(|it| sheet_name(it.0)).or(edit.sheet) {
            None if self.structure.sheets.len() == 1 => 0,
            name => self.structure.sheet(&name.unwrap_or_default())?,
        };
        let is_row = |row: &u32| (1..=LAST_ROW).contains(row);
        let cell = named.map(|it| it.1).or(edit.cell.as_deref());
        match (
            cell,
            edit.insert_at.filter(is_row),
            edit.delete_rows.as_deref(),
            edit.content.is_empty(),
            edit.rows.len() as u32,
        ) {
            (Some(cell), None, None, false, 0) => {
                let at = At::parse(cell)
                    .ok_or_else(|| Error::invalid(format!("{cell:?} is not a cell such as B2.")))?;
                self.set((sheet, at), &Json::Object(edit.content))
            }
            (None, Some(at), None, true, count @ 1..) if is_row(&(at + count)) => {
                self.insert(sheet, at, &edit.rows)
            }
            (None, None, Some(rows @ ([first] | [first, _])), true, 0)
                if rows.iter().all(is_row) && rows.is_sorted() =>
            {
                self.shift(sheet, Shift::Delete(*first, rows[rows.len() - 1] - first + 1))
            }
            _ => Err(Error::invalid(include_str!("workbook.md"))),
        }
    }

    /// Refuses a cell whose change would not show, or would damage the file.
    fn check(&self, (sheet, at): Place) -> Result<()> {
        let about = &self.structure.sheets[sheet];
        let heads = |table: &&crate::sheet::structure::Table| {
            table.sheet == sheet
                && table.area.contains(at)
                && at.row < table.area.first.row + table.header_rows
        };
        Err(Error::invalid(
            if let Some(area) = about.merged.iter().find(|it| it.contains(at) && it.first != at) {
                format!("{at} is merged into {area}. Set {}.", area.first)
            } else if let Some(area) =
                about.arrays.iter().find(|it| it.contains(at) && it.size() > 1)
            {
                format!("{at} is part of the array formula in {area}.")
            } else if let Some(table) = self.structure.tables.iter().find(heads) {
                format!("{at} names a column of the table {}. Rename it in Excel.", table.name)
            } else if at.column > LAST_COLUMN {
                format!("a sheet has {LAST_COLUMN} columns.")
            } else {
                return Ok(());
            },
        ))
    }

    fn set(&mut self, place @ (sheet, at): Place, json: &Json) -> Result<()> {
        self.check(place)?;
        let input = Input::of(json)?;
        let mut value = input.value(self.epoch)?;
        match input.amount() {
            Some(_) if self.holds_text(place)? => self.reminders.push(format!(
                "{at} is text, as its cell or column is. A number is given without quotes."
            )),
            Some(number) => value = Value::Number(number),
            None => {}
        }
        let mut style = self.grid(sheet)?.slot(at).style;
        let typed = input.typed_format(&value).filter(|_| style == 0);
        let code = match (input.format.as_deref().or(typed), date_format(&value)) {
            (Some(code), _) => Some(code),
            (None, Some(code))
                if !date_styles(&self.package, &self.structure.part)?.contains(&style) =>
            {
                Some(code)
            }
            _ => None,
        };
        if input.bold {
            return Err(Error::invalid("an edit keeps a cell's font, so `bold` cannot be set."));
        }
        if let Some(code) = code {
            style = with_format(&mut self.package, &self.structure.part, style, code)?;
        }
        self.grid(sheet)?.slot(at).style = style;
        if json.as_object().is_some_and(|it| it.keys().all(|key| key == "format")) {
            return Ok(());
        }
        let stored =
            input.formula.as_ref().map(|it| Grammar::new(&self.structure).stored(it, place));
        self.lost_formulas |= self.grid(sheet)?.slot(at).formula.is_some();
        self.grid(sheet)?.reset(at, stored);
        self.grid(sheet)?.store(at, &value);
        self.reminders.extend(input.reminder(&at.to_string()));
        self.changed.insert(place);
        Ok(())
    }

    /// Whether a cell has text or is formatted for it, or is empty below text that is no header.
    fn holds_text(&mut self, (sheet, at): Place) -> Result<bool> {
        let grid = self.grid(sheet)?;
        let is_text = |up: u32| {
            let slot = grid.rows.get(&at.row.checked_sub(up)?)?.cells.get(&at.column)?;
            slot.has_value().then(|| !slot.is_figure())
        };
        let has_text = is_text(0).unwrap_or([1, 2].map(is_text) == [Some(true); 2]);
        let style = grid.slot(at).style;
        Ok(has_text || text_styles(&self.package, &self.structure.part)?.contains(&style))
    }

    fn insert(&mut self, sheet: usize, at: u32, rows: &[Vec<Json>]) -> Result<()> {
        let count = rows.len() as u32;
        let new = NewRows::before(self.grid(sheet)?, at, count);
        let shift = if new.under_header { Shift::InsertFirst } else { Shift::Insert };
        self.shift(sheet, shift(at, count))?;
        new.fill(self.grid(sheet)?);
        for (row, cells) in (at..).zip(rows) {
            for (column, json) in (1..).zip(cells).filter(|it| !it.1.is_null()) {
                self.set((sheet, At { row, column }), json)?;
            }
        }
        Ok(())
    }

    fn shift(&mut self, sheet: usize, shift: Shift) -> Result<()> {
        self.flush();
        let mover = Mover { shift, structure: &self.structure, sheet };
        mover.check()?;
        mover.apply(&mut self.package)?;
        self.structure = Structure::of(&self.package)?.with_details(&self.package)?;
        let moved = |(index, at): Place| {
            Some((
                index,
                At { row: if index == sheet { shift.row(at.row)? } else { at.row }, ..at },
            ))
        };
        self.changed = self.changed.iter().copied().filter_map(moved).collect();
        self.moved.push(sheet);
        Ok(())
    }

    /// Stores the new values, clears those that cannot be had, and says what happened.
    fn recompute(&mut self) -> Result<Vec<String>> {
        self.flush();
        let book = Book::xlsx(&self.package.save()?)?;
        self.structure = Structure::of(&self.package)?.with_details(&self.package)?;
        let changed: Vec<_> = self.changed.iter().copied().collect();
        let (mut updated, mut failing, mut cleared) = (Vec::new(), Vec::new(), Vec::new());
        for (place, outcome) in calculate(&book, &self.structure, &changed, &self.moved)? {
            let (label, old) =
                (book.label(place), book.cell(place).map_or(&Value::Empty, |it| &it.value));
            let mut clear = |why: &str| {
                cleared.push(format!("{label} ({why})"));
                Value::Empty
            };
            let new = match outcome {
                Outcome::Wrong(why) if self.changed.contains(&place) => {
                    return Err(Error::invalid(format!(
                        "nothing was changed. The formula for {label} is wrong: {why}"
                    )));
                }
                Outcome::Wrong(why) | Outcome::Unknown(why) => clear(&why),
                Outcome::Deferred(why) => clear(why),
                Outcome::Value(Value::Number(days)) if matches!(old, Value::Date(..)) => {
                    Value::Date(days, self.epoch)
                }
                Outcome::Value(value) => value,
            };
            if !new.same(old) {
                match new {
                    Value::Empty => {}
                    Value::Error(_) => failing.push(format!("{label} = {new}")),
                    _ => updated.push(format!("{label} = {new}")),
                }
                self.grid(place.0)?.store(place.1, &new);
            }
        }
        self.flush();
        if !cleared.is_empty() {
            self.ask_excel_to_recompute()?;
        }
        let lists = [
            ("", std::mem::take(&mut self.reminders)),
            ("Recomputed: ", updated),
            ("These formulas now give errors: ", failing),
            ("Not computed, so they have no value until Excel opens the file: ", cleared),
        ];
        let lists = lists.into_iter().filter(|it| !it.1.is_empty());
        let mut notes: Vec<_> =
            lists.map(|(what, list)| format!("{what}{}", first_few(list, 12))).collect();
        if !self.package.related(&self.structure.part, "pivotCacheDefinition")?.is_empty() {
            notes.push(
                "Pivot tables show their old figures until they are refreshed in Excel.".to_owned(),
            );
        }
        Ok(notes)
    }

    fn ask_excel_to_recompute(&mut self) -> Result<()> {
        self.package.patch(&self.structure.part, |root| {
            let old = root.child("calcPr");
            let kept =
                old.map(|it| xml::attributes_except(it, &["fullCalcOnLoad"])).unwrap_or_default();
            let before = ["sheets", "functionGroups", "externalReferences", "definedNames"];
            let end = root
                .children()
                .rfind(|it| before.contains(&it.name()))
                .map_or(0, |it| it.range().end);
            let new = format!("<{}calcPr{kept} fullCalcOnLoad=\"1\"/>", xml::prefix(root));
            Ok(vec![(old.map_or(end..end, |it| it.range()), new)])
        })
    }
}
