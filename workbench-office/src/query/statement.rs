//! What a statement does with its columns, as far as its text shows. SQLite takes any text for a
//! number, so that `'1,200 boxes'` is 1.

use crate::sheet::same_name;

const OPERATORS: [&str; 5] = ["+", "-", "*", "/", "%"];
const TAKE_NUMBERS: [&str; 5] = ["sum", "avg", "total", "round", "abs"];
const TAKE_TEXT: [&str; 6] = ["substr", "substring", "length", "instr", "replace", "concat"];
/// These may stand beside an operator, and name a column only in quotes.
const KEYWORDS: [&str; 5] = ["from", "end", "then", "else", "case"];

#[derive(PartialEq)]
enum Token<'a> {
    Name(&'a str),
    Sign(&'a str),
    /// A literal or one of the keywords.
    Other,
}

pub(super) struct Statement<'a>(Vec<Token<'a>>);

impl<'a> Statement<'a> {
    pub fn new(mut rest: &'a str) -> Self {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii();
        let mut tokens = Vec::new();
        while let Some(first) = rest.chars().next() {
            let between =
                |open: usize, close| rest[open..].split_once(close).unwrap_or((&rest[open..], ""));
            let (token, after) = match first {
                '-' if rest.starts_with("--") => (None, between(2, "\n").1),
                '/' if rest.starts_with("/*") => (None, between(2, "*/").1),
                '\'' => (Some(Token::Other), between(1, "'").1),
                '"' | '`' | '[' => {
                    let (name, after) = between(1, if first == '[' { "]" } else { &rest[..1] });
                    (Some(Token::Name(name)), after)
                }
                _ if is_word(first) => {
                    let (word, after) =
                        rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
                    let is_name = !first.is_ascii_digit() && !is_one_of(word, &KEYWORDS);
                    (Some(if is_name { Token::Name(word) } else { Token::Other }), after)
                }
                // The name before a dot is a table's.
                '.' => (tokens.pop().filter(|it| !matches!(it, Token::Name(_))), &rest[1..]),
                _ => ((!first.is_whitespace()).then(|| Token::Sign(&rest[..1])), &rest[1..]),
            };
            tokens.extend(token);
            rest = after;
        }
        Self(tokens)
    }

    /// Whether a column's whole numbers must be real, so that 7 / 2 is not 3. As text, 7 would
    /// then be `7.0`.
    pub fn needs_fractions(&self, column: &str) -> bool {
        self.0.contains(&Token::Sign("/")) && (self.calculates_with(column) || !self.spells(column))
    }

    /// Whether a column of this name is an operand of arithmetic, or is summed.
    pub fn calculates_with(&self, column: &str) -> bool {
        self.applies(&OPERATORS, &TAKE_NUMBERS, column)
    }

    /// Whether the statement makes a value of its own under this name.
    pub fn defines(&self, name: &str) -> bool {
        self.0
            .windows(2)
            .any(|pair| (pair[0].is("as") || pair[0] == Token::Sign(")")) && pair[1].is(name))
    }

    fn spells(&self, column: &str) -> bool {
        self.applies(&["|"], &TAKE_TEXT, column)
            || self.0.windows(3).any(|it| {
                let is_matched = it[1..].iter().any(|it| it.is("like") || it.is("glob"));
                it[0].is(column) && (is_matched || it[1].is("as") && it[2].is("text"))
            })
    }

    fn applies(&self, operators: &[&str], functions: &[&str], column: &str) -> bool {
        let is_operator =
            |token: &Token| matches!(token, Token::Sign(it) if operators.contains(it));
        (0..self.0.len()).any(|at| match &self.0[at..] {
            [Token::Name(function), Token::Sign("("), argument, Token::Sign(")" | ","), ..]
                if is_one_of(function, functions) =>
            {
                argument.is(column)
            }
            [a, b, ..] if a.is(column) => is_operator(b),
            // A function may have the column's name, as in `1 - date(x)`.
            [_, _, Token::Sign("("), ..] => false,
            [a, b, ..] => is_operator(a) && b.is(column),
            _ => false,
        })
    }
}

impl Token<'_> {
    fn is(&self, name: &str) -> bool {
        matches!(self, Self::Name(it) if same_name(it, name))
    }
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|it| it.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_arithmetic_on_the_column_itself_counts() {
        let calculates = |sql| Statement::new(sql).calculates_with("数量");
        for sql in ["SUM( t.\"数量\" )", "2 * [数量]", "数量/(1+x)", "round(数量, 2)", "1.5-t.数量"]
        {
            assert!(calculates(sql), "{sql}");
        }
        for sql in
            ["*, 数量", "SUM(数量 = 'a')", "2 * length(数量)", "'数量+1' /* */ -- 数量\n数量"]
        {
            assert!(!calculates(sql), "{sql}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_slash_in_a_literal_never_divides(before in r#"[a数 .(*\[\]"`]{0,12}"#) {
            let sql = format!("{before} '1/2'");
            prop_assert!(!Statement::new(&sql).needs_fractions("x"));
        }
    }
}
