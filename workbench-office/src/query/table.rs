//! Finds the table in a sheet: its header, and which rows are data.

use super::column::{Column, Decimal, Reading, cleaned, is_label};
use super::totals::data_rows;
use super::{Query, number};
use crate::sheet::address::{Area, At, letters};
use crate::sheet::value::Value;
use crate::sheet::{Cell, Sheet, same_name};
use crate::{Error, Result};

/// How many rows may stand above the header.
const TOP: usize = 30;

pub(super) struct Table {
    pub name: String,
    pub alias: Option<String>,
    pub columns: Vec<Column>,
    pub rows: usize,
    pub notes: Vec<String>,
}

pub(super) type Row<'a> = &'a [Cell];

pub(super) fn value_in(row: Row<'_>, column: u32) -> Option<&Value> {
    row.binary_search_by_key(&column, |cell| cell.at.column).ok().map(|index| &row[index].value)
}

fn reading(cell: &Cell) -> Reading<'_> {
    Reading::of(cell.at.row, &cell.value)
}

pub(super) fn is_words(cell: &Cell) -> bool {
    let reading = reading(cell);
    reading.number.is_none() && !reading.is_date()
}

pub(super) fn amount(value: &Value) -> Option<f64> {
    Reading::of(0, value).number.and_then(|it| it.with_point.or(it.with_comma))
}

fn is_year(cell: &Cell) -> bool {
    amount(&cell.value).is_some_and(|it| it.fract() == 0.0 && (1900.0..2100.0).contains(&it))
}

impl Table {
    pub fn of(sheet: &Sheet, merged: &[Area], query: &Query) -> Result<Self> {
        let rows: Vec<_> = sheet.rows().collect();
        let (header, mut start) = match query.header_row {
            Some(number) => {
                let after = rows.partition_point(|row| row[0].at.row <= number);
                (
                    rows[..after].iter().copied().filter(|row| row[0].at.row == number).collect(),
                    after,
                )
            }
            None => header(&rows),
        };
        let mut notes = Vec::new();
        match header.first() {
            None => notes.push("no header was found; header_row sets one".to_owned()),
            Some(row) if header.len() > 1 => {
                notes.push(format!("the header is two rows, from row {}", row[0].at.row))
            }
            Some(row) if start > header.len() => {
                notes.push(format!("the header is row {}", row[0].at.row))
            }
            Some(_) => {}
        }
        if let Some([units, next]) = rows.get(start..start + 2)
            && are_units(units, next)
        {
            notes.push(format!("row {} has units, and is left out", units[0].at.row));
            start += 1;
        }
        let data =
            data_rows(&rows[start..], header.last().copied().unwrap_or_default(), &mut notes);
        let mut used = sheet.columns()?;
        used.retain(|column| {
            header.iter().chain(&data).any(|row| value_in(row, *column).is_some())
        });
        if sheet.is_ragged {
            check_widths(&header, &data)?;
        }
        let (names, mut columns) = (names(&header, &used), Vec::new());
        for (column, name) in used.iter().zip(&names) {
            let holds_labels = *column == used[0] || is_label(name);
            // A cell that is merged downwards belongs to each of its rows.
            let mut tall: Vec<_> = merged.iter().filter(|it| it.first.column == *column).collect();
            tall.sort();
            let above = |row: u32| {
                let area = tall[..tall.partition_point(|it| it.first.row < row)].last()?;
                let first = &sheet.cells[sheet.position(area.first).ok()?];
                // But an amount must not be counted again.
                let belongs = area.contains(At { row, column: *column })
                    && area.first.row >= data[0][0].at.row;
                (belongs && (holds_labels || reading(first).number.is_none()))
                    .then_some(&first.value)
            };
            let cells = data.iter().map(|row| {
                let value = value_in(row, *column).or_else(|| above(row[0].at.row));
                Reading::of(row[0].at.row, value.unwrap_or(&Value::Empty))
            });
            columns.push(cells.collect::<Vec<_>>());
        }
        let numbers = || columns.iter().flatten().filter_map(|it| it.number);
        let decimal = match (
            numbers().any(|it| it.with_comma.is_none()),
            numbers().any(|it| it.with_point.is_none()),
        ) {
            (false, true) => Decimal::Comma,
            (true, true) => Decimal::Unknown,
            (false, false) if sheet.separator == Some(b';') => Decimal::Unknown,
            _ => Decimal::Point,
        };
        let columns = names.into_iter().zip(columns).map(|(name, cells)| {
            let given = query.types.iter().find(|it| same_name(it.0, &name)).map(|it| *it.1);
            Column::of(name, cells, given, decimal)
        });
        let mut columns: Vec<_> = columns.collect();
        if columns.is_empty() {
            columns.push(Column::of("A".to_owned(), Vec::new(), None, decimal));
        }
        Ok(Self { name: sheet.name.clone(), alias: None, columns, rows: data.len(), notes })
    }
}

