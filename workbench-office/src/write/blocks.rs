//! Markdown as a flat list of blocks, from which pages and slides are laid out.

use pulldown_cmark::{Alignment, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::Pictures;
use super::picture::Picture;
use crate::{Error, Result};

const MAX_MARKDOWN: usize = 8 << 20;
/// A noncharacter, which stands for a `*` that the parser must not see.
const STAR: &str = "\u{FDD0}";

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Span {
    pub text: String,
    pub bold: bool,
    pub italic: bool,
    pub struck: bool,
    pub code: bool,
    pub link: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    Body,
    Heading(u8),
    Quote,
    /// With its depth, from 0.
    Bullet(u8),
    Number(u8, u64),
    /// A later paragraph of a list's item.
    Indented(u8),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Align {
    Left,
    Centre,
    Right,
}

pub(super) struct Table {
    pub aligns: Vec<Align>,
    /// The first is the header.
    pub rows: Vec<Vec<Vec<Span>>>,
}

pub(super) enum Block {
    Text(Role, Vec<Span>),
    Code { language: String, text: String },
    Table(Table),
    Picture(Picture),
    Rule,
}

impl Span {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }
}

pub(super) fn text_of(spans: &[Span]) -> String {
    spans.iter().map(|it| it.text.as_str()).collect()
}

/// The spans of a range of their joined text.
pub(super) fn slice(spans: &[Span], range: std::ops::Range<usize>) -> Vec<Span> {
    let mut end = 0;
    let cut = spans.iter().filter_map(|span| {
        let start = end;
        end += span.text.len();
        let (from, to) = (range.start.max(start), range.end.min(end));
        (from < to).then(|| Span {
            text: span.text[from - start..to - start].to_owned(),
            link: span.link.clone(),
            ..*span
        })
    });
    cut.collect()
}

#[derive(Default)]
struct Builder {
    blocks: Vec<Block>,
    spans: Vec<Span>,
    style: Span,
    /// The next number of each open list; none for bullets.
    lists: Vec<Option<u64>>,
    /// The role of the next text, if the blocks that are open do not settle it.
    role: Option<Role>,
    quotes: u32,
    rows: Vec<Vec<Vec<Span>>>,
    aligns: Vec<Alignment>,
}

pub(super) fn parse(markdown: &str, pictures: Pictures) -> Result<Vec<Block>> {
    if markdown.len() > MAX_MARKDOWN {
        return Err(Error::TooLarge("8 MiB of Markdown".to_owned()));
    }
    // The parser takes a byte order mark for text, and a bare CR for no line's end in code.
    let markdown =
        &markdown.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
    let markdown = &with_stars_hidden(markdown);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut events = Parser::new_ext(markdown, options).into_offset_iter();
    let (mut builder, mut cells_end) = (Builder::default(), 0);
    while let Some((event, source)) = events.next() {
        let mut text_until = |end: TagEnd| -> String {
            let inside = events.by_ref().map(|it| it.0).take_while(|it| *it != Event::End(end));
            inside
                .filter_map(|it| {
                    if let Event::Text(text) = it { Some(text.replace(STAR, "*")) } else { None }
                })
                .collect()
        };
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let language = if let CodeBlockKind::Fenced(name) = kind {
                    name.to_string()
                } else {
                    String::new()
                };
                let text = text_until(TagEnd::CodeBlock).trim_end().replace('\t', "    ");
                builder.add(Block::Code { language, text });
            }
            Event::Start(Tag::Image { .. }) if !builder.aligns.is_empty() => {
                return Err(Error::invalid(
                    "a picture cannot stand in a table. Put it above or below.",
                ));
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                builder.add(Block::Picture(Picture::load(
                    &dest_url.replace(STAR, "*"),
                    text_until(TagEnd::Image),
                    pictures,
                )?));
            }
            Event::End(TagEnd::TableCell) => {
                cells_end = source.end;
                builder.event(event);
            }
            // The parser drops such cells.
            Event::End(TagEnd::TableRow)
                if markdown
                    .get(cells_end..source.end)
                    .is_some_and(|rest| rest.contains(char::is_alphanumeric)) =>
            {
                return Err(Error::invalid(format!(
                    "a row has more cells than its table's header: {}\nWrite a | in a cell as \\|.",
                    markdown[source].trim().replace(STAR, "*")
                )));
            }
            other => builder.event(other),
        }
    }
    builder.flush();
    Ok(builder.blocks)
}

/// Hides the stars of `60*40*30`, `长*宽` and `138****8000`, which CommonMark takes for emphasis.
fn with_stars_hidden(markdown: &str) -> String {
    let (mut result, mut rest) = (String::with_capacity(markdown.len()), markdown);
    let mut is_open = false;
    while let Some(start) = rest.find('*') {
        result += &rest[..start];
        is_open &= !rest[..start].contains('\n');
        let after = rest[start..].trim_start_matches('*');
        let count = rest.len() - start - after.len();
        let joins = |test: fn(char) -> bool| result.ends_with(test) && after.starts_with(test);
        let is_text = match count {
            // Chinese has no space after the star that closes `*斜体*`.
            1 => joins(char::is_numeric) || joins(char::is_alphanumeric) && !is_open,
            2 => false,
            _ => joins(char::is_numeric),
        };
        if count % 2 == 1 && !is_text {
            is_open = !is_open && after.starts_with(|c: char| !c.is_whitespace());
        }
        result += &if is_text { STAR } else { "*" }.repeat(count);
        rest = after;
    }
    result + rest
}

