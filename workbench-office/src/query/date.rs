//! Dates as people type them.

use chrono::{NaiveDate as Date, NaiveTime as Time};

use crate::sheet::value::iso;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The order of day, month and year.
#[derive(Clone, Copy)]
pub(super) enum Order {
    Dmy,
    Mdy,
    Ymd,
}

/// What a text means in each [`Order`], in ISO form. At least one applies.
pub(super) type Days = [Option<String>; 3];

/// Whether a text is like `2024.10`, which as a number would be the same as `2024.1`.
pub(super) fn is_month(text: &str) -> bool {
    text.split_once('.').is_some_and(|(year, month)| {
        matches!((year.parse(), month.parse()), (Ok(1950..2100), Ok(1..=12)))
    })
}

pub(super) fn parse(text: &str) -> Option<Days> {
    if !(6..=40).contains(&text.len()) || !text.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let mut text = text.to_lowercase();
    for (chinese, english) in [("上午", "am"), ("下午", "pm")] {
        if text.contains(chinese) {
            text = text.replace(chinese, " ") + english;
        }
    }
    let (day, clock) = match text.find(':') {
        Some(colon) => {
            text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len())
        }
        None => (text.as_str(), ""),
    };
    let (time, zone) = time(clock)?;
    let day = day.strip_suffix('t').filter(|_| !clock.is_empty()).unwrap_or(day);
    let fields =
        day.split(['-', '/', '.', ' ', ',', '年', '月', '日', '号']).filter(|it| !it.is_empty());
    let [a, b, c] = fields.collect::<Vec<_>>()[..] else { return None };
    let named = |name: &str| MONTHS.iter().position(|it| name.len() >= 3 && it.starts_with(name));
    let date = |year: &str, month: &str, day: &str| {
        let number: i32 = year.parse().ok()?;
        let year = match year.len() {
            4 if (1800..2200).contains(&number) || number == 9999 => number,
            // With two digits, 1.2.10 is more likely a version.
            2 if text.contains('/') || named(month).is_some() => {
                number + if number < 50 { 2000 } else { 1900 }
            }
            _ => return None,
        };
        let month = named(month).map(|it| it as u32 + 1).or(month.parse().ok())?;
        let day = day.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse().ok()?;
        Some(iso(Date::from_ymd_opt(year, month, day)?.and_time(time)))
    };
    let thrice = |day: Option<String>| [day.clone(), day.clone(), day];
    let readings = match a.len() {
        4 if named(a).is_none() => thrice(date(a, b, c)),
        _ if named(a).is_some() => thrice(date(c, a, b)),
        _ if named(b).is_some() || day.contains('.') => thrice(date(c, b, a)),
        _ => [date(c, b, a), date(c, a, b), date(a, b, c)],
    };
    let zoned = |text: String| match (zone.is_empty(), text.len()) {
        (true, _) => text,
        (false, 10) => format!("{text} 00:00:00{zone}"),
        (false, _) => text + &zone,
    };
    readings.iter().any(Option::is_some).then(|| readings.map(|it| it.map(zoned)))
}

/// The time of day, and its offset as SQLite reads it.
fn time(text: &str) -> Option<(Time, String)> {
    if text.is_empty() {
        return Some((Time::MIN, String::new()));
    }
    let end =
        text.find(|c: char| !c.is_ascii_digit() && c != ':' && c != '.').unwrap_or(text.len());
    let (hour, rest) = text[..end].split_once(':')?;
    let hour: u8 = hour.parse().ok().filter(|it| *it < 24)?;
    let (hour, zone) = match text[end..].trim() {
        "" => (hour, String::new()),
        "am" => (hour % 12, String::new()),
        "pm" => (hour % 12 + 12, String::new()),
        "z" | "utc" => (hour, "+00:00".to_owned()),
        offset => {
            let digits = offset.strip_prefix(['+', '-'])?.replace(':', "");
            let number: u16 = format!("{digits:0<4}").parse().ok()?;
            (hour, format!("{}{:02}:{:02}", &offset[..1], number / 100, number % 100))
        }
    };
    Some((format!("{hour:02}:{rest}").parse().ok()?, zone))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_spelling_of_a_day_has_that_day_as_a_reading(days in 0..20_000u64) {
            let day = Date::from_ymd_opt(1990, 1, 1).unwrap() + chrono::Days::new(days);
            let patterns = [
                "%Y/%-m/%-d", "%Y年%-m月%-d日", "%d.%m.%Y", "%-m/%-d/%y", "%d/%m/%Y", "%d-%b-%y",
                "%B %-d, %Y", "%Y-%m-%dT00:00:00", "%m/%d/%Y 12:00 AM", "%y/%m/%d",
                "%Y/%-m/%-d 上午 12:00",
            ];
            for text in patterns.map(|pattern| day.format(pattern).to_string()) {
                prop_assert!(parse(&text).unwrap().contains(&Some(day.to_string())), "{}", text);
            }
        }

        #[test]
        fn whatever_is_read_is_a_real_day(text in "20[0-9]{2}[-/年][0-9]{1,2}[-/月][0-9 :+tzé]{1,12}") {
            for reading in parse(&text).into_iter().flatten().flatten() {
                prop_assert!(reading[..10].parse::<Date>().is_ok());
            }
        }
    }
}
