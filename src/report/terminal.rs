//! What a command prints.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use annotate_snippets::Renderer;

use crate::os::{environment, streams};
use crate::policy::Problems;

/// Tells the user something on stderr, which may be closed.
pub fn say(message: impl Display) {
    _ = streams::write_lines(io::stderr().lock(), &format!("trueplan: {message}\n"));
}

/// Writes data to stdout. A reader that has had enough is no error.
pub fn print(data: impl Display) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match write!(stdout, "{data}").and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Writes problems to stderr, in colour if that is a terminal which wants it.
pub fn show(problems: &Problems) {
    let is_plain = environment::path("NO_COLOR").is_some() || !io::stderr().is_terminal();
    let renderer = if is_plain { Renderer::plain() } else { Renderer::styled() };
    if !problems.0.is_empty() {
        _ = writeln!(io::stderr(), "{}\n", problems.render(&renderer));
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
