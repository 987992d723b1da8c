//! Export of spans over OTLP.

pub struct Tracing;

impl Tracing {
    pub fn from_env() -> Self {
        Self
    }

    pub fn root(&self, span: &tracing::Span) {
        let _ = span;
    }

    pub fn finish(self) {}
}

pub fn trace_id(_span: &tracing::Span) -> Option<String> {
    None
}

pub fn child_env(_span: &tracing::Span) -> Vec<(String, String)> {
    Vec::new()
}
