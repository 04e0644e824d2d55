//! Numbers as people type them.

const CURRENCIES: [&str; 24] = [
    "us$", "hk$", "usd", "eur", "gbp", "cny", "rmb", "jpy", "chf", "$", "€", "£", "¥", "￥", "cad",
    "aud", "hkd", "sgd", "inr", "krw", "₹", "₩", "₽", "美元",
];
const UNITS: [&str; 50] = [
    "%", "kg", "g", "mg", "t", "lb", "km", "m", "cm", "mm", "ms", "s", "min", "h", "l", "ml", "hz",
    "v", "w", "kw", "kwh", "kb", "mb", "gb", "pcs", "°c", "元", "万元", "亿元", "万", "件", "个",
    "台", "吨", "公斤", "米", "人", "天", "箱", "包", "袋", "瓶", "套", "张", "只", "次", "克",
    "斤", "升", "小时",
];

/// What a text means under each of the two conventions. At least one applies.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Number {
    pub with_point: Option<f64>,
    pub with_comma: Option<f64>,
    pub unit: &'static str,
}

pub(super) fn is_currency(unit: &str) -> bool {
    CURRENCIES.contains(&unit) || unit == "元"
}

/// Whether a cell names only a unit, as those in a row under the header do.
pub(super) fn is_unit(text: &str) -> bool {
    let bare = text.trim_matches(['(', ')', '[', ']', '（', '）']).to_lowercase();
    is_currency(&bare) || UNITS.contains(&bare.as_str())
}

/// Digits that a number would spoil: leading zeros, an ID too long for a float, a phone number.
pub(super) fn is_code(text: &str) -> bool {
    let digits = text.strip_prefix('+').unwrap_or(text);
    digits.bytes().all(|it| it.is_ascii_digit())
        && (digits.len() > 15
            || digits.len() > 1 && digits.starts_with('0')
            || digits.len() > 9 && digits != text)
}

pub(super) fn parse(text: &str) -> Option<Number> {
    if !text.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let plain = text.chars().flat_map(char::to_lowercase).map(|character| match character {
        '\u{2212}' | '\u{2013}' => '-',
        '\u{FF01}'..='\u{FF5E}' => char::from((character as u32 - 0xFEE0) as u8),
        '\u{2019}' | '\'' => ' ',
        other => other,
    });
    let plain: String = plain.collect();
    let (mut body, mut negative, mut unit) = (plain.as_str(), false, "");
    // A sign may stand inside or outside the currency: -$5, $-5, ($5), $(5).
    for _ in 0..2 {
        let bracketed = body.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
        if let Some(rest) = bracketed.or(body.strip_prefix('-')).or(body.strip_suffix('-')) {
            if negative {
                return None;
            }
            (body, negative) = (rest.trim(), true);
        }
        body = body.strip_prefix('+').unwrap_or(body);
        if unit.is_empty() && !body.bytes().all(|it| it.is_ascii_digit() || it == b'.') {
            let before = CURRENCIES.iter().filter_map(|it| Some((*it, body.strip_prefix(it)?)));
            let after = CURRENCIES
                .iter()
                .chain(&UNITS)
                .filter_map(|it| Some((*it, body.strip_suffix(it)?)));
            if let Some((found, rest)) = before.chain(after).max_by_key(|it| it.0.len()) {
                (unit, body) = (found, rest.trim());
            }
        }
    }
    let read =
        |decimal, group| digits(body, decimal, group).map(|it| if negative { -it } else { it });
    let (with_point, with_comma) = (read('.', ','), read(',', '.'));
    with_point.or(with_comma).map(|_| Number { with_point, with_comma, unit })
}

fn digits(text: &str, decimal: char, group: char) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
    let all_digits = |text: &str| text.bytes().all(|it| it.is_ascii_digit());
    let groups: Vec<_> = whole.split([group, ' ']).collect();
    let is_grouped = match groups.as_slice() {
        // India groups by two above the thousands.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(|it| it.len() == 3 || it.len() == 2 && whole.contains(','))
                && last.len() == 3
                && mantissa == text
        }
        _ => true,
    };
    let whole = groups.concat();
    let is_number = is_grouped && all_digits(&whole) && all_digits(fraction);
    let number: f64 = format!("{whole}.{fraction}e{exponent}").parse().ok()?;
    (is_number && number.is_finite()).then_some(number)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_spelling_of_an_amount_is_that_amount(thousands in 1..999u32, rest in 0..100_000u32) {
            let (units, cents) = (rest / 100, rest % 100);
            let amount: f64 = format!("-{thousands}{units:03}.{cents:02}").parse().unwrap();
            for text in [
                format!("-{thousands},{units:03}.{cents:02}"),
                format!("(${thousands}{units:03}.{cents:02})"),
                format!("{thousands}.{units:03},{cents:02}- €"),
                format!("\u{2212}{thousands} {units:03},{cents:02} kg"),
            ] {
                let number = parse(&text).unwrap();
                prop_assert_eq!(number.with_point.xor(number.with_comma), Some(amount), "{}", text);
            }
        }

        #[test]
        fn what_rust_reads_as_a_number_is_read_the_same(text in "[0-9eE.+ ,()元-]{0,8}") {
            let ours = parse(&text).and_then(|it| it.with_point);
            if let Some(number) = text.parse::<f64>().ok().filter(|it| it.is_finite()) {
                prop_assert_eq!(ours, Some(number));
            }
        }
    }
}
