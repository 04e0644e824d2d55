//! Replaces text in a docx or pptx, also where it is spread over runs of different formats.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::Deserialize;
use serde_json::Value as Json;

use super::in_edit;
use crate::package::Package;
use crate::xml::{self, Find, Node, Patches, escape};
use crate::{Error, Kind, Output, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Edit {
    #[serde(alias = "old")]
    find: Option<String>,
    #[serde(alias = "new")]
    replace: Option<String>,
    #[serde(default)]
    all: bool,
    #[serde(default)]
    fields: BTreeMap<String, Json>,
}

/// Ranges of a paragraph's text, in order, and what takes their place.
type Changes = Vec<(Range<usize>, String)>;

pub(super) fn edit(mut package: Package, kind: Kind, edits: Vec<Edit>) -> Result<Output> {
    let (parts, mut notes) = (parts(&package, kind)?, Vec::new());
    for (index, edit) in edits.iter().enumerate() {
        let note = match (&edit.find, &edit.replace, edit.fields.is_empty()) {
            (Some(old), Some(new), true) if !old.is_empty() => {
                replace(&mut package, &parts, old, new, edit.all)
            }
            (None, None, false) => fill(&mut package, &parts, &edit.fields),
            _ => Err(Error::invalid(include_str!("text.md"))),
        };
        notes.push(note.map_err(in_edit(index))?);
    }
    Ok(Output { bytes: package.save()?, notes })
}

/// The parts that hold text.
fn parts(package: &Package, kind: Kind) -> Result<Vec<String>> {
    let main = package.main_part()?;
    let (mut parts, beside) = match kind {
        Kind::Docx => (vec![main], &["header", "footer", "footnotes", "endnotes", "chart"][..]),
        _ => (package.related(&main, "slide")?, &["notesSlide", "chart"][..]),
    };
    for part in parts.clone() {
        for kind in beside {
            parts.extend(package.related(&part, kind)?);
        }
    }
    Ok(parts)
}

/// Whether a node is in the copy of a text box that is kept for old programs.
fn is_copy(node: Node) -> bool {
    node.ancestors().any(|it| it.name() == "Fallback")
}

fn replace(
    package: &mut Package,
    parts: &[String],
    old: &str,
    new: &str,
    all: bool,
) -> Result<String> {
    // What the two have in common at their ends keeps its formats.
    let common = |a: &mut dyn Iterator<Item = (char, char)>| {
        a.take_while(|(a, b)| a == b).map(|it| it.0.len_utf8()).sum::<usize>()
    };
    let last = old.char_indices().next_back().map_or(0, |it| it.0);
    let head = common(&mut old[..last].chars().zip(new.chars()));
    let first = head + old[head..].chars().next().map_or(0, char::len_utf8);
    let tail = common(&mut old[first..].chars().rev().zip(new[head..].chars().rev()));
    let mut count = 0;
    for part in parts {
        package.patch(part, |root| {
            Ok(rewrite(root, |paragraph, text| {
                let found = text.match_indices(old).map(|(at, _)| {
                    (at + head..at + old.len() - tail, new[head..new.len() - tail].to_owned())
                });
                let found: Changes = found.collect();
                count += if is_copy(paragraph) { 0 } else { found.len() };
                found
            }))
        })?;
    }
    match count {
        0 => Err(Error::invalid(format!(
            "{old:?} was not found. It must lie within one paragraph, without Markdown marks or list numbers."
        ))),
        2.. if !all => Err(Error::invalid(format!(
            "{old:?} occurs {count} times. Give more of the text, or \"all\": true."
        ))),
        _ => Ok(format!("Replaced {old:?} in {count} place(s).")),
    }
}

fn fill(
    package: &mut Package,
    parts: &[String],
    fields: &BTreeMap<String, Json>,
) -> Result<String> {
    let mut seen = BTreeSet::new();
    let mut value = |name: &str| {
        seen.insert(name.to_owned());
        fields.get(name).map(|it| match it {
            Json::Null => String::new(),
            Json::String(text) => text.clone(),
            other => other.to_string(),
        })
    };
    for part in parts {
        package.patch(part, |root| {
            Ok(rewrite(root, |_, text| {
                let found = text.match_indices("}}").filter_map(|(end, _)| {
                    let start =
                        text[..end].rfind("{{").filter(|it| !text[*it..end].contains('}'))?;
                    Some((start..end + 2, value(text[start + 2..end].trim())?))
                });
                found.collect()
            }))
        })?;
        package.patch(part, |root| {
            Ok(root.below("sdt").filter_map(|it| control(it, &mut value)).flatten().collect())
        })?;
    }
    let open: Vec<_> =
        seen.iter().filter(|it| !fields.contains_key(*it)).map(String::as_str).collect();
    match fields.keys().find(|name| !seen.contains(*name)) {
        Some(name) if open.is_empty() => {
            Err(Error::invalid(format!("there is no field {name:?}.")))
        }
        Some(name) => {
            Err(Error::invalid(format!("there is no field {name:?} (others: {})", open.join(", "))))
        }
        None if open.is_empty() => Ok("Filled every field.".to_owned()),
        None => Ok(format!("Fields that were not given: {}", open.join(", "))),
    }
}

/// Fills one of Word's content controls.
fn control(control: Node, value: &mut impl FnMut(&str) -> Option<String>) -> Option<Patches> {
    let (about, content) = (control.child("sdtPr")?, control.child("sdtContent")?);
    content.below("t").next()?;
    let new =
        about.val(&["tag"]).and_then(&mut *value).or_else(|| value(about.val(&["alias"])?))?;
    let texts = content
        .below("t")
        .enumerate()
        .map(|(index, node)| text_patch(node, if index == 0 { &new } else { "" }));
    // A binding would bring the old text back, and the rest would show the new as a prompt.
    let is_prompt = |it: &Node| it.name() == "rStyle" && it.attr("val") == Some("PlaceholderText");
    let stale = about
        .each("showingPlcHdr")
        .chain(about.each("dataBinding"))
        .chain(content.descendants().filter(is_prompt));
    Some(texts.chain(stale.map(|it| (it.range(), String::new()))).collect())
}

/// Applies the changes that `find` wants in each paragraph. New text takes the format of the
/// first character that it replaces.
fn rewrite(root: Node, mut find: impl FnMut(Node, &str) -> Changes) -> Patches {
    let mut patches = Vec::new();
    for paragraph in root.below("p") {
        let is_own = |node: &Node| {
            node.ancestors().find(|it| matches!(it.name(), "p" | "moveFrom" | "pPr"))
                == Some(paragraph)
        };
        let (mut text, mut nodes) = (String::new(), Vec::new());
        for node in paragraph
            .descendants()
            .filter(|it| matches!(it.name(), "t" | "tab" | "br"))
            .filter(is_own)
        {
            let start = text.len();
            text += match node.name() {
                "t" => node.text().unwrap_or_default(),
                "tab" => "\t",
                _ => "\n",
            };
            nodes.push((node, start..text.len()));
        }
        let changes = find(paragraph, &text);
        let mut carried = String::new();
        for (index, (node, own)) in nodes.iter().enumerate() {
            let touching = changes.iter().filter(|it| it.0.start < own.end && own.start < it.0.end);
            let local = touching.map(|(range, new)| {
                let cut =
                    range.start.max(own.start) - own.start..range.end.min(own.end) - own.start;
                (cut, if range.start >= own.start { new.clone() } else { String::new() })
            });
            let local: Patches = local.collect();
            if local.is_empty() && carried.is_empty() {
                continue;
            }
            let new = std::mem::take(&mut carried) + &xml::patched(&text[own.clone()], local);
            // A break on a slide stands between runs, so its replacement joins the next one.
            if node.name() != "t" && node.parent() == Some(paragraph) && index + 1 < nodes.len() {
                patches.push((node.range(), String::new()));
                carried = new;
            } else {
                patches.push(text_patch(*node, &new));
            }
        }
    }
    patches
}

/// Puts text, which may have several lines, in the place of an element.
fn text_patch(node: Node, text: &str) -> (Range<usize>, String) {
    let (p, text) = (xml::prefix(node), escape(text));
    if node.tag_name().namespace().is_some_and(|it| it.contains("drawingml")) {
        let run = node.parent().filter(|it| it.name() == "r");
        let style = run.and_then(|it| it.child("rPr")).map_or("", xml::source);
        let next = if run.is_some() {
            format!("</{p}t></{p}r><{p}br/><{p}r>{style}<{p}t>")
        } else {
            " ".to_owned()
        };
        let element = format!("<{p}t>{}</{p}t>", text.replace('\n', &next));
        return (
            node.range(),
            if node.name() == "t" { element } else { format!("<{p}r>{element}</{p}r>") },
        );
    }
    let open = format!("<{p}t xml:space=\"preserve\">");
    let text = text
        .replace('\n', &format!("</{p}t><{p}br/>{open}"))
        .replace('\t', &format!("</{p}t><{p}tab/>{open}"));
    (node.range(), format!("{open}{text}</{p}t>"))
}
