//! How a new sheet looks: its styles, widths, frozen header and printed page.

use super::Draft;
use super::styles::{Role, Style, Styles};
use crate::sheet::address::{Area, At};
use crate::sheet::input::date_format;
use crate::sheet::value::Value;
use crate::sheet::{Cell, Sheet};
use crate::write::fit::estimated;
use crate::xml::escape;
use crate::{Error, Result};

/// In the widths of a digit, as all widths here.
const WIDEST: f32 = 50.0;
const PADDING: f32 = 4.0;

pub(super) struct Layout {
    pub header: u32,
    pub last_row: u32,
    pub widths: Vec<f32>,
}

pub(super) fn area(key: &str) -> Result<Area> {
    let found = Area::parse(key).or_else(|| Area::parse(&format!("{key}:{key}")));
    found.ok_or_else(|| {
        Error::invalid(format!(
            "{key:?} is not a column such as C, or a range such as C:D or B2:B9."
        ))
    })
}

fn needed(value: &Value, format: &str) -> f32 {
    let shown = match value.number() {
        Some(number) if !format.is_empty() => {
            ironcalc_base::number_format::format_number(number, format, "en").text
        }
        Some(_) => value.to_string().chars().take(12).collect(),
        None => value.to_string(),
    };
    estimated(&shown) / 0.55 + PADDING
}

/// The first row of words that is about as wide as the table, or 0.
fn likely_header(sheet: &Sheet) -> u32 {
    let top = || sheet.rows().take(12);
    let width = top().map(<[_]>::len).max().unwrap_or(0);
    let wide = top().find(|row| row.len() * 3 > width * 2);
    let is_words = |row: &&[Cell]| {
        row.iter().filter(|it| matches!(it.value, Value::Text(_))).count() * 2 > row.len()
    };
    wide.filter(is_words).map_or(0, |row| row[0].at.row)
}

