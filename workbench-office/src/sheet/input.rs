//! A cell as the caller gives it.

use serde::Deserialize;
use serde_json::Value as Json;

use super::value::{Epoch, Value, from_iso};
use crate::{Error, Result};

const MAX_TEXT: usize = 32_767;

/// In JSON it is this object, or just its value.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Input {
    pub value: Json,
    /// Stays text even if it spells a date or a number.
    pub text: Option<String>,
    pub formula: Option<String>,
    pub format: Option<String>,
    pub bold: bool,
}

impl Input {
    pub fn of(json: &Json) -> Result<Self> {
        match json {
            Json::Object(_) => Self::deserialize(json).map_err(Error::invalid),
            value => Ok(Self { value: value.clone(), ..Self::default() }),
        }
    }

    pub fn value(&self, epoch: Epoch) -> Result<Value> {
        let value = match (&self.text, &self.value) {
            _ if self.formula.is_some() => Value::Empty,
            (Some(text), _) => Value::Text(text.clone()),
            (_, Json::Null) => Value::Empty,
            (_, Json::Bool(value)) => Value::Bool(*value),
            // A cell keeps 15 digits, which would spoil an ID.
            (_, Json::Number(id)) if id.as_u64().is_some_and(|it| it >= 10u64.pow(15)) => {
                Value::Text(id.to_string())
            }
            (_, Json::Number(number)) => Value::Number(number.as_f64().unwrap_or_default()),
            (_, Json::String(text)) if text.is_empty() => Value::Empty,
            (_, Json::String(text)) => {
                let days = from_iso(text).and_then(|it| epoch.days(it));
                days.map_or_else(|| Value::Text(text.clone()), |days| Value::Date(days, epoch))
            }
            _ => {
                return Err(Error::invalid(
                    "a cell is a number, text, true, false, null or {\"formula\": \"=…\"}",
                ));
            }
        };
        match &value {
            Value::Text(text) if text.chars().count() > MAX_TEXT => {
                Err(Error::invalid(format!("a cell holds at most {MAX_TEXT} characters")))
            }
            _ => Ok(value),
        }
    }

    /// The number, if it is a plain one that is given as a string, which sums would pass over.
    /// Digits with a leading zero, or as many as a phone number has, are none.
    pub fn amount(&self) -> Option<f64> {
        let text = self.value.as_str().filter(|_| self.text.is_none() && self.formula.is_none())?;
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
        let is_digits = |it: &str, most| {
            it.bytes().all(|it| it.is_ascii_digit()) && (1..=most).contains(&it.len())
        };
        let is_plain = is_digits(whole, 9) && is_digits(fraction, 6);
        let is_code = whole != "0" && whole.starts_with('0') || self.format.as_deref() == Some("@");
        (is_plain && !is_code).then(|| text.parse().ok())?
    }

    /// The format that keeps the last zero of `"12.50"`, once that has become `value`.
    pub fn typed_format(&self, value: &Value) -> Option<&'static str> {
        let text = self
            .value
            .as_str()
            .filter(|it| it.ends_with('0') && matches!(value, Value::Number(_)))?;
        "0.000000".get(..2 + text.split_once('.')?.1.len())
    }

    /// What to tell a caller who may have meant a formula.
    pub fn reminder(&self, label: &str) -> Option<String> {
        let text =
            self.value.as_str().filter(|it| it.starts_with('=') && self.formula.is_none())?;
        Some(format!(
            "{label} is the text {text:?}. A formula is given as {{\"formula\": \"=…\"}}."
        ))
    }
}

/// The number format that shows a date as one.
pub(crate) fn date_format(value: &Value) -> Option<&'static str> {
    match value {
        Value::Date(days, _) if days.fract() == 0.0 => Some("yyyy-mm-dd"),
        Value::Date(..) => Some("yyyy-mm-dd hh:mm"),
        _ => None,
    }
}
