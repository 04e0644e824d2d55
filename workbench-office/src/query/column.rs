//! Decides what a column holds from all of its cells, and never guesses between two readings.

use std::borrow::Cow;
use std::collections::HashSet;

use rusqlite::types::Value as Sql;
use unicode_normalization::UnicodeNormalization;

use super::date::{Days, Order};
use super::number::{self, Number};
use super::statement::Statement;
use super::{ReadAs, date};
use crate::sheet::value::{Epoch, Value};

const MISSING: [&str; 13] =
    ["n/a", "na", "#n/a", "nan", "null", "none", "nil", "-", "--", "—", "–", "/", "无"];
const ORDERS: &str = "\"dmy\", \"mdy\" or \"ymd\"";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    Number,
    Date,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Number => "number",
            Self::Date => "date",
        }
    }
}

pub(super) struct Column {
    pub name: String,
    pub kind: Kind,
    pub values: Vec<Sql>,
    pub notes: Vec<String>,
    /// Why it cannot be used until the caller says how to read it.
    pub doubt: Option<String>,
}

/// Whether a column's name says that its numbers are names and not amounts.
pub(super) fn is_label(name: &str) -> bool {
    is_named(name, &["id", "code", "no", "zip", "phone", "sku"], &["号", "码", "电话"])
}

fn is_named(name: &str, whole: &[&str], ends: &[&str]) -> bool {
    let lower = name.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphanumeric());
    words.any(|word| whole.contains(&word) || ends.iter().any(|it| word.ends_with(it)))
}

/// A cell with all that it may mean.
pub(super) struct Reading<'a> {
    row: u32,
    value: &'a Value,
    text: Cow<'a, str>,
    pub number: Option<Number>,
    date: Option<Days>,
}

/// What the rest of the table suggests that 1.234 means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decimal {
    Point,
    Comma,
    Unknown,
}

/// Text without the differences that nobody can see.
pub(super) fn cleaned(text: &str) -> Cow<'_, str> {
    if text.is_ascii() && !text.contains('\0') {
        return text.trim().into();
    }
    let plain = text.nfc().filter_map(|character| match character {
        '\0' | '\u{200B}' | '\u{FEFF}' => None,
        '\u{A0}' | '\u{202F}' | '\u{2009}' => Some(' '),
        '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' => char::from_u32(character as u32 - 0xFEE0),
        other => Some(other),
    });
    plain.collect::<String>().trim().to_owned().into()
}

impl<'a> Reading<'a> {
    pub fn of(row: u32, value: &'a Value) -> Self {
        let mut reading = Self { row, value, text: "".into(), number: None, date: None };
        match value {
            Value::Text(text) => {
                // Exports write ="007" or `007 to keep the zeros from Excel.
                let inside = text.strip_prefix("=\"").and_then(|it| it.strip_suffix('"'));
                let ticked = || text.strip_prefix('`').filter(|it| !it.contains('`'));
                reading.text = cleaned(inside.or_else(ticked).unwrap_or(text));
                reading.number = number::parse(&reading.text);
                reading.date =
                    reading.number.is_none().then(|| date::parse(&reading.text)).flatten();
            }
            Value::Number(it) => {
                reading.number =
                    Some(Number { with_point: Some(*it), with_comma: Some(*it), unit: "" });
            }
            Value::Duration(days) => {
                let hours = Some(days * 24.0);
                reading.number = Some(Number { with_point: hours, with_comma: hours, unit: "h" });
            }
            Value::Date(days, _) if *days >= 1.0 => reading.set_date(value.to_string()),
            other => reading.text = other.to_string().into(),
        }
        reading
    }

    fn set_date(&mut self, date: String) {
        self.date = Some([(); 3].map(|()| Some(date.clone())));
    }

    pub fn is_date(&self) -> bool {
        self.date.is_some()
    }

    fn shown(&self) -> String {
        if self.text.is_empty() && !matches!(self.value, Value::Text(_)) {
            self.value.to_string()
        } else {
            self.text.to_string()
        }
    }

