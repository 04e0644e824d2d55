//! A new workbook, with the value of every formula stored.

mod charts;
mod layout;
mod styles;

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value as Json;

use self::layout::Layout;
use self::styles::Styles;
use super::parts::{NAMESPACES, Parts};
use super::{Output, first_few, from_json};
use crate::sheet::address::{Area, At, LAST_COLUMN, LAST_ROW, sheet_prefix};
use crate::sheet::calculate::{Outcome, calculate};
use crate::sheet::grammar::Grammar;
use crate::sheet::grid::Grid;
use crate::sheet::input::Input;
use crate::sheet::structure::{SheetPart, Structure};
use crate::sheet::value::Value;
use crate::sheet::{Book, Cell, Sheet};
use crate::xml::escape;
use crate::{Error, Result};

const EXAMPLE: &str = include_str!("example.md");
const MAIN: &str = "xl/workbook.xml";
const XMLNS: &str = r#"xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main""#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Spec {
    name: Option<String>,
    rows: Vec<Vec<Json>>,
    /// It is styled and frozen. 0 for none; it is found if it is left out.
    header_row: Option<u32>,
    #[serde(default)]
    total_rows: Vec<u32>,
    #[serde(default)]
    formats: BTreeMap<String, String>,
    #[serde(default)]
    widths: BTreeMap<String, f32>,
    #[serde(default)]
    charts: Vec<charts::Spec>,
}

/// A sheet on its way into the file.
struct Draft {
    spec: Spec,
    grid: Grid,
    /// The cells that have a look of their own.
    looks: HashMap<At, Input>,
}

