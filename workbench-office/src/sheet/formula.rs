//! Finds the references, names and functions in a formula, and leaves the rest of its text alone.

use std::fmt;

use super::address::{Area, At, LAST_COLUMN, LAST_ROW, letters};

/// A row or column number in a reference, and whether it has a `$`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Line {
    pub number: u32,
    pub fixed: bool,
}

/// One end of a reference. `A:A` has no rows, and `1:1` no columns.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Corner {
    pub column: Option<Line>,
    pub row: Option<Line>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Reference {
    pub first: Corner,
    pub last: Option<Corner>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Token<'a> {
    /// The sheet as it is written, with its `!`, or nothing; and the cells.
    Reference(&'a str, Reference),
    Function,
    Name,
    /// A table's name, and what is between the brackets after it.
    Table(&'a str, &'a str),
    Other,
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || "_.\\$".contains(character)
}

impl Corner {
    fn scan(text: &str) -> (Self, &str) {
        fn line(text: &str, radix: u32, most: u32) -> (Option<Line>, &str) {
            let body = text.strip_prefix('$').unwrap_or(text);
            let digit = |c: char| match radix {
                10 => c.to_digit(10),
                _ => c.to_digit(36).filter(|it| *it > 9).map(|it| it - 9),
            };
            let digits = body.chars().map_while(digit);
            let (number, length) = digits.fold((0u32, 0), |(number, length), digit| {
                (number.saturating_mul(radix).saturating_add(digit), length + 1)
            });
            match (1..=most).contains(&number) {
                true => (Some(Line { number, fixed: body.len() < text.len() }), &body[length..]),
                false => (None, text),
            }
        }
        let (column, rest) = line(text, 26, LAST_COLUMN);
        let (row, rest) = line(rest, 10, LAST_ROW);
        (Self { column, row }, rest)
    }

    fn shape(self) -> (bool, bool) {
        (self.column.is_some(), self.row.is_some())
    }
}

impl Reference {
    /// The reference that `text` starts with, and its length.
    pub fn scan(text: &str) -> Option<(Self, usize)> {
        let ends = |rest: &str| !rest.starts_with(|c| is_word(c) || "([!".contains(c));
        let (first, rest) = Corner::scan(text);
        if let Some((last, rest)) = rest.strip_prefix(':').map(Corner::scan)
            && first.shape() == last.shape()
            && first.shape() != (false, false)
            && ends(rest)
        {
            return Some((Self { first, last: Some(last) }, text.len() - rest.len()));
        }
        (first.shape() == (true, true) && ends(rest))
            .then_some((Self { first, last: None }, text.len() - rest.len()))
    }

    pub fn area(self) -> Area {
        let (first, last) = (self.first, self.last.unwrap_or(self.first));
        let span = |a: Option<Line>, b: Option<Line>, most| {
            a.zip(b).map_or((1, most), |(a, b)| (a.number.min(b.number), a.number.max(b.number)))
        };
        let (top, bottom) = span(first.row, last.row, LAST_ROW);
        let (left, right) = span(first.column, last.column, LAST_COLUMN);
        Area { first: At { row: top, column: left }, last: At { row: bottom, column: right } }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dollar = |line: Line| if line.fixed { "$" } else { "" };
        for (before, corner) in [("", Some(self.first)), (":", self.last)] {
            let Some(corner) = corner else { break };
            f.write_str(before)?;
            if let Some(column) = corner.column {
                write!(f, "{}{}", dollar(column), letters(column.number))?;
            }
            if let Some(row) = corner.row {
                write!(f, "{}{}", dollar(row), row.number)?;
            }
        }
        Ok(())
    }
}

/// Each piece of a formula with its text. The texts add up to the formula.
pub(crate) fn tokens(mut rest: &str) -> impl Iterator<Item = (&str, Token<'_>)> {
    std::iter::from_fn(move || {
        let (length, token) = next(rest)?;
        let text;
        (text, rest) = rest.split_at(length);
        Some((text, token))
    })
}

fn next(text: &str) -> Option<(usize, Token<'_>)> {
    let word_end =
        |from: usize| text[from..].find(|c| !is_word(c)).map_or(text.len(), |n| from + n);
    let first = text.chars().next()?;
    let end = match first {
        '"' => return Some((quoted(text, '"'), Token::Other)),
        '#' => {
            return Some((word_end(1 + 2 * usize::from(text.starts_with("#N/A"))), Token::Other));
        }
        '\'' => quoted(text, '\''),
        // Another workbook's sheet, as in `[1]Prices!A1`.
        '[' => word_end(bracketed(text)),
        _ if is_word(first) => word_end(0),
        _ => return Some((first.len_utf8(), Token::Other)),
    };
    let sheet = if text[end..].starts_with('!') { &text[..=end] } else { "" };
    if let Some((reference, length)) = Reference::scan(&text[sheet.len()..]) {
        return Some((sheet.len() + length, Token::Reference(sheet, reference)));
    }
    let (word, after) = text.split_at(end);
    Some(match after.chars().next() {
        Some('!') if after.starts_with("!#") => (end + 1, Token::Other),
        Some('!') => (word_end(end + 1), Token::Name),
        Some('(') => (end, Token::Function),
        Some('[') => {
            let length = bracketed(after);
            let inside = &after[1..length];
            (end + length, Token::Table(word, inside.strip_suffix(']').unwrap_or(inside)))
        }
        _ if first.is_ascii_digit() || first == '.' => (end, Token::Other),
        _ if ["TRUE", "FALSE"].iter().any(|it| it.eq_ignore_ascii_case(word)) => {
            (end, Token::Other)
        }
        _ => (end, Token::Name),
    })
}

/// The length of the quoted text at the start, in which a doubled quote stands for one.
fn quoted(text: &str, quote: char) -> usize {
    let mut end = 0;
    while text[end..].starts_with(quote) {
        end = text[end + 1..].find(quote).map_or(text.len(), |at| end + at + 2);
    }
    end
}

fn bracketed(text: &str) -> usize {
    let mut depth = 0;
    let close = text.bytes().position(|byte| {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        depth == 0
    });
    close.map_or(text.len(), |at| at + 1)
}

/// The name in a reference's sheet, such as `'Q1 ''24'!`.
pub(crate) fn sheet_name(written: &str) -> String {
    let name = written.strip_suffix('!').unwrap_or(written);
    let inside = name.strip_prefix('\'').and_then(|it| it.strip_suffix('\''));
    inside.map_or_else(|| name.to_owned(), |it| it.replace("''", "'"))
}

/// The formula with each reference changed. One that `change` gives up becomes `#REF!`.
pub(crate) fn with_references(
    formula: &str,
    mut change: impl FnMut(&str, Reference) -> Option<Reference>,
) -> String {
    let mut result = String::with_capacity(formula.len());
    for (text, token) in tokens(formula) {
        match token {
            Token::Reference(sheet, old) => match change(sheet, old) {
                Some(new) if new == old => result += text,
                Some(new) => result += &format!("{sheet}{new}"),
                None => result += &format!("{sheet}#REF!"),
            },
            _ => result += text,
        }
    }
    result
}

/// Whether a formula has a reference into its own sheet that passes `test`.
pub(crate) fn reads(formula: &str, test: impl Fn(Reference) -> bool) -> bool {
    tokens(formula).any(|(_, token)| matches!(token, Token::Reference("", it) if test(it)))
}

/// The formula as it becomes when it is copied from one cell to another.
pub(crate) fn copied(formula: &str, from: At, to: At) -> String {
    with_references(formula, |_, mut reference| {
        for corner in [Some(&mut reference.first), reference.last.as_mut()].into_iter().flatten() {
            let lines =
                [(&mut corner.row, from.row, to.row), (&mut corner.column, from.column, to.column)];
            for (line, from, to) in lines {
                if let Some(line) = line.as_mut().filter(|line| !line.fixed) {
                    line.number = (line.number + to).checked_sub(from).filter(|it| *it > 0)?;
                }
            }
        }
        Some(reference)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn copying_moves_relative_references_and_nothing_else() {
        let formula = r#"LOG10(A1)+$B$2+'Q1 ''24'!C$3:D4&"A1"&SUM(E:E,5:6,销售!F7,T1[A1])*1E3"#;
        assert_eq!(
            copied(formula, At { row: 1, column: 1 }, At { row: 3, column: 2 }),
            r#"LOG10(B3)+$B$2+'Q1 ''24'!D$3:E6&"A1"&SUM(F:F,7:8,销售!G9,T1[A1])*1E3"#
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn tokens_add_up_to_the_formula(formula in r##"[A-C1-3$:!'"#\[\]()N/,.表 ]{0,24}"##) {
            prop_assert_eq!(tokens(&formula).map(|it| it.0).collect::<String>(), formula);
        }
    }
}
