//! Reads Markdown into a flat list of blocks. HTML in it stays text.

use pulldown_cmark::{Alignment, Event, Options, Parser, Tag, TagEnd};

#[derive(Clone, Default, PartialEq)]
pub struct Style {
    pub bold: bool,
    pub italic: bool,
    pub code: bool,
    pub struck: bool,
    pub link: Option<String>,
}

pub type Spans = Vec<(String, Style)>;

pub enum Content {
    Heading(usize, Spans),
    Text(Spans),
    Code(String),
    Rule,
    /// Its place among the document's images, and its caption.
    Image(usize, Spans),
    /// The first row is the header.
    Table(Vec<Alignment>, Vec<Vec<Spans>>),
}

pub struct Block {
    pub content: Content,
    pub list_depth: usize,
    pub is_quoted: bool,
    /// The bullet or number, on an item's first block.
    pub marker: Option<String>,
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    images: Vec<String>,
    spans: Spans,
    style: Style,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    quotes: usize,
    marker: Option<String>,
    table: Option<(Vec<Alignment>, Vec<Vec<Spans>>)>,
}

/// Also gives the address of each image.
pub fn read(markdown: &str) -> (Vec<Block>, Vec<String>) {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut reader = Reader::default();
    for event in Parser::new_ext(markdown.trim_start_matches('\u{feff}'), options) {
        match event {
            Event::Start(tag) => reader.open(tag),
            Event::End(tag) => reader.close(tag),
            Event::InlineHtml(tag) if tag.starts_with("<br") => reader.write("\n"),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => reader.write(&text),
            Event::Code(text) => {
                reader.spans.push((text.to_string(), Style { code: true, ..reader.style.clone() }))
            }
            Event::SoftBreak => reader.write(" "),
            Event::HardBreak => reader.write("\n"),
            Event::Rule => reader.push(Content::Rule),
            Event::TaskListMarker(done) => reader.marker = Some(if done { "☑" } else { "☐" }.into()),
            _ => {}
        }
    }
    (reader.blocks, reader.images)
}

impl Reader {
    fn write(&mut self, text: &str) {
        self.spans.push((text.into(), self.style.clone()));
    }

    fn push(&mut self, content: Content) {
        self.blocks.push(Block {
            content,
            list_depth: self.lists.len(),
            is_quoted: self.quotes > 0,
            marker: self.marker.take(),
        });
    }

    fn end_text(&mut self) {
        let spans = std::mem::take(&mut self.spans);
        if spans.iter().any(|(text, _)| !text.trim().is_empty()) {
            self.push(Content::Text(spans));
        }
    }

    fn open(&mut self, tag: Tag) {
        match tag {
            Tag::Strong => self.style.bold = true,
            Tag::Emphasis => self.style.italic = true,
            Tag::Strikethrough => self.style.struck = true,
            Tag::Link { dest_url, .. } => {
                self.style.link = ["https://", "http://", "mailto:"]
                    .iter()
                    .any(|scheme| dest_url.starts_with(scheme))
                    .then(|| dest_url.to_string())
            }
            // A cell has room for an image's caption only.
            Tag::Image { .. } if self.table.is_some() => {}
            Tag::TableHead | Tag::TableRow => {
                self.table.iter_mut().for_each(|(_, rows)| rows.push(Vec::new()))
            }
            block => {
                self.end_text();
                match block {
                    Tag::Image { dest_url, .. } => self.images.push(dest_url.to_string()),
                    Tag::Table(alignments) => self.table = Some((alignments, Vec::new())),
                    Tag::BlockQuote(_) => self.quotes += 1,
                    Tag::List(first) => self.lists.push(first),
                    Tag::Item => {
                        self.marker = Some(match self.lists.last_mut() {
                            Some(Some(next)) => format!("{}.", std::mem::replace(next, *next + 1)),
                            _ => "•".into(),
                        })
                    }
                    _ => {}
                }
            }
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong => self.style.bold = false,
            TagEnd::Emphasis => self.style.italic = false,
            TagEnd::Strikethrough => self.style.struck = false,
            TagEnd::Link => self.style.link = None,
            TagEnd::Image if self.table.is_some() => {}
            TagEnd::Image | TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::TableCell => {
                let spans = std::mem::take(&mut self.spans);
                match tag {
                    TagEnd::Image => self.push(Content::Image(self.images.len() - 1, spans)),
                    TagEnd::Heading(level) => self.push(Content::Heading(level as usize, spans)),
                    TagEnd::CodeBlock => {
                        self.push(Content::Code(spans.into_iter().map(|(text, _)| text).collect()))
                    }
                    _ => {
                        if let Some(row) = self.table.as_mut().and_then(|(_, rows)| rows.last_mut()) {
                            row.push(spans)
                        }
                    }
                }
            }
            TagEnd::Table => {
                if let Some((alignments, rows)) = self.table.take() {
                    self.push(Content::Table(alignments, rows))
                }
            }
            block => {
                self.end_text();
                match block {
                    TagEnd::BlockQuote(_) => self.quotes -= 1,
                    TagEnd::List(_) => drop(self.lists.pop()),
                    _ => {}
                }
            }
        }
    }
}
