//! Tells the rows of data from those of totals and remarks.

use super::table::{Row, amount, is_words, value_in};
use crate::sheet::Cell;
use crate::sheet::formula::{Token, tokens};
use crate::sheet::value::Value;

const ENGLISH: [&str; 5] = ["total", "totals", "grandtotal", "subtotal", "sum"];
const CHINESE: [&str; 8] = ["合计", "总计", "小计", "共计", "汇总", "合計", "總計", "小計"];
/// These also name figures of their own, as in `员工总数`.
const AMOUNTS: [&str; 5] = ["总和", "总额", "总金额", "总数", "總額"];

const NUMERALS: [char; 9] = ['壹', '贰', '叁', '肆', '伍', '陆', '柒', '捌', '玖'];

/// How surely a cell's text names a total.
#[derive(PartialEq, PartialOrd, Eq, Ord)]
enum Label {
    /// `Total amount`, but also `Total Energies`.
    Mentions,
    /// `East Total`.
    Ends,
    /// `Total`, which is also a company.
    Word,
    /// `Grand total`, `合计（元）`.
    Certain,
}

/// The rows without totals, repeats of the header, and remarks below the table.
pub(super) fn data_rows<'a>(
    rows: &[Row<'a>],
    header: Row,
    notes: &mut Vec<String>,
) -> Vec<Row<'a>> {
    let has_figures = rows.first().is_some_and(|row| !row.iter().all(is_words));
    // Under figures stand lines such as `制表人：张三`, and the sum spelled out.
    let is_footer = |row: Row| {
        let texts = || row.iter().map(|it| it.value.to_string());
        has_figures
            && row.iter().all(is_words)
            && (texts().all(|it| it.contains('：') || it.contains(": "))
                || texts().any(|it| it.contains("大写")) && texts().any(|it| it.contains(NUMERALS)))
    };
    let is_remark =
        |row: Row| header.len() > 2 && row.len() == 1 && is_words(&row[0]) || is_footer(row);
    let mut end = rows.iter().rposition(|row| !is_remark(row)).map_or(rows.len(), |it| it + 1);
    // A last row that has only its name is data, unless it is set off or reads like a remark.
    while rows.get(end).is_some_and(|row| {
        row[0].at.row == rows[end - 1][0].at.row + 1
            && !row[0].value.to_string().contains([':', '：', '*', '#'])
            && !is_footer(row)
    }) {
        end += 1;
    }
    let (mut data, mut left_out) = (Vec::<Row>::new(), Vec::new());
    for (index, row) in rows.iter().enumerate() {
        let is_header =
            row.len() == header.len() && row.iter().zip(header).all(|(a, b)| a.value == b.value);
        if index >= end || is_header || is_total(row, &data, header.len()) {
            left_out.push(format!(
                "{} ({})",
                row[0].at.row,
                row[0].value.to_string().chars().take(20).collect::<String>()
            ));
        } else {
            data.push(row);
        }
    }
    if !left_out.is_empty() {
        let shown = left_out[..left_out.len().min(5)].join(", ");
        notes.push(format!("{} rows of totals or remarks are left out: {shown}", left_out.len()));
    }
    data
}

fn is_total(row: Row, above: &[Row], width: usize) -> bool {
    let label = row.iter().filter_map(label).max();
    // A sum with a name of its own, such as `Net profit`, is a line that is asked for.
    let is_nameless = || label.is_some() || !row.iter().any(is_words);
    if row.iter().filter_map(sum_of_its_column).any(|sum| sum == "SUBTOTAL" || is_nameless()) {
        return true;
    }
    let Some(label) = label else { return false };
    // How many of the rows right above a figure add up to it. A whole one may have been rounded.
    let summed = |cell: &Cell| {
        let (total, mut sum) = (amount(&cell.value)?, 0.0);
        let slack = if total.fract() == 0.0 && label >= Label::Word { 0.501 } else { 0.011 };
        let mut amounts =
            above.iter().rev().filter_map(|row| amount(value_in(row, cell.at.column)?));
        let found = amounts.position(|it| {
            sum += it;
            (sum - total).abs() < slack
        });
        Some(found? + 1)
    };
    let (is_bare, has_gaps) =
        (row.iter().filter(|it| is_words(it)).count() == 1, row.len() < width);
    let mut counts = row.iter().filter(|it| amount(&it.value).is_some()).map(summed).peekable();
    let (least, has_figures) = (if is_bare || has_gaps { 1 } else { 2 }, counts.peek().is_some());
    match label {
        Label::Certain if is_bare => true,
        Label::Word if is_bare && has_gaps => true,
        Label::Certain | Label::Word => counts.any(|count| count >= Some(least)),
        Label::Ends => {
            counts.clone().any(|count| count >= Some(2))
                || has_figures && counts.all(|count| count >= Some(least))
        }
        Label::Mentions => is_bare && has_figures && counts.all(|count| count >= Some(2)),
    }
}

/// The function, if a cell's whole formula adds up cells above it.
fn sum_of_its_column(cell: &Cell) -> Option<&'static str> {
    let formula = cell.formula.as_deref().unwrap_or_default();
    match tokens(formula).collect::<Vec<_>>()[..] {
        [(name, _), ("(", _), (_, Token::Reference("", cells)), (")", _)]
        | [(name, _), ("(", _), _, (",", _), (_, Token::Reference("", cells)), (")", _)] => {
            let area = cells.area();
            let is_above = [area.first.column, area.last.column] == [cell.at.column; 2]
                && area.last.row < cell.at.row;
            ["SUM", "SUBTOTAL"].into_iter().find(|it| is_above && it.eq_ignore_ascii_case(name))
        }
        _ => None,
    }
}

fn label(cell: &Cell) -> Option<Label> {
    let text = match &cell.value {
        Value::Text(text) if text.len() < 40 => text.to_lowercase(),
        _ => return None,
    };
    // Every text of a table comes this way.
    if !(text.contains(['计', '計', '总', '總']) || text.contains("total") || text.contains("sum"))
    {
        return None;
    }
    let before_unit = text.split(['(', '（']).next().unwrap_or_default();
    let words: Vec<_> =
        before_unit.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let joined = words.concat();
    let is_in = |list: &[&str]| list.contains(&joined.as_str());
    // Excel's own subtotals are `East Total` and `华东 汇总`.
    let is_suffixed = matches!(words.last(), Some(&("total" | "汇总")))
        || CHINESE.iter().any(|it| *it != "汇总" && joined.ends_with(it));
    let mentions = words.iter().any(|it| ENGLISH.contains(it))
        || CHINESE.iter().chain(&AMOUNTS).any(|it| joined.contains(it));
    [
        (is_in(&CHINESE) || is_in(&ENGLISH) && joined.len() > 6, Label::Certain),
        (is_in(&ENGLISH) || is_in(&AMOUNTS), Label::Word),
        (is_suffixed, Label::Ends),
        (mentions, Label::Mentions),
    ]
    .into_iter()
    .find_map(|(applies, label)| applies.then_some(label))
}
