//! A deck as Markdown: a part for each slide, with its notes.

use super::{Document, chart, picture};
use crate::package::{self, Package, Relation};
use crate::xml::{self, Find, Node};
use crate::{Error, Result, markdown};

/// The slides' parts, in the order in which they are shown.
fn slides(package: &Package) -> Result<Vec<String>> {
    let main = package.main_part()?;
    let (text, relations) = (package.text(&main)?, package.relations(&main)?);
    let document = xml::parse(&text)?;
    let listed = document.root_element().each("sldIdLst").flat_map(|it| it.each("sldId"));
    let parts = listed.map(|it| package::target(&relations, it.relation()).map(str::to_owned));
    parts.collect::<Option<_>>().ok_or_else(|| Error::damaged("a slide is missing"))
}

pub(super) fn read(package: &Package) -> Result<Document> {
    let mut document = Document::default();
    for (number, part) in (1..).zip(slides(package)?) {
        let (text, relations) = (package.text(&part)?, package.relations(&part)?);
        let slide = xml::parse(&text)?;
        let root = slide.root_element();
        let title = root.below("sp").find(|it| matches!(role(*it), Some("title" | "ctrTitle")));
        let mut heading = format!("Slide {number}");
        if matches!(root.attr("show"), Some("0" | "false")) {
            heading += " (hidden)";
        }
        if let Some(text) = title.map(|it| plain(it, " ")).filter(|it| !it.is_empty()) {
            heading += &format!(": {text}");
        }
        document.heading(2, &heading);
        for shape in root.below("spTree").flat_map(shapes).filter(|it| Some(*it) != title) {
            document.block(&content(package, &relations, shape)?);
        }
        for part in package.related(&part, "notesSlide")? {
            let text = package.text(&part)?;
            let notes = xml::parse(&text)?;
            let bodies =
                notes.root().below("sp").filter(|it| matches!(role(*it), None | Some("body")));
            for text in bodies.map(|it| plain(it, "\n")).filter(|it| !it.is_empty()) {
                document.block(&format!("Notes: {text}"));
            }
        }
        for part in package.related(&part, "comments")? {
            for comment in xml::parse(&package.text(&part)?)?.root().below("cm") {
                let old = comment.child("text").and_then(|it| it.text()).unwrap_or_default();
                document.block(&format!("Comment: {old}{}", plain(comment, " ")));
            }
        }
    }
    Ok(document)
}

/// The shapes in a group, in the order that PowerPoint reads them aloud.
fn shapes<'a, 'i>(group: Node<'a, 'i>) -> Vec<Node<'a, 'i>> {
    let found = group.children().map(|child| match child.name() {
        "grpSp" | "AlternateContent" | "Choice" => shapes(child),
        "sp" | "pic" | "graphicFrame" => vec![child],
        _ => Vec::new(),
    });
    found.flatten().collect()
}

/// Which placeholder a shape fills.
fn role<'a>(shape: Node<'a, '_>) -> Option<&'a str> {
    shape.below("ph").next().map(|it| it.attr("type").unwrap_or("body"))
}

fn content(package: &Package, relations: &[Relation], shape: Node) -> Result<String> {
    if let Some(table) = shape.below("tbl").next() {
        let cells = |row: Node| row.each("tc").map(|cell| plain(cell, "<br>")).collect();
        return Ok(markdown::table(&table.each("tr").map(cells).collect::<Vec<_>>()));
    }
    if let Some(graphic) = shape.descendants().find(|it| matches!(it.name(), "chart" | "relIds")) {
        return chart::graphic(package, relations, graphic);
    }
    if shape.name() == "pic" {
        return Ok(picture(shape.below("cNvPr").next().and_then(|it| it.attr("descr"))));
    }
    let (role, mut text, mut counts) = (role(shape), String::new(), [0; 9]);
    for paragraph in shape.below("p").filter(|_| role != Some("sldNum")) {
        let (line, style) = (line(paragraph), paragraph.child("pPr"));
        if line.is_empty() {
            continue;
        }
        let has = |name| style.is_some_and(|it| it.child(name).is_some());
        let depth = style.and_then(|it| it.number("lvl")).unwrap_or(0).min(8) as usize;
        counts[depth] = if has("buAutoNum") { counts[depth] + 1 } else { 0 };
        counts[depth + 1..].fill(0);
        let label = match counts[depth] {
            0 if has("buChar") || role == Some("body") && !has("buNone") => "- ".to_owned(),
            0 => String::new(),
            count => {
                let first = style.and_then(|it| it.child("buAutoNum")?.number("startAt"));
                format!("{}. ", first.unwrap_or(1).saturating_add(count - 1))
            }
        };
        let urls = paragraph
            .below("hlinkClick")
            .filter_map(|it| package::target(relations, it.relation()));
        let urls: String = urls.map(|url| format!(" <{url}>")).collect();
        text += &format!("{}{label}{line}{urls}\n", "   ".repeat(depth));
    }
    Ok(text)
}

fn line(paragraph: Node) -> String {
    let pieces = paragraph.descendants().filter_map(|node| match node.name() {
        "t" => node.text(),
        "br" => Some("\n"),
        _ => None,
    });
    pieces.collect::<String>().trim().to_owned()
}

fn plain(shape: Node, between: &str) -> String {
    shape.below("p").map(line).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(between)
}