    fn is_blank(&self) -> bool {
        self.text.is_empty() && self.number.is_none() && self.date.is_none()
    }

    fn is_missing(&self) -> bool {
        self.is_blank() || MISSING.iter().any(|it| it.eq_ignore_ascii_case(&self.text))
    }

    /// Whether it marks a missing value in a way that no column is named. `NA` may be America.
    pub fn stands_for_no_value(&self) -> bool {
        self.is_missing() && !self.text.chars().all(|c| c.is_ascii_alphabetic())
    }

    fn named(&self) -> String {
        format!("{:?} in row {}", self.shown(), self.row)
    }

    /// Takes 45306 and 20240115 for the dates that they are in a column of dates.
    fn recover_date(&mut self) {
        let Some(number) = self.number.and_then(|it| it.with_point) else { return };
        let found = match number {
            20_000.0..80_000.0 => Some(Value::Date(number, Epoch::Y1900).to_string()),
            19e6..22e6 => chrono::NaiveDate::parse_from_str(&number.to_string(), "%Y%m%d")
                .ok()
                .map(|it| it.to_string()),
            _ => None,
        };
        found.into_iter().for_each(|date| self.set_date(date));
    }
}

impl Column {
    pub fn of(
        name: String,
        mut cells: Vec<Reading>,
        given: Option<ReadAs>,
        decimal: Decimal,
    ) -> Self {
        let order = given.and_then(ReadAs::order);
        if is_named(&name, &["date"], &["日期"]) || order.is_some() {
            cells.iter_mut().for_each(Reading::recover_date);
        }
        let count = |test: fn(&Reading) -> bool| cells.iter().filter(|it| test(it)).count();
        let filled = count(|it| !it.is_missing() && !matches!(it.value, Value::Error(_)));
        let (dates, numbers) = (count(|it| it.is_date()), count(|it| it.number.is_some()));
        let is_label = is_label(&name);
        let has_codes = count(|it| it.number.is_some() && number::is_code(&it.text)) > 0
            || is_label && count(|it| it.text.contains(['e', 'E'])) > 0
            || count(|it| it.text.ends_with(".10")) > 0
                && count(|it| date::is_month(&it.text)) == numbers;
        let kind = match given {
            Some(ReadAs::Text) => Kind::Text,
            Some(ReadAs::Number | ReadAs::DecimalComma) => Kind::Number,
            Some(ReadAs::Dmy | ReadAs::Mdy | ReadAs::Ymd) => Kind::Date,
            None if dates > 0 && dates * 2 >= filled => Kind::Date,
            None if has_codes || is_label && numbers < filled => Kind::Text,
            None if numbers * 2 >= filled && count(|it| !it.is_missing()) > 0 => Kind::Number,
            None => Kind::Text,
        };
        let mut column = Self { name, kind, values: Vec::new(), notes: Vec::new(), doubt: None };
        let values = match kind {
            Kind::Number => column.numbers(&cells, given, decimal),
            Kind::Date => column.dates(&cells, order),
            Kind::Text if given.is_none() => {
                let texts = column.texts(&cells);
                Ok(column.without_stray_stops(texts))
            }
            Kind::Text => Ok(column.texts(&cells)),
        };
        match values {
            Ok(values) => column.values = values,
            Err(doubt) => (column.values, column.doubt) = (column.texts(&cells), Some(doubt)),
        }
        let lost = cells
            .iter()
            .zip(&column.values)
            .filter(|(cell, value)| **value == Sql::Null && !cell.is_blank());
        let lost: Vec<_> = lost.map(|it| it.0).collect();
        if let Some(odd) = lost.iter().find(|it| !it.is_missing() && given.is_none()) {
            let (what, types) = match kind {
                Kind::Date => ("date", ORDERS),
                _ => ("number", "\"number\" or \"decimal_comma\""),
            };
            let fix = column.fix(&format!("{types} to make such cells NULL, or to \"text\""));
            column.doubt = Some(format!("{} is not a {what}. {fix}", odd.named()));
        } else if let Some(first) = lost.first() {
            column.notes.push(format!("NULL in {} cells, such as {}", lost.len(), first.named()));
        }
        if kind == Kind::Text && numbers > 0 && !has_codes && !is_label && given.is_none() {
            column.notes.push(format!("text, as only {numbers} of {filled} values are numbers"));
        }
        column
    }

