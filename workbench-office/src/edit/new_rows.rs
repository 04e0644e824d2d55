//! Makes inserted rows part of the list that they stand in.

use crate::sheet::address::At;
use crate::sheet::formula::{Reference, copied, reads, with_references};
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
        let heads_figures = count_in(at - 1, Slot::has_value) > 0
            && [at.saturating_sub(2), at - 1, at, at + 1].map(has_figures)
                == [false, false, true, true];
        let under_header = heads_figures
            || at == 2 && count_in(1, |it| it.formula.is_some()) == 0
            || at > 1 && grid.head.contains(&format!("ySplit=\"{}\"", at - 1));
        // An opening balance that was typed stays where the chain begins.
        let formulas = grid.rows.get(&at).into_iter().flat_map(|row| &row.cells);
        let chains =
            formulas.filter(|(_, slot)| slot.formula.is_some()).filter_map(|(&column, _)| {
                let mut cells = (at..=at + u32::from(under_header)).map(|row| At { row, column });
                cells.find(|cell| is_link(grid, *cell))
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
                let is_link = !self.under_header && is_link(grid, from);
                let works_along = |formula: &&String| {
                    slot.array.is_none()
                        && (is_link
                            || formula.contains("[#This Row]")
                            || reads(formula, ends_in_model))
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

/// Whether a cell builds on the row above it, as the cell above or below it does.
fn is_link(grid: &Grid, cell: At) -> bool {
    let Some(formula) = formula_at(grid, cell) else { return false };
    let is_repeated_in = |row| {
        let other = At { row, ..cell };
        formula_at(grid, other) == Some(&copied(formula, cell, other))
    };
    reads(formula, |it| is_cell_in(it, cell.row - 1))
        && (is_repeated_in(cell.row - 1) || is_repeated_in(cell.row + 1))
}

fn formula_at(grid: &Grid, at: At) -> Option<&str> {
    let slot = grid.rows.get(&at.row)?.cells.get(&at.column)?;
    slot.formula.as_deref().filter(|_| slot.array.is_none())
}

fn is_cell_in(reference: Reference, row: u32) -> bool {
    reference.last.is_none() && reference.first.row.is_some_and(|it| !it.fixed && it.number == row)
}
