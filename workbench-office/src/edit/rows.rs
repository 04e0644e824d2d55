//! Moves everything that names a sheet's rows when rows are inserted or deleted.

use crate::package::Package;
use crate::sheet::address::{Area, At, LAST_ROW};
use crate::sheet::formula::{Reference, reads, sheet_name, with_references};
use crate::sheet::grid::Grid;
use crate::sheet::same_name;
use crate::sheet::structure::Structure;
use crate::xml::{self, Find, Node, Patches, escape};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(super) enum Shift {
    /// The first new row, and how many there are.
    Insert(u32, u32),
    /// The same, right under a header.
    InsertFirst(u32, u32),
    /// The first row that goes, and how many do.
    Delete(u32, u32),
}

impl Shift {
    /// Where a row ends up.
    pub fn row(self, row: u32) -> Option<u32> {
        self.span(row, row, false).map(|it| it.0)
    }

    /// Where a run of rows ends up. If it `grows`, it takes in rows that are added right below it,
    /// or between it and its header.
    fn span(self, top: u32, bottom: u32, grows: bool) -> Option<(u32, u32)> {
        match self {
            Self::Insert(at, count) | Self::InsertFirst(at, count) => {
                let moved =
                    |row: u32, at: u32| if row >= at { (row + count).min(LAST_ROW) } else { row };
                let grows_up = grows && matches!(self, Self::InsertFirst(..));
                Some((moved(top, at + u32::from(grows_up)), moved(bottom, at - u32::from(grows))))
            }
            Self::Delete(at, count) => {
                let top = if top >= at { top.saturating_sub(count).max(at) } else { top };
                let bottom =
                    if bottom >= at { bottom.saturating_sub(count).max(at - 1) } else { bottom };
                (top <= bottom).then_some((top, bottom))
            }
        }
    }

    fn reference(self, mut reference: Reference, grows: bool) -> Option<Reference> {
        let Area { first, last } = reference.area();
        // A range along one row, such as a row's own sum, is no list to add to.
        let is_list =
            reference.last.is_some() && (first.row < last.row || first.column == last.column);
        let Some(line) = reference.first.row.as_mut() else { return Some(reference) };
        let (top, bottom) = self.span(first.row, last.row, grows && is_list)?;
        line.number = top;
        reference
            .last
            .iter_mut()
            .filter_map(|it| it.row.as_mut())
            .for_each(|line| line.number = bottom);
        Some(reference)
    }
}

pub(super) struct Mover<'a> {
    pub shift: Shift,
    pub structure: &'a Structure,
    pub sheet: usize,
}

