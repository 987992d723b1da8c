//! The fields that differ inside a JSON or YAML string.

use super::difference::{self, Difference, Sides};
use super::naming::{Keys, Naming};
use super::place::Place;
use crate::policy::Format;
use crate::value::Value;

/// The live and the configured document, if `at` holds both.
pub fn both(at: &Difference) -> Option<(Format, [Value; 2])> {
    let Sides { prior, config, .. } = at.values;
    // One line with a colon in it is more likely prose than YAML.
    let has_lines = prior.as_str()?.trim_end().contains('\n');
    let formats = [Format::Json].into_iter().chain(has_lines.then_some(Format::Yaml));
    formats
        .into_iter()
        .find_map(|format| Some((format, [decoded(format, prior)?, decoded(format, config)?])))
}

/// What `visit` makes of each field that differs, or else of `at` itself.
pub fn each_leaf<T>(
    at: &Difference,
    naming: &Naming,
    visit: impl Fn(&Difference, &Naming) -> T,
) -> Vec<T> {
    let inside = || {
        let (format, _) = both(at).filter(|_| !at.node.sensitive && at.place.path.is_exact())?;
        let documents =
            at.values.all().map(|text| decoded(format, text).unwrap_or_else(Value::null));
        let place =
            Place { document: Some((format.name(), at.place.path.clone())), ..at.place.clone() };
        let root = Difference::new(place, at.node.item(0), Sides::of(documents.each_ref()));

        let keyless = Naming::new(Keys::None, root.node, &[]);
        let naming = if naming.keys == Keys::All { naming } else { &keyless };
        let fields = difference::inside(root, naming);
        (!fields.is_empty()).then(|| fields.iter().map(|field| visit(field, naming)).collect())
    };
    inside().unwrap_or_else(|| vec![visit(at, naming)])
}

fn decoded(format: Format, text: &Value) -> Option<Value> {
    format.read(text.as_str()?).ok().filter(Value::is_container)
}
