//! The text of one HCL file, and places in it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

/// The largest file that is parsed.
pub const MAX_FILE_BYTES: usize = 4 << 20;

/// A file's text, the same however an editor saved it.
#[derive(Debug)]
pub struct File {
    pub name: String,
    pub text: String,
    line_starts: Vec<usize>,
}

impl File {
    /// Drops a byte-order mark, and ends every line, the last too, with one line feed.
    /// Accents are composed, as they are in every string that Terraform sends.
    pub fn new(name: &str, saved: &str) -> Arc<Self> {
        let mut text =
            saved.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        if !text.is_ascii() {
            text = text.nfc().collect();
        }
        if text.contains("<<") {
            text = text.split('\n').map(without_space_after_heredoc).collect::<Vec<_>>().join("\n");
        }
        text.truncate(text.trim_end_matches('\n').len());
        text.push('\n');
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Arc::new(Self { name: name.into(), text, line_starts })
    }

    /// The number, from 1, of the line that holds a byte.
    fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    fn start_of(&self, line: usize) -> usize {
        self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len())
    }
}

/// HCL refuses a space after `<<EOT`, where nobody can see it.
fn without_space_after_heredoc(line: &str) -> &str {
    let trimmed = line.trim_end_matches([' ', '\t']);
    let delimiter =
        trimmed.rsplit_once("<<").map(|(_, rest)| rest.strip_prefix('-').unwrap_or(rest));
    if delimiter.is_some_and(|name| hcl_edit::Ident::try_new(name).is_ok()) {
        trimmed
    } else {
        line
    }
}

/// A stretch of a file. Displays as `file:line:column`.
#[derive(Clone)]
pub struct Place {
    pub file: Arc<File>,
    span: Range<usize>,
}

impl Place {
    /// A span that splits a character or leaves the file is moved to the nearest that does not.
    pub fn new(file: &Arc<File>, span: Range<usize>) -> Self {
        let text = &file.text;
        let start = text.floor_char_boundary(span.start.min(text.len().saturating_sub(1)));
        Self { file: file.clone(), span: start..text.ceil_char_boundary(span.end.max(start)) }
    }

    pub fn start(&self) -> usize {
        self.span.start
    }

    pub fn line(&self) -> usize {
        self.file.line_of(self.span.start)
    }

    pub fn text(&self) -> &str {
        self.file.text.get(self.span.clone()).unwrap_or_default()
    }

    /// The line on which this starts, and the part of that line which it covers.
    pub fn in_line(&self) -> (&str, Range<usize>) {
        let line = self.line();
        let start = self.file.start_of(line);
        let text = self.file.text.get(start..self.file.start_of(line + 1)).unwrap_or_default();
        let text = text.trim_end_matches('\n');
        (text, self.span.start - start..(self.span.end - start).min(text.len()))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, span) = self.in_line();
        let column = line.get(..span.start).unwrap_or_default().chars().count() + 1;
        write!(f, "{}:{}:{column}", self.file.name, self.line())
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