    /// Text ignores case, as in a spreadsheet.
    pub fn sql_type(&self, statement: &Statement) -> &'static str {
        match self.kind {
            Kind::Number if statement.needs_fractions(&self.name) => "REAL",
            Kind::Number => "NUMERIC",
            Kind::Text | Kind::Date => "TEXT COLLATE NOCASE",
        }
    }

    /// Why arithmetic on it would give a wrong number.
    pub fn unfit_for_arithmetic(&self) -> Option<String> {
        // SQLite reads digits such as `07` rightly.
        let example = self.values.iter().find_map(|value| match value {
            Sql::Text(text) if text.parse::<f64>().is_err() => Some(text),
            _ => None,
        })?;
        let advice = match self.kind {
            Kind::Date => "Calculate with julianday() or unixepoch() of it.".to_owned(),
            _ => self.fix("\"number\", or make a number of it with replace() or unixepoch()"),
        };
        Some(format!("it holds text such as {example:?}, and not numbers. {advice}"))
    }

    fn fix(&self, choices: &str) -> String {
        format!("In `types`, set {:?} to {choices}.", self.name)
    }

    fn texts(&mut self, cells: &[Reading]) -> Vec<Sql> {
        let is_truth =
            |it: &Reading| ["true", "false"].iter().any(|word| it.text.eq_ignore_ascii_case(word));
        let are_truths =
            cells.iter().any(is_truth) && cells.iter().all(|it| is_truth(it) || it.is_blank());
        if are_truths {
            self.notes.push("holds the text 'true' or 'false'".to_owned());
        }
        let text = |it: &Reading| if are_truths { it.text.to_lowercase() } else { it.shown() };
        cells.iter().map(|it| if it.is_blank() { Sql::Null } else { Sql::Text(text(it)) }).collect()
    }

    /// Reads `North.` as `North` if the column has both.
    fn without_stray_stops(&mut self, mut values: Vec<Sql>) -> Vec<Sql> {
        let text =
            |value: &Sql| if let Sql::Text(text) = value { Some(text.clone()) } else { None };
        let is_stopped =
            |value: &Sql| matches!(value, Sql::Text(text) if text.ends_with(['.', '。']));
        if !values.iter().any(is_stopped) {
            return values;
        }
        let (all, mut example) = (values.iter().filter_map(text).collect::<HashSet<_>>(), None);
        for value in &mut values {
            if let Sql::Text(text) = value
                && let Some(bare) = text.strip_suffix(['.', '。']).and_then(|it| all.get(it))
            {
                example.get_or_insert_with(|| format!("{text:?} is read as {bare:?}"));
                text.clone_from(bare);
            }
        }
        self.notes.extend(example);
        values
    }

    fn dates(&self, cells: &[Reading], given: Option<Order>) -> Result<Vec<Sql>, String> {
        let order = given.map_or_else(|| self.order_of(cells), Ok)?;
        let day = |it: &Reading| it.date.as_ref().and_then(|it| it[order as usize].clone()).into();
        Ok(cells.iter().map(day).collect())
    }

    fn order_of(&self, cells: &[Reading]) -> Result<Order, String> {
        let find =
            |test: fn(&Days) -> bool| cells.iter().find(|it| it.date.as_ref().is_some_and(test));
        let doubt = |problem: String| Err(format!("{problem}. {}", self.fix(ORDERS)));
        if find(|[.., ymd]| ymd.is_none()).is_none() {
            if find(|[dmy, mdy, _]| dmy.is_none() && mdy.is_none()).is_some() {
                return Ok(Order::Ymd);
            }
            // Nearly any 31/01/24 could have the year first. That is likely if it brings the dates
            // far closer together.
            let months = |order: Order| {
                let days = cells.iter().filter_map(|it| it.date.as_ref()?[order as usize].as_ref());
                let months = days.filter_map(|it| {
                    Some(it[..4].parse::<u32>().ok()? * 12 + it[5..7].parse::<u32>().ok()?)
                });
                months.clone().max().zip(months.min()).map_or(0, |(last, first)| last - first + 1)
            };
            if let Some(it) = find(|[dmy, _, ymd]| dmy != ymd)
                && months(Order::Ymd) * 4 < months(Order::Dmy)
            {
                return doubt(format!("{} may have the year first", it.named()));
            }
        }
        match (find(|[_, mdy, _]| mdy.is_none()), find(|[dmy, ..]| dmy.is_none())) {
            (Some(day), Some(month)) => {
                doubt(format!("{} has the day first, but {} the month", day.named(), month.named()))
            }
            (Some(_), None) => Ok(Order::Dmy),
            (None, Some(_)) => Ok(Order::Mdy),
            (None, None) => find(|[dmy, mdy, _]| dmy != mdy).map_or(Ok(Order::Dmy), |it| {
                doubt(format!("{} may have the day or the month first", it.named()))
            }),
        }
    }

    fn numbers(
        &mut self,
        cells: &[Reading],
        given: Option<ReadAs>,
        decimal: Decimal,
    ) -> Result<Vec<Sql>, String> {
        let find =
            |test: &dyn Fn(Number) -> bool| cells.iter().find(|it| it.number.is_some_and(test));
        let fix = self.fix("\"number\" (1,234.5) or \"decimal_comma\" (1.234,5)");
        let (point, comma) =
            (find(&|it| it.with_comma.is_none()), find(&|it| it.with_point.is_none()));
        let with_comma = match (given, point, comma, find(&|it| it.with_point != it.with_comma)) {
            (Some(given), ..) => given == ReadAs::DecimalComma,
            (_, Some(point), Some(comma), _) => {
                return Err(format!(
                    "{} has a decimal point, but {} a comma. {fix}",
                    point.named(),
                    comma.named()
                ));
            }
            (_, None, None, Some(either)) if decimal == Decimal::Unknown => {
                return Err(format!("{} may have decimals or thousands. {fix}", either.named()));
            }
            (_, None, None, _) => decimal == Decimal::Comma,
            _ => comma.is_some(),
        };
        let unit_of = |cell: &Reading| cell.number.map_or("", |it| it.unit);
        let unit = find(&|it| !it.unit.is_empty());
        let name = unit.map_or("", unit_of);
        let is_other =
            |it: Number| it.unit != name && !(it.unit.is_empty() && number::is_currency(name));
        if let (None, Some(one), Some(other)) = (given, unit, find(&is_other)) {
            let fix = self.fix("\"number\" to drop the units, or to \"text\"");
            return Err(format!(
                "{} and {} have different units. {fix}",
                one.named(),
                other.named()
            ));
        }
        // Under a header that says "percent", 12% and 12 are the same.
        let lower = self.name.to_lowercase();
        let in_percent = ["%", "pct", "percent", "百分"].iter().any(|it| lower.contains(it));
        match name {
            "" => {}
            "%" => self.notes.push(format!("12% is {}", if in_percent { "12" } else { "0.12" })),
            _ => self.notes.push(format!("in {name}")),
        }
        let value = |it: Number| {
            let number = if with_comma { it.with_comma } else { it.with_point }?;
            Some(if it.unit == "%" && !in_percent { number / 100.0 } else { number })
        };
        Ok(cells.iter().map(|it| it.number.and_then(value).into()).collect())
    }
}
