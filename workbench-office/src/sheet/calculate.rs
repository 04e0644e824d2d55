//! Works out the formulas that a change reaches, and says which of them it cannot.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ironcalc_base::Model;
use ironcalc_base::cell::CellValue;
use ironcalc_base::expressions::token::{Error as Failure, get_error_by_english_name};
use ironcalc_base::types::{Cell, FormulaValue};

use super::address::Area;
use super::bounds::bounded;
use super::dependents::Dependents;
use super::formula::{Token, sheet_name, tokens};
use super::grammar::{Grammar, UNBOUNDED};
use super::structure::Structure;
use super::value::Value;
use super::{Book, Place, names, text_formats};
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Outcome {
    /// It may be an error such as `#DIV/0!`.
    Value(Value),
    /// Excel may be able to compute it. With the reason why we cannot.
    Unknown(String),
    /// It is sound, but only Excel can give it a value. With the reason.
    Deferred(&'static str),
    /// No spreadsheet would accept it.
    Wrong(String),
}

/// What becomes of each formula that has no value, is in `changed`, reads one of those, or is on
/// a sheet that `moved` its rows.
pub(crate) fn calculate(
    book: &Book,
    structure: &Structure,
    changed: &[Place],
    moved: &[usize],
) -> Result<BTreeMap<Place, Outcome>> {
    let (mut formulas, mut dependents) = (HashMap::new(), Dependents::default());
    let mut seeds = changed.to_vec();
    for (place, cell) in book.formulas() {
        let formula =
            names::expanded(cell.formula.as_deref().unwrap_or_default(), place, structure);
        let mut is_stale =
            cell.value == Value::Empty || !moved.is_empty() && formula.contains("#REF!");
        for (text, token) in tokens(&formula) {
            match token {
                Token::Reference(sheet, _) if sheet.contains(':') => {
                    dependents.add_unbounded(place)
                }
                Token::Reference(sheet, reference) => {
                    let index = if sheet.is_empty() {
                        Ok(place.0)
                    } else {
                        structure.sheet(&sheet_name(sheet))
                    };
                    if let Ok(index) = index {
                        is_stale |= moved.contains(&index);
                        dependents.add(place, index, reference.area());
                    }
                }
                Token::Function if text.eq_ignore_ascii_case("ROW") => {
                    is_stale |= moved.contains(&place.0)
                }
                Token::Function
                    if !UNBOUNDED.iter().any(|it| text.to_uppercase().ends_with(it)) => {}
                Token::Other => {}
                _ => {
                    is_stale |= !moved.is_empty();
                    dependents.add_unbounded(place);
                }
            }
        }
        // A what-if table has no text.
        if formula.is_empty() {
            dependents.add_unbounded(place);
        }
        seeds.extend(is_stale.then_some(place));
        formulas.insert(place, formula);
    }
    let mut filled = BTreeSet::new();
    for (index, sheet) in structure.sheets.iter().enumerate() {
        for area in &sheet.arrays {
            let cells = area.cells().skip(1).take(1 << 20).map(|at| (index, at));
            for place in cells.filter(|place| book.cell(*place).is_some()) {
                dependents.add(place, index, Area { last: area.first, ..*area });
                filled.insert(place);
            }
        }
    }
    let mut stale = dependents.reached(seeds);
    stale.retain(|place| formulas.contains_key(place) || filled.contains(place));

    let (mut grammar, mut outcomes, mut live) =
        (Grammar::new(structure), BTreeMap::new(), Vec::new());
    let last_cells = book.sheets.iter().filter_map(|sheet| sheet.cells.last());
    let rows = last_cells.map(|cell| cell.at.row).max().unwrap_or(1);
    for (place, formula) in stale.iter().filter_map(|place| formulas.get_key_value(place)) {
        match (grammar.obstacle(formula, *place, book.epoch), bounded(formula, rows)) {
            (Some(outcome), _) => drop(outcomes.insert(*place, outcome)),
            (None, Err(why)) => drop(outcomes.insert(*place, Outcome::Unknown(why))),
            (None, Ok(formula)) => match text_formats::for_calculator(&formula) {
                Some(formula) => live.push((*place, formula)),
                None => {
                    drop(outcomes.insert(*place, Outcome::Deferred("only Excel knows its format")))
                }
            },
        }
    }
    if !live.is_empty() {
        let model = evaluated(book, &live, &stale).map_err(Error::invalid)?;
        outcomes.extend(live.iter().map(|(place, _)| (*place, outcome(&model, *place))));
    }
    // `IFERROR` would turn our failure into a value that looks right.
    let failed = outcomes.iter().filter(|it| !matches!(it.1, Outcome::Value(_)));
    for place in dependents.reached(failed.map(|it| *it.0).collect()).intersection(&stale) {
        if matches!(outcomes.get(place), None | Some(Outcome::Value(_))) {
            outcomes.insert(*place, Outcome::Deferred("it needs a cell that was not computed"));
        }
    }
    Ok(outcomes)
}

/// A calculator with the `live` formulas, and the stored value of every cell that is not `stale`.
fn evaluated(
    book: &Book,
    live: &[(Place, String)],
    stale: &BTreeSet<Place>,
) -> Result<Model<'static>, String> {
    let mut model = Model::new_empty("book", "en", "UTC", "en")?;
    if let Ok(zone) = iana_time_zone::get_timezone() {
        // `TODAY` stays in UTC where the calculator does not know the zone.
        let _ = model.set_timezone(&zone);
    }
    for (index, sheet) in book.sheets.iter().enumerate() {
        match index {
            0 => model.rename_sheet_by_index(0, &sheet.name)?,
            _ => model.add_sheet(&sheet.name)?,
        }
    }
    for (index, sheet) in book.sheets.iter().enumerate() {
        for cell in sheet.cells.iter().filter(|cell| !stale.contains(&(index, cell.at))) {
            let (sheet, row, column) = (index as u32, cell.at.row as i32, cell.at.column as i32);
            let cells = model.workbook.worksheet_mut(sheet)?;
            match &cell.value {
                Value::Text(text) => model.update_cell_with_text(sheet, row, column, text)?,
                Value::Bool(value) => cells.set_cell_with_boolean(row, column, *value, 0)?,
                Value::Error(name) => {
                    let error = get_error_by_english_name(name).unwrap_or(Failure::NIMPL);
                    cells.set_cell_with_error(row, column, error, 0)?;
                }
                other => {
                    cells.set_cell_with_number(row, column, other.number().unwrap_or(0.0), 0)?
                }
            }
        }
    }
    for ((sheet, at), formula) in live {
        let formula = format!("={formula}");
        model.update_cell_with_formula(*sheet as u32, at.row as i32, at.column as i32, formula)?;
    }
    model.evaluate();
    Ok(model)
}

