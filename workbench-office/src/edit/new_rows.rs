//! Makes inserted rows part of the list that they stand in.

use crate::sheet::address::At;
use crate::sheet::formula::{Reference, copied, with_references};
use crate::sheet::grid::{Grid, Slot};

/// Where rows are inserted, and what the sheet was like there before.
pub(super) struct NewRows {
    at: u32,
    count: u32,
    /// They come first in their list, so the row below them is their model.
    pub under_header: bool,
    /// The columns in which each row builds on the one above, as a running balance does, and the
    /// first row from `at` on that does so.
    chains: Vec<At>,
}

impl NewRows {
    pub fn before(grid: &Grid, at: u32, count: u32) -> Self {
        let count_in = |row, test: fn(&Slot) -> bool| {
            grid.rows.get(&row).map_or(0, |row| row.cells.values().filter(|it| test(it)).count())
        };
        let has_figures = |row| count_in(row, Slot::is_figure) > 0;
        let heads_figures = count_in(at - 1, Slot::has_value) > 1
            && [at - 1, at, at + 1].map(has_figures) == [false, true, true];
        let under_header = heads_figures
            || at == 2 && count_in(1, |it| it.formula.is_some()) == 0
            || at > 1 && grid.head.contains(&format!("ySplit=\"{}\"", at - 1));
        let is_chain = |cell: &At| {
            let repeats = |row| {
                let other = At { row, ..*cell };
                let own = formula_at(grid, *cell).map(|it| copied(it, *cell, other));
                own.as_deref() == formula_at(grid, other)
            };
            formula_at(grid, *cell).is_some_and(|it| reads(it, |it| is_cell_in(it, cell.row - 1)))
                && (repeats(cell.row - 1) || repeats(cell.row + 1))
        };
        let columns = grid.rows.get(&at).into_iter().flat_map(|row| row.cells.keys());
        let chains = columns.filter_map(|&column| {
            (at..=at + u32::from(under_header)).map(|row| At { row, column }).find(is_chain)
        });
        Self { at, count, under_header, chains: chains.collect() }
    }

    /// Gives the new rows the formats of their model, and those of its formulas that work along it.
    pub fn fill(&self, grid: &mut Grid) {
        let Self { at, count, .. } = *self;
        let model = if self.under_header || at == 1 { at + count } else { at - 1 };
        let source = grid.rows.get(&model).cloned().unwrap_or_default();
        let ends_in_model = |it: Reference| {
            it.area().last.row == model
                && it.last.unwrap_or(it.first).row.is_some_and(|it| !it.fixed)
        };
        for row in at..at + count {
            if !source.attributes.contains("hidden") {
                grid.rows.entry(row).or_default().attributes.clone_from(&source.attributes);
            }
            for (&column, slot) in &source.cells {
                let (from, to) = (At { row: model, column }, At { row, column });
                let works_along = |formula: &&String| {
                    slot.array.is_none()
                        && (formula.contains("[#This Row]") || reads(formula, ends_in_model))
                };
                let new = grid.slot(to);
                new.style = slot.style;
                new.formula =
                    slot.formula.as_ref().filter(works_along).map(|it| copied(it, from, to));
            }
        }
        self.chains.iter().for_each(|link| self.rejoin(grid, *link));
    }

    /// Leads a chain through the new rows, which it would otherwise pass over.
    fn rejoin(&self, grid: &mut Grid, link: At) {
        let moved = At { row: link.row + self.count, ..link };
        let Some(formula) = formula_at(grid, moved) else { return };
        let formula = with_references(formula, |sheet, mut it| {
            if sheet.is_empty() && is_cell_in(it, self.at - 1) {
                it.first.row.iter_mut().for_each(|line| line.number += self.count);
            }
            Some(it)
        });
        for cell in (link.row..=moved.row).map(|row| At { row, ..link }) {
            grid.slot(cell).formula = Some(copied(&formula, moved, cell));
        }
    }
}

fn formula_at(grid: &Grid, at: At) -> Option<&str> {
    let slot = grid.rows.get(&at.row)?.cells.get(&at.column)?;
    slot.formula.as_deref().filter(|_| slot.array.is_none())
}

/// Whether a formula has a reference into its own sheet that passes `test`.
fn reads(formula: &str, test: impl Fn(Reference) -> bool) -> bool {
    let mut found = false;
    with_references(formula, |sheet, it| {
        found |= sheet.is_empty() && test(it);
        Some(it)
    });
    found
}

fn is_cell_in(reference: Reference, row: u32) -> bool {
    reference.last.is_none() && reference.first.row.is_some_and(|it| !it.fixed && it.number == row)
}