/// The header's rows, which are none, one or two, and the index of the row after them.
fn header<'a>(rows: &[Row<'a>]) -> (Vec<Row<'a>>, usize) {
    let top = &rows[..rows.len().min(TOP)];
    let width = top.iter().map(|row| row.len()).max().unwrap_or(0);
    let first_wide = top.iter().find(|row| row.len() * 2 > width);
    // Years, dates, and the numbers of months or days may head columns.
    let is_labels = |row: Row| {
        let periods: Vec<_> = row.iter().filter(|it| !is_words(it)).collect();
        let is_count = (1..).zip(&periods).all(|(n, it)| amount(&it.value) == Some(f64::from(n)));
        let is_below_another = first_wide.is_some_and(|it| it[0].at.row < row[0].at.row);
        let has_no_value =
            is_below_another && row[1..].iter().any(|it| reading(it).stands_for_no_value());
        periods.is_empty() && !has_no_value
            || periods.len() > 1 && periods.iter().all(|it| is_year(it))
            || periods.len() > 2 && periods.iter().all(|it| reading(it).is_date())
            || periods.len() > 5 && is_count
    };
    let is_preamble = |index: usize| {
        let first = top[index][0].value.to_string();
        let is_set_off = top.get(index + 1).is_some_and(|next| {
            next[0].at.row > top[index][0].at.row + 1
                && next.len() > top[index].len()
                && is_labels(next)
        });
        is_set_off
            || first.split(['(', '（']).next().is_some_and(|it| it.contains([':', '：']))
            || first.starts_with("# ") && top[index].len() < width
    };
    let is_wide = |index: &usize| top[*index].len() * 2 > width && !is_preamble(*index);
    let first_data = (0..top.len()).filter(is_wide).find(|index| !is_labels(top[*index]));
    let mut labelled = (0..top.len()).filter(is_wide).filter(|index| is_labels(top[*index]));
    let found = match first_data {
        Some(data) if (0..data).any(|it| is_wide(&it)) => {
            labelled.take_while(|it| *it < data).max_by_key(|it| (top[*it].len(), usize::MAX - it))
        }
        // Pairs such as "Exported, 2024-01-31" may stand above the header.
        Some(data) => labelled.find(|it| *it < data + 6 && (top[data].len() < top[*it].len())),
        None => labelled.next(),
    };
    let narrow = || {
        first_data?
            .checked_sub(1)
            .filter(|it| (top[*it].len() > 1 || width == 2) && is_labels(top[*it]))
    };
    // As in `Product, Region, 2024`, above figures that are no years.
    let with_a_year = || {
        first_data.filter(|it| {
            let heads_figures = |cell: &Cell| {
                let mut below = top[it + 1..].iter().flat_map(|row| row.iter());
                is_year(cell) && !below.any(|it| it.at.column == cell.at.column && is_year(it))
            };
            top[*it].iter().any(heads_figures)
                && top[*it].iter().all(|it| is_words(it) || is_year(it))
                && top[*it].len() > 2
                && it + 1 < top.len()
        })
    };
    let Some(index) = found.or_else(narrow).or_else(with_a_year) else {
        return (Vec::new(), first_data.unwrap_or(0));
    };
    let fills = |row: Row, gaps: Row| {
        row.len() > 1
            && is_labels(row)
            && row.iter().any(|it| value_in(gaps, it.at.column).is_none())
    };
    match (index.checked_sub(1).map(|it| top[it]), top.get(index + 1)) {
        (_, Some(below)) if first_data == Some(index + 2) && fills(below, top[index]) => {
            (vec![top[index], below], index + 2)
        }
        (Some(above), _) if above.len() > 1 && is_labels(above) && !is_preamble(index - 1) => {
            (vec![above, top[index]], index + 1)
        }
        _ => (vec![top[index]], index + 1),
    }
}

/// Whether a row has only units: ones that are known, or words that stand above figures.
fn are_units(row: Row, next: Row) -> bool {
    let has_figure_below = |cell: &Cell| value_in(next, cell.at.column).and_then(amount).is_some();
    let is_above_figure =
        |cell: &Cell| row.len() < next.len() && is_words(cell) && has_figure_below(cell);
    row.iter().any(has_figure_below)
        && row.iter().all(|it| number::is_unit(&it.value.to_string()) || is_above_figure(it))
}

/// A name for each column. The group above a name is added only to tell it from its twin.
fn names(header: &[Row], columns: &[u32]) -> Vec<String> {
    let text = |value: &Value| {
        cleaned(&value.to_string()).split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let own = |column: &u32| header.iter().rev().find_map(|row| value_in(row, *column)).map(text);
    let plain: Vec<_> = columns
        .iter()
        .map(|it| own(it).filter(|it| !it.is_empty()).unwrap_or_else(|| letters(*it)))
        .collect();
    let mut names = Vec::<String>::new();
    for (column, name) in columns.iter().zip(&plain) {
        let group = header.first().and_then(|row| row.iter().rfind(|it| it.at.column <= *column));
        let has_twin =
            header.len() > 1 && plain.iter().filter(|it| same_name(it, name)).count() > 1;
        let name = group
            .filter(|_| has_twin)
            .map_or(name.clone(), |it| format!("{} {name}", text(&it.value)));
        let mut choices = [name.clone()].into_iter().chain((2..).map(|it| format!("{name}_{it}")));
        names.extend(choices.find(|name| !names.iter().any(|it| same_name(it, name))));
    }
    names
}

/// A row with more fields than the rest has an unquoted separator, which moves its values.
fn check_widths(header: &[Row], data: &[Row]) -> Result<()> {
    let end = |row: &Row| row.last().map_or(0, |cell| cell.at.column);
    let Some(width) = header.iter().map(end).max() else { return Ok(()) };
    match data.iter().find(|row| end(row) > width) {
        None => Ok(()),
        Some(row) => Err(Error::invalid(format!(
            "row {} has {} fields, but the header in row {} has {width}. Put quotes around values \
             that hold the separator, or set header_row (0 for none).",
            row[0].at.row,
            end(row),
            header[0][0].at.row
        ))),
    }
}