impl Layout {
    /// Puts the values and their styles into the draft's grid.
    pub fn apply(sheet: &Sheet, draft: &mut Draft, styles: &mut Styles) -> Result<Self> {
        let Draft { spec, grid, looks } = draft;
        let header = spec.header_row.unwrap_or_else(|| likely_header(sheet));
        let formats = spec.formats.iter().map(|(key, code)| Ok((area(key)?, code.as_str())));
        let formats: Vec<_> = formats.collect::<Result<_>>()?;
        let format_of = |at: At, value: &Value| {
            let covering = formats.iter().filter(|it| it.0.contains(at) && at.row != header);
            // A whole column's format is meant for the table, not for what stands above it.
            let covering = covering.filter(|it| at.row > header || it.0.last.row < 1 << 20);
            let own = looks.get(&at).and_then(|it| it.format.as_deref());
            own.or(covering.min_by_key(|it| it.0.size()).map(|it| it.1))
                .or(date_format(value))
                .or_else(|| looks.get(&at)?.typed_format(value))
                .unwrap_or("")
        };
        let count = sheet.cells.iter().map(|it| it.at.column).max().unwrap_or(1);
        let table_width =
            (header as usize).checked_sub(1).and_then(|it| spec.rows.get(it)).map_or(0, Vec::len)
                as u32;
        // The table ends at its first empty row.
        let numbers = sheet.rows().map(|row| row[0].at.row).filter(|row| *row > header);
        let end =
            numbers.zip(header + 1..).take_while(|(a, b)| a == b).last().map_or(header, |it| it.0);
        let in_table = |row: u32| header > 0 && (header..=end).contains(&row);

        let (mut widths, mut figures) = (vec![9.0f32; count as usize], vec![0i64; count as usize]);
        for row in sheet.rows() {
            for cell in row {
                let (index, is_number) =
                    (cell.at.column as usize - 1, cell.value.number().is_some());
                // Text with nothing to its right runs on over the empty cells.
                if is_number || in_table(cell.at.row) || cell.at != row[row.len() - 1].at {
                    widths[index] = widths[index]
                        .max(needed(&cell.value, format_of(cell.at, &cell.value)).min(WIDEST));
                }
                if cell.at.row > header && in_table(cell.at.row) {
                    figures[index] += if is_number { 1 } else { -1 };
                }
            }
        }
        for (key, width) in &spec.widths {
            let Area { first, last } = area(key)?;
            (first.column..=last.column.min(count))
                .for_each(|it| widths[it as usize - 1] = width.clamp(1.0, 255.0));
        }
        for (index, row) in sheet.rows().enumerate() {
            let number = row[0].at.row;
            let role = match number {
                _ if number == header => Role::Header,
                _ if spec.total_rows.contains(&number) => Role::Total,
                _ if in_table(number) => Role::Body,
                _ if index == 0 && row.len() == 1 && matches!(row[0].value, Value::Text(_)) => {
                    Role::Title
                }
                _ => Role::Plain,
            };
            let is_ruled = !matches!(role, Role::Title | Role::Plain);
            let last =
                row[row.len() - 1].at.column.max(if is_ruled { table_width.min(count) } else { 0 });
            let mut lines = 1.0f32;
            for at in (1..=last).map(|column| At { row: number, column }) {
                let value = sheet.position(at).map_or(&Value::Empty, |it| &sheet.cells[it].value);
                let index = at.column as usize - 1;
                let text = if let Value::Text(text) = value { text.as_str() } else { "" };
                let room = (widths[index] - PADDING).max(1.0) * 0.55 + 0.01;
                let wraps =
                    text.contains('\n') || (is_ruled || at.column < last) && estimated(text) > room;
                if wraps {
                    lines = lines
                        .max(text.lines().map(|it| (estimated(it) / room).ceil().max(1.0)).sum());
                }
                let is_right = if role == Role::Header {
                    figures[index] > 0
                } else {
                    is_ruled && value.number().is_some()
                };
                grid.slot(at).style = styles.index(Style {
                    role,
                    format: format_of(at, value).to_owned(),
                    bold: looks.get(&at).is_some_and(|it| it.bold),
                    align: if is_right { "right" } else { "left" },
                    wraps,
                    quoted: text.starts_with('='),
                });
                grid.store(at, value);
            }
            let height = match role {
                Role::Title => 12.0 + 20.0 * lines,
                Role::Header => 10.0 + 14.0 * lines,
                _ => 6.0 + 14.0 * lines,
            };
            grid.rows.entry(number).or_default().attributes =
                format!(r#" ht="{}" customHeight="1""#, height.min(409.0));
        }
        Ok(Self { header, last_row: sheet.cells.last().map_or(0, |it| it.at.row), widths })
    }

    /// The XML before the cells.
    pub fn head(&self) -> String {
        // A header far down would freeze most of the screen.
        let pane = match self.header {
            row @ 1..=12 => format!(
                r#"<pane ySplit="{row}" topLeftCell="A{}" activePane="bottomLeft" state="frozen"/>"#,
                row + 1
            ),
            _ => String::new(),
        };
        let columns = (1..).zip(&self.widths).map(|(at, width)| {
            format!(r#"<col min="{at}" max="{at}" width="{width:.1}" customWidth="1"/>"#)
        });
        format!(
            r#"<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr><sheetViews><sheetView showGridLines="{}" workbookViewId="0">{pane}</sheetView></sheetViews><cols>{}</cols>"#,
            u8::from(self.header == 0),
            columns.collect::<String>()
        )
    }

    /// The XML after the cells.
    pub fn tail(&self, footer: &str) -> String {
        let orientation =
            if self.widths.iter().sum::<f32>() > 110.0 { "landscape" } else { "portrait" };
        let footer = escape(&format!("&L{}&R&P / &N", footer.replace('&', "&&")));
        format!(
            r#"<pageMargins left="0.6" right="0.6" top="0.7" bottom="0.8" header="0.3" footer="0.4"/><pageSetup paperSize="9" orientation="{orientation}" fitToHeight="0"/><headerFooter><oddFooter>{footer}</oddFooter></headerFooter>"#
        )
    }
}