fn outcome(model: &Model, (sheet, at): Place) -> Outcome {
    let (row, column) = (at.row as i32, at.column as i32);
    let cell = model.workbook.worksheets[sheet].cell(row, column);
    let several =
        || Outcome::Unknown("it gives several values; write a formula per cell".to_owned());
    match cell.as_deref() {
        Some(Cell::ArrayFormula { r, .. }) if *r != (1, 1) => return several(),
        Some(
            Cell::CellFormula { v: FormulaValue::Error { ei, d }, .. }
            | Cell::ArrayFormula { v: FormulaValue::Error { ei, d }, .. },
        ) => {
            return match ei {
                Failure::CIRC => Outcome::Wrong("it depends on itself".to_owned()),
                Failure::SPILL => several(),
                Failure::ERROR | Failure::NIMPL | Failure::NAME | Failure::CALC => {
                    Outcome::Unknown(d.m.clone())
                }
                _ => Outcome::Value(Value::Error(ei.to_string())),
            };
        }
        _ => {}
    }
    match model.get_cell_value_by_index(sheet as u32, row, column) {
        Ok(CellValue::Number(number)) if number.is_finite() => {
            Outcome::Value(Value::Number(number))
        }
        Ok(CellValue::String(text)) => Outcome::Value(Value::Text(text)),
        Ok(CellValue::Boolean(value)) => Outcome::Value(Value::Bool(value)),
        _ => Outcome::Unknown("it has no result".to_owned()),
    }
}
