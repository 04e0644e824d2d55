//! What an xlsx holds besides its cells: where its sheets are, its names, tables and merged cells.

use std::collections::HashSet;

use super::address::{Area, At};
use super::same_name;
use crate::package::{self, Package};
use crate::xml::{self, Find};
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct Structure {
    /// The workbook's own part.
    pub part: String,
    pub sheets: Vec<SheetPart>,
    pub names: Vec<DefinedName>,
    pub tables: Vec<Table>,
}

#[derive(Default)]
pub(crate) struct SheetPart {
    pub name: String,
    pub part: String,
    /// The cells of each array formula, whose first cell holds it.
    pub arrays: Vec<Area>,
    pub merged: Vec<Area>,
    pub hides_rows: bool,
    /// The formulas that have no value and are formatted as dates.
    pub dated: HashSet<At>,
}

pub(crate) struct DefinedName {
    pub name: String,
    /// The only sheet on which it is known.
    pub sheet: Option<usize>,
    pub formula: String,
}

pub(crate) struct Table {
    pub name: String,
    pub sheet: usize,
    pub area: Area,
    pub header_rows: u32,
    pub total_rows: u32,
    pub columns: Vec<String>,
}

impl Structure {
    /// The sheets' names and parts, and the defined names.
    pub fn of(package: &Package) -> Result<Self> {
        let part = package.main_part()?;
        let (text, relations) = (package.text(&part)?, package.relations(&part)?);
        let document = xml::parse(&text)?;
        let sheets = document.root().below("sheet").map(|node| SheetPart {
            name: node.attr("name").unwrap_or_default().to_owned(),
            part: package::target(&relations, node.relation()).unwrap_or_default().to_owned(),
            ..SheetPart::default()
        });
        let names = document.root().below("definedName").map(|node| DefinedName {
            name: node.attr("name").unwrap_or_default().to_owned(),
            sheet: node.number("localSheetId").map(|it| it as usize),
            formula: node.text().unwrap_or_default().to_owned(),
        });
        Ok(Self { sheets: sheets.collect(), names: names.collect(), tables: Vec::new(), part })
    }

    /// With the rest, for which every sheet is unpacked.
    pub fn with_details(mut self, package: &Package) -> Result<Self> {
        let date_styles = date_styles(package, &self.part)?;
        for (index, sheet) in self.sheets.iter_mut().enumerate() {
            for part in package.related(&sheet.part, "table")? {
                self.tables.extend(Table::parse(&package.text(&part)?, index)?);
            }
            let text = package.text(&sheet.part)?;
            let signs = ["\"array\"", "\"dataTable\"", "mergeCell", "hidden=", "<v/>", "<v />"];
            if !signs.iter().chain(&["<v></v>", "</f></c>"]).any(|sign| text.contains(sign)) {
                continue;
            }
            for node in xml::parse(&text)?.descendants() {
                let area = || node.attr("ref").and_then(Area::parse);
                match node.name() {
                    "f" if matches!(node.attr("t"), Some("array" | "dataTable")) => {
                        sheet.arrays.extend(area());
                    }
                    "mergeCell" => sheet.merged.extend(area()),
                    "row" => sheet.hides_rows |= matches!(node.attr("hidden"), Some("1" | "true")),
                    "c" if node.number("s").is_some_and(|it| date_styles.contains(&it))
                        && node.child("f").is_some() =>
                    {
                        sheet.dated.extend(node.attr("r").and_then(At::parse));
                    }
                    _ => {}
                }
            }
        }
        Ok(self)
    }

    pub fn sheet(&self, name: &str) -> Result<usize> {
        self.sheets.iter().position(|it| same_name(&it.name, name)).ok_or_else(|| {
            let names: Vec<_> = self.sheets.iter().map(|it| it.name.as_str()).collect();
            Error::invalid(format!("there is no sheet {name:?} (sheets: {})", names.join(", ")))
        })
    }
}

impl Table {
    fn parse(text: &str, sheet: usize) -> Result<Option<Self>> {
        let document = xml::parse(text)?;
        let root = document.root_element();
        let columns = root.below("tableColumn").map(|it| it.attr("name").unwrap_or_default());
        Ok(root.attr("ref").and_then(Area::parse).map(|area| Self {
            name: root.attr("displayName").unwrap_or_default().to_owned(),
            sheet,
            area,
            header_rows: root.number("headerRowCount").unwrap_or(1),
            total_rows: root.number("totalsRowCount").unwrap_or(0),
            columns: columns.map(str::to_owned).collect(),
        }))
    }
}

/// The cell styles that show a number as a date.
pub(crate) fn date_styles(package: &Package, workbook: &str) -> Result<HashSet<u32>> {
    let is_date =
        |code: &str| code.split(['"', '[', ']']).step_by(2).any(|it| it.contains(['y', 'd']));
    styles_with(package, workbook, (14..=22).chain(27..=36).chain(50..=58).collect(), is_date)
}

/// The cell styles that are meant for text.
pub(crate) fn text_styles(package: &Package, workbook: &str) -> Result<HashSet<u32>> {
    styles_with(package, workbook, [49].into(), |code| code == "@")
}

/// The cell styles that have one of these built-in formats, or a code that passes `test`.
fn styles_with(
    package: &Package,
    workbook: &str,
    mut formats: HashSet<u32>,
    test: fn(&str) -> bool,
) -> Result<HashSet<u32>> {
    let Some(part) = package.related(workbook, "styles")?.pop() else { return Ok(HashSet::new()) };
    let text = package.text(&part)?;
    let document = xml::parse(&text)?;
    for format in document.root().below("numFmt") {
        let code = format.attr("formatCode").unwrap_or_default().to_lowercase();
        if test(&code) {
            formats.extend(format.number("numFmtId"));
        }
    }
    let styles = (0..).zip(document.root().below("cellXfs").flat_map(|it| it.each("xf")));
    let found =
        styles.filter(|(_, it)| it.number("numFmtId").is_some_and(|it| formats.contains(&it)));
    Ok(found.map(|(index, _)| index).collect())
}
