//! Whether the text of a document was edited. Two texts may read alike, as `3.1` and `3.10` do in
//! YAML, and still mean something else to whoever gets them.

use crate::engine::proposal::{Proposer, TextEdits};
use crate::engine::record::{Basis, OwnedPath, Record};
use crate::engine::truth::Truth;
use crate::engine::walk::site::Compared;
use crate::policy::{Own, Rule};

/// It goes by the texts that Terraform gave, whatever an earlier step has made of them.
pub fn edits(
    proposer: &Proposer<'_, '_>,
    (rule, own): (&Rule, &Own),
    record: Option<&Record>,
) -> TextEdits {
    let (mut edits, blank) = (TextEdits::new(), Record::default());
    if record.is_some_and(Record::is_of_earlier_release) {
        return edits;
    }
    let record = record.unwrap_or(&blank);
    // A record of version 2 has what the documents held, and not their texts.
    let is_older = OwnedPath::all(rule, own).any(|path| !record.digester(&path).is_exact);
    for path in OwnedPath::texts(rule, own) {
        let (walk, digester) = (path.walk(Compared::Config), record.digester(&path));
        let past = record.past(&path);
        // `on_edit = "keep"` serves the types that can hold no record.
        if own.keep_on_edit && past.basis == Basis::Missing {
            continue;
        }
        let mut waiting =
            vec![(proposer.facts.comparison.root.clone(), path.pattern.start(), past)];
        while let Some((site, progress, past)) = waiting.pop() {
            let text = site.config.value;
            if text == site.prior.value || !progress.is_live() {
                continue;
            }
            if progress.inside && text.as_str().is_some() {
                let edited = match past.is(Some(&digester.leaf(text))) {
                    true => Truth::No,
                    false if is_older => Truth::Unknown,
                    false => Truth::Yes,
                };
                edits.extend(site.config.position.clone().map(|at| (at, edited)));
            }
            for (child, past) in past.children(&digester, &walk, &site) {
                let below = child.advance(&path.pattern, progress);
                waiting.push((child, below, past));
            }
        }
    }
    edits
}
