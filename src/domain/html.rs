//! A web page as text for a model, with its headings, lists, code and links.
//!
//! It reads tokens and builds no tree, so a hostile page costs time and memory in proportion to its size.

use html5gum::{DefaultEmitter, Token, Tokenizer};
use url::Url;

const UNSHOWN: &[&str] = &["script", "style", "noscript", "template", "svg", "iframe", "select"];
const PARAGRAPHS: &[&str] = &[
    "p",
    "title",
    "table",
    "ul",
    "ol",
    "dl",
    "blockquote",
    "section",
    "article",
    "header",
    "footer",
    "nav",
    "main",
];
const LINES: &[&str] = &["br", "div", "tr", "dt", "dd", "hr", "figcaption", "summary"];

#[derive(Default)]
struct Page {
    text: String,
    /// The element being skipped, and how many of its kind are open.
    skipping: Option<(String, usize)>,
    in_code_block: bool,
    link: Option<Url>,
}

/// `base` is what relative links are resolved against.
pub fn to_text(html: &str, base: Option<&Url>) -> String {
    let (mut emitter, mut page) = (DefaultEmitter::default(), Page::default());
    emitter.naively_switch_states(true);
    let lossy = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        match token {
            Token::StartTag(tag) => {
                let href = tag
                    .attributes
                    .get(&b"href"[..])
                    .map(|href| lossy(href))
                    .filter(|href| !href.starts_with('#'));
                let link = href.and_then(|href| Url::options().base_url(base).parse(&href).ok());
                page.open(
                    &lossy(&tag.name),
                    tag.self_closing,
                    link.filter(|url| url.scheme().starts_with("http")),
                );
            }
            Token::EndTag(tag) => page.close(&lossy(&tag.name)),
            Token::String(text) if page.skipping.is_none() => page.write(&lossy(&text)),
            _ => {}
        }
        // Each link repeats the page's address, so the text could outgrow the page.
        if page.text.len() > super::limits::OUTPUT_BYTES {
            break;
        }
    }
    page.text.trim().into()
}

fn heading_level(name: &str) -> Option<usize> {
    name.strip_prefix('h')?.parse().ok().filter(|level| (1..=6).contains(level))
}

impl Page {
    fn open(&mut self, name: &str, self_closing: bool, link: Option<Url>) {
        if let Some((skipped, depth)) = &mut self.skipping {
            *depth += usize::from(skipped == name && !self_closing);
            return;
        }
        self.break_at(name);
        match name {
            _ if UNSHOWN.contains(&name) && !self_closing => self.skipping = Some((name.into(), 1)),
            "a" if link.is_some() && !self.in_code_block => {
                self.text.push('[');
                self.link = link;
            }
            "li" => self.text.push_str("- "),
            "td" | "th" => self.write(" | "),
            "pre" => {
                self.text.push_str("```\n");
                self.in_code_block = true;
            }
            "code" if !self.in_code_block => self.text.push('`'),
            _ => self.text.extend(heading_level(name).map(|level| "#".repeat(level) + " ")),
        }
    }

    fn close(&mut self, name: &str) {
        if let Some((skipped, depth)) = self.skipping.take() {
            let depth = depth - usize::from(skipped == name);
            self.skipping = (depth > 0).then_some((skipped, depth));
            return;
        }
        match name {
            "a" => self.text.extend(self.link.take().map(|url| format!("]({url})"))),
            "pre" if std::mem::take(&mut self.in_code_block) => {
                self.end_lines(1);
                self.text.push_str("```");
            }
            "code" if !self.in_code_block => self.text.push('`'),
            _ => {}
        }
        self.break_at(name);
    }

    fn break_at(&mut self, name: &str) {
        if PARAGRAPHS.contains(&name) || name == "pre" || heading_level(name).is_some() {
            self.end_lines(2);
        } else if LINES.contains(&name) || name == "li" {
            self.end_lines(1);
        }
    }

    fn end_lines(&mut self, count: usize) {
        if self.text.ends_with("\n- ") {
            return;
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        let present = self.text.bytes().rev().take(count).take_while(|byte| *byte == b'\n').count();
        self.text.push_str(&"\n".repeat(count - present));
    }

    fn write(&mut self, text: &str) {
        for c in text.chars() {
            if self.in_code_block || !c.is_whitespace() {
                self.text.push(c);
            } else if !self.text.ends_with([' ', '\n']) {
                self.text.push(' ');
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_keeps_its_structure_and_loses_its_scripts() {
        let html = "<script>let a = '<p>';</script><h2>Orders &amp; refunds</h2><ul><li>See <a href='v2'>the\n API</a><li><code>GET</code></ul><pre>a\n  b</pre>";
        let text = to_text(html, Some(&"https://a.test/docs/".parse().unwrap()));
        assert_eq!(
            text,
            "## Orders & refunds\n\n- See [the API](https://a.test/docs/v2)\n- `GET`\n\n```\na\n  b\n```"
        );
    }
}