pub(super) fn write(sheets: &[Json], footer: &str) -> Result<Output> {
    if sheets.is_empty() {
        return Err(Error::invalid(format!("an xlsx is made from `sheets`.\n{EXAMPLE}")));
    }
    let specs =
        (1..).zip(sheets).map(|(number, it)| from_json(it, &format!("sheet {number}"), EXAMPLE));
    let specs: Vec<Spec> = specs.collect::<Result<_>>()?;
    let (mut structure, mut notes) = (structure(&specs)?, Vec::new());
    let (mut book, mut drafts) = (Book::default(), Vec::new());
    for (index, spec) in specs.into_iter().enumerate() {
        let (sheet, draft) = draft(spec, index, &mut structure, &mut notes)?;
        book.sheets.push(sheet);
        drafts.push(draft);
    }
    let mut notes = Vec::from_iter((!notes.is_empty()).then(|| first_few(notes, 3)));
    let is_complete = compute(&mut book, &structure, &drafts, &mut notes)?;

    let (mut parts, mut styles) = (Parts::default(), Styles::default());
    let (mut list, mut titles) = (String::new(), String::new());
    for (index, mut draft) in drafts.into_iter().enumerate() {
        let (sheet, number) = (&book.sheets[index], index + 1);
        let part = format!("xl/worksheets/sheet{number}.xml");
        let layout = Layout::apply(sheet, &mut draft, &mut styles)?;
        let drawing = charts::add(
            &draft.spec.charts,
            (&book, &structure),
            index,
            &layout,
            (&mut parts, &part),
        )?;
        draft.grid.head = format!("<worksheet {XMLNS} {NAMESPACES}>{}", layout.head());
        draft.grid.tail = format!("{}{drawing}</worksheet>", layout.tail(footer));
        parts.xml(&part, "spreadsheetml.worksheet", &draft.grid.xml());
        let (id, name) = (parts.link(MAIN, "worksheet", &part), escape(&sheet.name));
        list += &format!(r#"<sheet name="{name}" sheetId="{number}" r:id="{id}"/>"#);
        if let row @ 1.. = layout.header {
            let rows = format!("{}${row}:${row}", sheet_prefix(&name));
            titles += &format!(
                r#"<definedName name="_xlnm.Print_Titles" localSheetId="{index}">{rows}</definedName>"#
            );
        }
    }
    if !titles.is_empty() {
        titles = format!("<definedNames>{titles}</definedNames>");
    }
    let recompute = if is_complete { "" } else { r#"<calcPr fullCalcOnLoad="1"/>"# };
    let workbook = format!(
        "<workbook {XMLNS} {NAMESPACES}><bookViews><workbookView/></bookViews><sheets>{list}</sheets>{titles}{recompute}</workbook>"
    );
    parts.xml(MAIN, "spreadsheetml.sheet.main", &workbook);
    parts.xml("xl/styles.xml", "spreadsheetml.styles", &styles.xml());
    parts.link(MAIN, "styles", "xl/styles.xml");
    Ok(Output { bytes: parts.finish(MAIN)?, notes })
}

fn structure(specs: &[Spec]) -> Result<Structure> {
    let mut structure = Structure::default();
    for (number, spec) in (1..).zip(specs) {
        let name = spec.name.clone().unwrap_or_else(|| format!("Sheet{number}"));
        let is_valid = (1..=31).contains(&name.encode_utf16().count())
            && !name.contains(|c: char| "\\/?*[]:".contains(c) || c.is_control())
            && name.trim_matches('\'') == name;
        if !is_valid || structure.sheet(&name).is_ok() {
            return Err(Error::invalid(format!(
                "the sheet name {name:?} must be unique, have 1 to 31 characters, and none of \\ / ? * [ ] :"
            )));
        }
        if spec.rows.len() > LAST_ROW as usize
            || spec.rows.iter().any(|it| it.len() > LAST_COLUMN as usize)
        {
            return Err(Error::TooLarge(format!("{LAST_ROW} rows and {LAST_COLUMN} columns")));
        }
        structure.sheets.push(SheetPart { name, ..SheetPart::default() });
    }
    Ok(structure)
}

fn draft(
    spec: Spec,
    index: usize,
    structure: &mut Structure,
    notes: &mut Vec<String>,
) -> Result<(Sheet, Draft)> {
    let mut sheet = Sheet { name: structure.sheets[index].name.clone(), ..Sheet::default() };
    let (mut grammar, mut arrays) = (Grammar::new(structure), Vec::new());
    let (mut grid, mut looks) = (Grid::default(), HashMap::new());
    let as_text = spec.formats.iter().filter(|(_, code)| *code == "@");
    let as_text = as_text.map(|(key, _)| layout::area(key)).collect::<Result<Vec<_>>>()?;
    let holds_text = |at: At| {
        at.row == spec.header_row.unwrap_or(1) || as_text.iter().any(|area| area.contains(at))
    };
    for (row, cells) in (1..).zip(&spec.rows) {
        for (column, json) in (1..).zip(cells) {
            let at = At { row, column };
            let label = format!("{}!{at}", sheet.name);
            let located = |error| Error::invalid(format!("{label}: {error}"));
            let input = Input::of(json).map_err(located)?;
            let value = match input.amount().filter(|_| !holds_text(at)) {
                Some(number) => Value::Number(number),
                None => input.value(Default::default()).map_err(located)?,
            };
            let has_look =
                input.bold || input.format.is_some() || input.typed_format(&value).is_some();
            let stored = input.formula.as_ref().map(|typed| grammar.stored(typed, (index, at)));
            notes.extend(input.reminder(&label));
            arrays.extend(
                stored.iter().filter(|it| it.is_array).map(|_| Area { first: at, last: at }),
            );
            if value != Value::Empty || stored.is_some() {
                sheet.cells.push(Cell {
                    at,
                    value,
                    formula: stored.as_ref().map(|it| it.text.as_str().into()),
                });
                grid.reset(at, stored);
            }
            if has_look {
                looks.insert(at, input);
            }
        }
    }
    structure.sheets[index].arrays = arrays;
    Ok((sheet, Draft { spec, grid, looks }))
}

/// Stores the formulas' values, and says whether all have one.
fn compute(
    book: &mut Book,
    structure: &Structure,
    drafts: &[Draft],
    notes: &mut Vec<String>,
) -> Result<bool> {
    let (mut faults, mut deferred, mut results) = (Vec::new(), Vec::new(), Vec::new());
    for (place, outcome) in calculate(book, structure, &[], &[])? {
        let label = book.label(place);
        let formula = book.cell(place).and_then(|it| it.formula.clone()).unwrap_or_default();
        match outcome {
            Outcome::Value(Value::Error(name)) => {
                faults.push(format!("{label} (={formula}) gives {name}"))
            }
            Outcome::Wrong(why) | Outcome::Unknown(why) => {
                faults.push(format!("{label} (={formula}): {why}"))
            }
            Outcome::Deferred(why) => deferred.push(format!("{label} ({why})")),
            Outcome::Value(value) => {
                let is_total = drafts[place.0].spec.total_rows.contains(&place.1.row);
                results.push((is_total, format!("{label} = {value}")));
                book.store(place, value);
            }
        }
    }
    if !faults.is_empty() {
        return Err(Error::invalid(format!(
            "nothing was written. Fix these formulas: {}",
            first_few(faults, 10)
        )));
    }
    results.sort_by_key(|(is_total, _)| !is_total);
    let (results, is_complete) =
        (Vec::from_iter(results.into_iter().map(|it| it.1)), deferred.is_empty());
    notes.extend((!results.is_empty()).then(|| format!("Computed: {}", first_few(results, 12))));
    notes.extend(
        (!is_complete).then(|| format!("Left for Excel to compute: {}", first_few(deferred, 10))),
    );
    Ok(is_complete)
}
