//! A worksheet's XML, opened so that its cells can change while all that is around them stays.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use super::address::{Area, At};
use super::formula;
use super::grammar::Stored;
use super::value::Value;
use crate::xml::{self, Find, escape};
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct Grid {
    /// The XML before the `dimension`'s value, if there is one.
    start: Option<String>,
    /// The XML up to the cells, and after them.
    pub head: String,
    pub tail: String,
    prefix: String,
    pub rows: BTreeMap<u32, Row>,
}

#[derive(Default, Clone)]
pub(crate) struct Row {
    pub attributes: String,
    pub cells: BTreeMap<u32, Slot>,
}

#[derive(Default, Clone)]
pub(crate) struct Slot {
    pub style: u32,
    pub formula: Option<String>,
    /// The cells that an array formula fills.
    pub array: Option<Area>,
    formula_attributes: String,
    /// The value's type and metadata, and its elements.
    attributes: String,
    body: String,
}

impl Slot {
    pub fn has_value(&self) -> bool {
        !self.body.is_empty()
    }

    /// Whether it holds a number, a date or a formula.
    pub fn is_figure(&self) -> bool {
        let is_number = !self.attributes.contains(" t=") || self.attributes.contains(" t=\"n\"");
        self.formula.is_some() || is_number && self.has_value()
    }
}

impl Grid {
    pub fn parse(text: &str) -> Result<Self> {
        let document = xml::parse(text)?;
        let root = document.root_element();
        let data =
            root.child("sheetData").ok_or_else(|| Error::invalid("the sheet has no cells"))?;
        let dimension = root.child("dimension").and_then(|it| it.attribute_node("ref"));
        let dimension =
            dimension.map(|it| it.range_value()).filter(|it| it.end < data.range().start);
        let mut grid = Self {
            start: dimension.as_ref().map(|it| text[..it.start].to_owned()),
            head: text[dimension.map_or(0, |it| it.end)..data.range().start].to_owned(),
            tail: text[data.range().end..].to_owned(),
            prefix: xml::prefix(data).to_owned(),
            rows: BTreeMap::new(),
        };
        let (mut shared, mut at) = (HashMap::new(), At { row: 0, column: 0 });
        for node in data.each("row") {
            at = At { row: node.number("r").unwrap_or(at.row + 1), column: 0 };
            let row = grid.rows.entry(at.row).or_default();
            row.attributes = xml::attributes_except(node, &["r", "spans"]);
            for cell in node.each("c") {
                at.column =
                    cell.attr("r").and_then(At::parse).map_or(at.column + 1, |it| it.column);
                let mut slot = Slot {
                    style: cell.number("s").unwrap_or(0),
                    attributes: xml::attributes_except(cell, &["r", "s"]),
                    body: cell.children().filter(|it| it.name() != "f").map(xml::source).collect(),
                    ..Slot::default()
                };
                if let Some(node) = cell.child("f") {
                    let text = node.text().unwrap_or_default();
                    // Each cell gets its own copy of a shared formula, so that any of them can change.
                    if node.attr("t") == Some("shared") {
                        let (from, text) = *shared.entry(node.attr("si")).or_insert((at, text));
                        slot.formula = Some(formula::copied(text, from, at));
                    } else {
                        slot.formula = Some(text.to_owned());
                        slot.array = node.attr("ref").and_then(Area::parse);
                        slot.formula_attributes = xml::attributes_except(node, &["ref"]);
                    }
                }
                row.cells.insert(at.column, slot);
            }
        }
        Ok(grid)
    }

    pub fn slot(&mut self, at: At) -> &mut Slot {
        self.rows.entry(at.row).or_default().cells.entry(at.column).or_default()
    }

    /// Gives a cell a new formula or none, and no value.
    pub fn reset(&mut self, at: At, formula: Option<Stored>) {
        let (slot, is_array) = (self.slot(at), formula.as_ref().is_some_and(|it| it.is_array));
        *slot = Slot {
            style: slot.style,
            formula: formula.map(|it| it.text),
            array: is_array.then_some(Area { first: at, last: at }),
            formula_attributes: if is_array { " t=\"array\"" } else { "" }.to_owned(),
            ..Slot::default()
        };
    }

    /// Sets a cell's value, or its formula's result.
    pub fn store(&mut self, at: At, value: &Value) {
        let p = self.prefix.clone();
        let slot = self.slot(at);
        let v = |text: &str| format!("<{p}v>{}</{p}v>", escape(text));
        let (kind, body) = match value {
            Value::Empty => ("", String::new()),
            Value::Text(text) if slot.formula.is_some() => (" t=\"str\"", v(text)),
            Value::Text(text) => {
                let text = escape(text);
                (
                    " t=\"inlineStr\"",
                    format!("<{p}is><{p}t xml:space=\"preserve\">{text}</{p}t></{p}is>"),
                )
            }
            Value::Bool(value) => (" t=\"b\"", v(if *value { "1" } else { "0" })),
            Value::Error(name) => (" t=\"e\"", v(name)),
            number => ("", v(&number.number().unwrap_or_default().to_string())),
        };
        // `cm` marks a formula as one that spills.
        let spills = slot.attributes.split(' ').find(|it| it.starts_with("cm="));
        slot.attributes = spills.map_or(kind.to_owned(), |it| format!(" {it}{kind}"));
        slot.body = body;
    }

    pub fn xml(&self) -> String {
        let (p, mut out) = (&self.prefix, String::new());
        if let Some(start) = &self.start {
            let columns = self.rows.values().filter_map(|row| row.cells.keys().next_back());
            let row = self.rows.keys().next_back().copied().unwrap_or(1);
            let _ = write!(
                out,
                "{start}A1:{}",
                At { row, column: columns.copied().max().unwrap_or(1) }
            );
        }
        let _ = write!(out, "{}<{p}sheetData>", self.head);
        for (&row, Row { attributes, cells }) in &self.rows {
            let _ = write!(out, "<{p}row r=\"{row}\"{attributes}>");
            for (&column, slot) in cells {
                let style =
                    if slot.style > 0 { format!(" s=\"{}\"", slot.style) } else { String::new() };
                let _ =
                    write!(out, "<{p}c r=\"{}\"{style}{}>", At { row, column }, slot.attributes);
                if let Some(formula) = &slot.formula {
                    let area = slot.array.map(|it| format!(" ref=\"{it}\"")).unwrap_or_default();
                    let _ = write!(
                        out,
                        "<{p}f{}{area}>{}</{p}f>",
                        slot.formula_attributes,
                        escape(formula)
                    );
                }
                let _ = write!(out, "{}</{p}c>", slot.body);
            }
            let _ = write!(out, "</{p}row>");
        }
        out + &format!("</{p}sheetData>{}", self.tail)
    }
}