impl Mover<'_> {
    /// `is_own` says whether references without a sheet mean the one that changes.
    fn formula(&self, formula: &str, is_own: bool, grows: bool) -> String {
        let name = &self.structure.sheets[self.sheet].name;
        with_references(formula, |sheet, reference| match sheet {
            "" if is_own => self.shift.reference(reference, grows),
            _ if same_name(&sheet_name(sheet), name) => self.shift.reference(reference, grows),
            _ => Some(reference),
        })
    }

    /// A list of ranges, without those that are gone.
    fn ranges(&self, list: &str, grows: bool) -> String {
        let moved = list.split_whitespace().map(|it| self.formula(it, true, grows));
        moved.filter(|it| !it.contains('#')).collect::<Vec<_>>().join(" ")
    }

    /// Refuses what Excel would refuse, or could not open.
    pub fn check(&self) -> Result<()> {
        for table in self.structure.tables.iter().filter(|it| it.sheet == self.sheet) {
            let (top, bottom) = (table.area.first.row, table.area.last.row);
            let ends = [(top, table.header_rows), (bottom, table.total_rows)];
            let keeps_data = self
                .shift
                .span(top + table.header_rows, bottom.saturating_sub(table.total_rows), false)
                .is_some();
            if !keeps_data
                || ends.iter().any(|(row, count)| *count > 0 && self.shift.row(*row).is_none())
            {
                return Err(Error::invalid(format!(
                    "the table {} must keep its header, its totals and a row of data.",
                    table.name
                )));
            }
        }
        let height = |(top, bottom): (u32, u32)| bottom - top;
        let is_cut = |it: &&Area| {
            self.shift
                .span(it.first.row, it.last.row, false)
                .is_some_and(|new| height(new) != height((it.first.row, it.last.row)))
        };
        match self.structure.sheets[self.sheet].arrays.iter().find(is_cut) {
            Some(area) => {
                Err(Error::invalid(format!("that would cut through the array formula in {area}.")))
            }
            None => Ok(()),
        }
    }

    pub fn apply(&self, package: &mut Package) -> Result<()> {
        for (index, sheet) in self.structure.sheets.iter().enumerate() {
            let is_own = index == self.sheet;
            self.cells(package, &sheet.part, is_own)?;
            self.part(package, &sheet.part, is_own)?;
            for relation in package.relations(&sheet.part)? {
                let part = &relation.target;
                match relation.kind.as_str() {
                    _ if !package.has(part) => {}
                    "table" => self.part(package, part, is_own)?,
                    "comments" | "threadedComment" | "pivotTable" if is_own => {
                        self.part(package, part, true)?
                    }
                    "vmlDrawing" if is_own => self.part(package, part, true)?,
                    "drawing" => {
                        self.part(package, part, is_own)?;
                        for chart in package.related(part, "chart")? {
                            self.part(package, &chart, false)?;
                        }
                    }
                    _ => {}
                }
            }
        }
        for cache in package.related(&self.structure.part, "pivotCacheDefinition")? {
            self.part(package, &cache, false)?;
        }
        self.part(package, &self.structure.part, false)
    }

    fn cells(&self, package: &mut Package, part: &str, is_own: bool) -> Result<()> {
        let text = package.text(part)?;
        if !(is_own || text.contains('!') && text.contains("sheetData")) {
            return Ok(());
        }
        let (mut grid, mut is_changed) = (Grid::parse(&text)?, is_own);
        for (number, row) in &mut grid.rows {
            // A total takes the new rows in. A running sum above them must not.
            let is_above_list = matches!(self.shift, Shift::InsertFirst(..));
            let grows = !is_own || is_above_list || self.shift.row(*number) != Some(*number);
            for slot in row.cells.values_mut() {
                let new = slot.formula.as_ref().map(|it| {
                    let keeps_size = is_own && is_above_list && is_window(it, *number);
                    self.formula(it, is_own, grows && !keeps_size)
                });
                is_changed |= new != slot.formula;
                slot.formula = new;
                if let Some(area) = slot.array.as_mut().filter(|_| is_own) {
                    let moved = |at: At| At { row: self.shift.row(at.row).unwrap_or(at.row), ..at };
                    *area = Area { first: moved(area.first), last: moved(area.last) };
                }
            }
        }
        if is_own {
            let count = grid.rows.len();
            grid.rows = grid
                .rows
                .into_iter()
                .filter_map(|(number, row)| Some((self.shift.row(number)?, row)))
                .collect();
            if !matches!(self.shift, Shift::Delete(..)) && grid.rows.len() < count {
                return Err(Error::TooLarge(format!("{LAST_ROW} rows")));
            }
        }
        if is_changed {
            package.set(part, grid.xml());
        }
        Ok(())
    }

    /// Moves the references in a part, apart from those in cells.
    fn part(&self, package: &mut Package, part: &str, is_own: bool) -> Result<()> {
        package.patch(part, |root| {
            let outside = root
                .children()
                .filter(|it| it.name() != "sheetData")
                .flat_map(|it| it.descendants());
            let mut patches = Vec::new();
            for node in [root].into_iter().chain(outside).filter(Node::is_element) {
                self.element(node, is_own, &mut patches);
            }
            Ok(patches)
        })
    }

    fn element(&self, node: Node, is_own: bool, patches: &mut Patches) {
        let text = node.first_child().filter(Node::is_text);
        let old = text.and_then(|it| it.text()).unwrap_or_default();
        // Drawings count rows from 0.
        let anchor = |old: &str| {
            let row = old.trim().parse::<u32>().ok()? + 1;
            let (Shift::Insert(at, _) | Shift::InsertFirst(at, _) | Shift::Delete(at, _)) =
                self.shift;
            Some((self.shift.row(row).unwrap_or(at) - 1).to_string())
        };
        let new = match node.name() {
            "f"
            | "formula"
            | "formula1"
            | "formula2"
            | "definedName"
            | "calculatedColumnFormula" => Some(self.formula(old, is_own, true)),
            "row" | "Row" if is_own => anchor(old),
            _ => None,
        };
        patches.extend(
            text.zip(new.filter(|it| it != old)).map(|(text, new)| (text.range(), escape(&new))),
        );

        let source = node.attr("sheet").filter(|_| node.name() == "worksheetSource");
        let is_own =
            source.map_or(is_own, |it| same_name(it, &self.structure.sheets[self.sheet].name));
        let attribute = node.attribute_node("ref").or(node.attribute_node("sqref"));
        let inner = node.child("sqref").and_then(|it| it.first_child());
        let list = attribute
            .map(|it| (it.range_value(), it.value()))
            .or(inner.and_then(|it| Some((it.range(), it.text()?))));
        let Some((range, old)) =
            list.filter(|_| is_own && !matches!(node.name(), "dimension" | "selection"))
        else {
            return;
        };
        let has_totals = node.number("totalsRowCount").is_some_and(|it| it > 0);
        let grows = !has_totals && !matches!(node.name(), "mergeCell" | "hyperlink" | "location");
        match self.ranges(old, grows) {
            new if !new.is_empty() => patches.push((range, new)),
            _ if source.is_some() || node.name() == "location" => {}
            _ => {
                // Excel does not open a sheet with an empty list of merged cells, links or rules.
                let is_gone = |it: Node| {
                    it.attr("ref")
                        .or(it.attr("sqref"))
                        .is_some_and(|it| self.ranges(it, false).is_empty())
                };
                let lists = [
                    "mergeCells",
                    "hyperlinks",
                    "dataValidations",
                    "ignoredErrors",
                    "protectedRanges",
                ];
                let emptied = node.parent().filter(|it| {
                    lists.contains(&it.name())
                        && it.children().filter(Node::is_element).all(is_gone)
                });
                patches.push((emptied.unwrap_or(node).range(), String::new()));
            }
        }
    }
}

/// Whether the formula in `row` reads the few rows around it, as a moving average does.
fn is_window(formula: &str, row: u32) -> bool {
    reads(formula, |it| {
        let Area { first, last } = it.area();
        first.row < last.row
            && it.first.row.is_some_and(|it| !it.fixed)
            && (first.row..=last.row).contains(&row)
    })
}

/// Removes the cached order of calculation, which Excel rebuilds, and takes for damage if it is stale.
pub(super) fn drop_calculation_order(package: &mut Package, workbook: &str) -> Result<()> {
    let Some(part) = package.related(workbook, "calcChain")?.pop() else { return Ok(()) };
    package.remove(&part);
    for list in ["[Content_Types].xml".to_owned(), crate::package::relations_part(workbook)] {
        package.patch(&list, |root| {
            let entries = root.children().filter(|it| xml::source(*it).contains("calcChain"));
            Ok(entries.map(|it| (it.range(), String::new())).collect())
        })?;
    }
    Ok(())
}
