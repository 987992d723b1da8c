//! What is wrong with a policy, shown with the line underlined.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::Place;

/// How many problems are written out. A file that is not a policy at all can have thousands.
const MAX_SHOWN: usize = 200;

#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    pub place: Option<Place>,
    pub hint: Option<String>,
    /// The policy can be used all the same.
    pub is_warning: bool,
}

impl Problem {
    pub fn error(place: &Place, message: impl Into<String>) -> Self {
        Self { place: Some(place.clone()), ..Self::unplaced(message) }
    }

    pub fn warning(place: &Place, message: impl Into<String>) -> Self {
        Self { is_warning: true, ..Self::error(place, message) }
    }

    pub fn unplaced(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, hint: None, is_warning: false }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        self.hint_if(Some(hint.into()))
    }

    /// Adds a hint, unless there is one already.
    pub fn hint_if(mut self, hint: Option<String>) -> Self {
        self.hint = self.hint.or(hint);
        self
    }

    pub fn render(&self, renderer: &Renderer) -> String {
        let level = if self.is_warning { Level::WARNING } else { Level::ERROR };
        let mut group = Group::with_title(level.primary_title(&self.message));
        if let Some(place) = &self.place {
            let (line, span) = place.in_line();
            let snippet = Snippet::source(line).line_start(place.line()).path(&place.file.name);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(span)));
        }
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.message(hint));
        }
        renderer.render(&[group])
    }
}

/// Every problem found. Displays without colour, in the order of the files.
#[derive(Clone, Debug, Default)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    /// `Ok(value)` if there are none.
    pub fn or<T>(self, value: T) -> Result<T, Self> {
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }

    pub fn render(&self, renderer: &Renderer) -> String {
        let mut sorted: Vec<&Problem> = self.0.iter().collect();
        sorted.sort_by_key(|problem| problem.place.as_ref().map(|at| (&at.file.name, at.start())));
        let mut parts: Vec<String> =
            sorted.iter().take(MAX_SHOWN).map(|problem| problem.render(renderer)).collect();
        if sorted.len() > MAX_SHOWN {
            parts.push(format!("and {} more", sorted.len() - MAX_SHOWN));
        }
        parts.join("\n\n")
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

impl std::error::Error for Problems {}

/// The name that `typed` is most likely a slip for, if one is near enough.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(200).collect();
    let allowed = (typed.chars().count() / 3).max(1);
    let distance = |name: &str| {
        let name = name.to_lowercase();
        let edits = strsim::osa_distance(&typed, &name);
        let is_part =
            typed.len().min(name.len()) > 3 && (name.contains(&typed) || typed.contains(&name));
        (edits <= allowed || is_part).then_some(edits)
    };
    let near = names.into_iter().filter_map(|name| Some((distance(name)?, name)));
    near.min().map(|(_, name)| name)
}

/// A hint that names the nearest of `names`, or else all of them if they are few.
pub fn did_you_mean<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let names: Vec<&str> = names.into_iter().collect();
    match nearest(typed, names.iter().copied()) {
        Some(name) => Some(format!("did you mean `{name}`?")),
        None if (1..=16).contains(&names.len()) => {
            Some(format!("choose from `{}`", names.join("`, `")))
        }
        None => None,
    }
}