impl Builder {
    fn event(&mut self, event: Event) {
        match event {
            Event::Html(html) | Event::InlineHtml(html) => match html.trim() {
                "<br>" | "<br/>" | "<br />" => self.text("\n"),
                other if other.starts_with("<!--") => {}
                _ => self.text(&html),
            },
            Event::Text(text) => self.text(&text.replace('\t', " ")),
            Event::Code(text) => {
                self.spans.push(Span { text: text.into_string(), code: true, ..self.style.clone() })
            }
            // Whoever writes an address on three lines wants it on three lines.
            Event::SoftBreak | Event::HardBreak => self.text("\n"),
            Event::Rule => self.add(Block::Rule),
            Event::Start(Tag::Strong) => self.style.bold = true,
            Event::End(TagEnd::Strong) => self.style.bold = false,
            Event::Start(Tag::Emphasis) => self.style.italic = true,
            Event::End(TagEnd::Emphasis) => self.style.italic = false,
            Event::Start(Tag::Strikethrough) => self.style.struck = true,
            Event::End(TagEnd::Strikethrough) => self.style.struck = false,
            Event::Start(Tag::Link { dest_url, .. }) => {
                let is_safe =
                    ["https://", "http://", "mailto:"].iter().any(|it| dest_url.starts_with(it));
                self.style.link = is_safe.then(|| dest_url.replace(STAR, "*"));
            }
            Event::End(TagEnd::Link) => self.style.link = None,
            Event::End(TagEnd::TableCell) => {
                let cell = self.take();
                self.rows.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag) {
        self.flush();
        match tag {
            Tag::Heading { level, .. } => self.role = Some(Role::Heading(level as u8)),
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let depth = self.depth();
                self.role = Some(match self.lists.last_mut() {
                    Some(Some(next)) => Role::Number(depth, std::mem::replace(next, *next + 1)),
                    _ => Role::Bullet(depth),
                });
            }
            Tag::Table(aligns) => self.aligns = aligns,
            Tag::TableHead | Tag::TableRow => self.rows.push(Vec::new()),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        self.flush();
        self.role = None;
        match tag {
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::Table => {
                let (rows, aligns) =
                    (std::mem::take(&mut self.rows), std::mem::take(&mut self.aligns));
                let aligns = aligns.iter().enumerate().map(|(column, given)| match given {
                    Alignment::Center => Align::Centre,
                    Alignment::Right => Align::Right,
                    Alignment::None if holds_figures(&rows, column) => Align::Right,
                    _ => Align::Left,
                });
                self.blocks.push(Block::Table(Table { aligns: aligns.collect(), rows }));
            }
            _ => {}
        }
    }

    fn depth(&self) -> u8 {
        self.lists.len().clamp(1, 5) as u8 - 1
    }

    fn text(&mut self, text: &str) {
        let style = &self.style;
        let looks = |it: &Span| (it.bold, it.italic, it.struck, it.code, it.link.clone());
        match self.spans.last_mut().filter(|last| looks(last) == looks(style)) {
            Some(last) => last.text += text,
            None => self.spans.push(Span { text: text.to_owned(), ..style.clone() }),
        }
    }

    /// The open spans. CommonMark takes `**注意：**正文` for plain text, which no writer means.
    fn take(&mut self) -> Vec<Span> {
        let spans = self.spans.drain(..).flat_map(|span| {
            let pieces: Vec<_> = span.text.split("**").collect();
            if span.code || span.text.is_ascii() || pieces.len() % 2 == 0 {
                return vec![span];
            }
            let piece = |(index, text): (usize, &str)| Span {
                text: text.to_owned(),
                bold: span.bold || index % 2 == 1,
                link: span.link.clone(),
                ..span
            };
            pieces.into_iter().enumerate().map(piece).collect()
        });
        spans.map(|span| Span { text: span.text.replace(STAR, "*"), ..span }).collect()
    }

    fn flush(&mut self) {
        let spans = self.take();
        if spans.iter().any(|it| !it.text.trim().is_empty()) {
            let role = self.role.take().unwrap_or(match self.quotes {
                _ if !self.lists.is_empty() => Role::Indented(self.depth()),
                0 => Role::Body,
                _ => Role::Quote,
            });
            self.blocks.push(Block::Text(role, spans));
        }
    }

    fn add(&mut self, block: Block) {
        self.flush();
        self.blocks.push(block);
    }
}

/// Whether a column has only amounts, such as `$1,200` or `35 days`. The first names the rows.
fn holds_figures(rows: &[Vec<Vec<Span>>], column: usize) -> bool {
    let is_figure = |text: String| {
        let number = text.trim_end_matches(char::is_alphabetic).trim_start_matches('-');
        let is_part = |c: char| c.is_ascii_digit() || "+−,.% ()$€£¥￥".contains(c);
        !number.is_empty() && text.len() - number.len() < 8 && number.chars().all(is_part)
    };
    let texts = rows.iter().skip(1).filter_map(|row| row.get(column)).map(|it| text_of(it));
    let mut texts = texts.filter(|it| it.contains(char::is_alphanumeric)).peekable();
    column > 0 && texts.peek().is_some() && texts.all(is_figure)
}
