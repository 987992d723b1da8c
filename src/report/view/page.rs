//! One layout for the terminal and for Markdown, in which what the log says stays text.

use std::fmt::Write;

use jiff::Timestamp;

use crate::report::terminal::counted;

/// GitHub refuses a comment of more than 65,536 characters.
const MARKDOWN_BYTES: usize = 60_000;
/// Where a list of objects is wrapped.
const WIDTH: usize = 100;

pub struct Page {
    markdown: bool,
    text: String,
    /// Items that did not fit.
    cut: usize,
}

impl Page {
    pub fn new(markdown: bool) -> Self {
        Self { markdown, text: String::new(), cut: 0 }
    }

    /// Makes text from the log or a policy safe to pass to the other methods.
    ///
    /// Inside a code span Markdown has no markup, HTML, links or mentions.
    pub fn quote(&self, text: &str) -> String {
        let text = printable(text);
        if !self.markdown {
            return text;
        }
        let longest = longest_backticks(&text);
        let fence = "`".repeat(longest + 1);
        let pad = if longest > 0 || text.is_empty() { " " } else { "" };
        format!("{fence}{pad}{text}{pad}{fence}")
    }

    pub fn title(&mut self, title: &str) {
        self.head("### ", title);
    }

    pub fn heading(&mut self, heading: &str) {
        self.head("#### ", heading);
    }

    fn head(&mut self, marker: &str, heading: &str) {
        if self.is_full(heading) {
            // Or its items would stand under the heading before it.
            self.cut += 1;
        } else {
            self.block(if self.markdown { marker } else { "" }, heading);
        }
    }

    pub fn paragraph(&mut self, text: &str) {
        self.block("", text);
    }

    /// An item of a list; `depth` starts at 0.
    pub fn item(&mut self, depth: usize, item: &str) {
        if self.is_full(item) {
            self.cut += 1;
            return;
        }
        let bullet = if self.markdown { "- " } else { "  " };
        _ = writeln!(self.text, "{}{bullet}{item}", "  ".repeat(depth));
    }

    /// Text from the log or a policy, as an item for each of its lines.
    pub fn quoted_lines(&mut self, depth: usize, text: &str) {
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            self.item(depth, &self.quote(line));
        }
    }

    /// Lines of HCL, to be copied as they are.
    pub fn code(&mut self, depth: usize, text: &str) {
        let (margin, lines) = ("  ".repeat(depth + 1), Vec::from_iter(text.lines().map(printable)));
        let fence = self.markdown.then(|| "`".repeat(longest_backticks(text).max(2) + 1));
        if self.is_full(&lines.concat()) {
            self.cut += lines.len();
            return;
        }
        for line in fence.iter().chain(&lines).chain(&fence) {
            _ = writeln!(self.text, "{margin}{line}");
        }
    }

    pub fn finish(mut self) -> String {
        if self.cut > 0 {
            let lines = counted(self.cut, "more line");
            self.paragraph(&format!("{lines} did not fit. `trueplan log` shows them all."));
        }
        self.text
    }

    fn block(&mut self, marker: &str, text: &str) {
        let gap = if self.text.is_empty() { "" } else { "\n" };
        _ = writeln!(self.text, "{gap}{marker}{text}");
    }

    fn is_full(&self, next: &str) -> bool {
        self.markdown && (self.cut > 0 || self.text.len() + next.len() > MARKDOWN_BYTES)
    }
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Spells out line breaks, terminal escapes and the characters that reorder text, as JSON does.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders {
            _ = write!(shown, "\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// `words` with spaces between them, in as few lines as they fit.
pub fn wrap(words: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        let word = word.as_ref();
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    lines
}

pub fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_can_end_a_code_span_or_reach_the_terminal() {
        for (text, plain, markdown) in [
            ("@team <b>", "@team <b>", "`@team <b>`"),
            ("`a`` @b", "`a`` @b", "``` `a`` @b ```"),
            ("a\n# b", r"a\u000a# b", r"`a\u000a# b`"),
            ("\x1b[2J\u{9b}\u{202e}", r"\u001b[2J\u009b\u202e", r"`\u001b[2J\u009b\u202e`"),
            ("", "", "`  `"),
        ] {
            assert_eq!([false, true].map(|on| Page::new(on).quote(text)), [plain, markdown]);
        }
    }

    #[test]
    fn markdown_fits_a_comment_and_says_what_it_left_out() {
        let [plain, markdown] = [false, true].map(|markdown| {
            let mut page = Page::new(markdown);
            (0..1000).for_each(|_| page.item(0, &"x".repeat(97)));
            page.finish()
        });
        assert_eq!(plain.lines().count(), 1000);
        assert!(markdown.len() < 65_536);
        assert!(markdown.ends_with("400 more lines did not fit. `trueplan log` shows them all.\n"));
    }
}
