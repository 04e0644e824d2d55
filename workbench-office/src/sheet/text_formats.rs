//! Makes the calculator's `TEXT` agree with Excel's. It knows only plain formats, no unquoted
//! Chinese in them, and rounds halves to the even digit.

use super::formula::tokens;

/// A value is written twice, so each `TEXT` inside another doubles it.
const MAX_VALUE_BYTES: usize = 4096;

/// The formula as the calculator must be given it. None if only Excel can work out a format in it.
pub(super) fn for_calculator(formula: &str) -> Option<String> {
    let mut result = String::with_capacity(formula.len());
    // For each open bracket: where the value begins if it is `TEXT`'s, and where its format does.
    let mut open: Vec<(Option<usize>, usize)> = Vec::new();
    let mut previous = "";
    for (text, _) in tokens(formula) {
        match (text, open.last_mut()) {
            ("(", _) => {
                open.push((previous.eq_ignore_ascii_case("TEXT").then_some(result.len() + 1), 0))
            }
            (",", Some((_, format))) => *format = result.len() + 1,
            (")", _) => {
                if let Some((Some(value), format @ 1..)) = open.pop() {
                    let format = result.split_off(format);
                    let value = result.split_off(value);
                    result += &arguments(value.trim_end_matches(','), format.trim())?;
                }
            }
            _ => {}
        }
        result += text;
        previous = text;
    }
    Some(result)
}

fn arguments(value: &str, literal: &str) -> Option<String> {
    let format =
        literal.strip_prefix('"')?.strip_suffix('"').filter(|_| value.len() <= MAX_VALUE_BYTES)?;
    let is_chinese = |c: char| ('\u{4E00}'..='\u{9FFF}').contains(&c);
    let plain = format.trim_matches(is_chinese).trim_start_matches(['$', '€']);
    let digits = plain.trim_end_matches('%');
    let number = if digits.chars().all(|c| "#0,.".contains(c)) && digits.ends_with(['#', '0']) {
        let decimals = digits.split_once('.').map_or(0, |it| it.1.len());
        format!("ROUND({value},{})", decimals + 2 * (plain.len() - digits.len()))
    } else if format
        .chars()
        .all(|c| is_chinese(c) || "ymdhs-/:,. ".contains(c.to_ascii_lowercase()))
    {
        // Excel takes a date that is text for the date.
        format!("({value})+0")
    } else {
        return None;
    };
    let quoted = |c: char| if is_chinese(c) { format!("\"\"{c}\"\"") } else { c.into() };
    Some(format!(
        "IFERROR({number},{value}),\"{}\"",
        format.chars().map(quoted).collect::<String>()
    ))
}
