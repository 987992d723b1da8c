//! Values that make sense only beside each other: a size and its bounds, and the weights of a split.

use super::capacity::{self, differs, is_limit};
use super::difference::Difference;
use super::naming::Naming;
use super::place::{Part, Path, Trail};
use super::words::{CAPACITY, SHARES};
use super::{Kind, Sketch};
use crate::value::Text;

/// Puts `sketch` into its group, whose rules are held back as one, and sets `together` where an
/// edit of one value must not meet the owner's others.
pub fn join(sketch: &mut Sketch, at: &Difference, naming: &Naming) {
    if sketch.form.kind != Kind::Own || capacity::number(at.values.prior).is_none() {
        return;
    }
    let above =
        |steps| Some(Trail::of(at.place.turns.get(..at.place.turns.len().checked_sub(steps)?)?));
    let (partners, topic) = match &at.place.path.0[..] {
        [list @ .., Part::Element(_), Part::Name(name)]
            if SHARES.is_in(name) && at.peers.len() > 1 =>
        {
            sketch.group = above(2);
            let path = |peer: &Text| {
                Path(
                    [list, &[Part::Element(naming.spelt(peer, at.node)), Part::Name(name.clone())]]
                        .concat(),
                )
            };
            (Vec::from_iter(at.peers.iter().map(path)), &**name)
        }
        [.., Part::Name(name)] if is_size(name) && at.node.attribute.is_some() => {
            let moved = Vec::from_iter(
                at.beside.prior.fields().keys().filter(|it| is_size(it) && differs(at, it)),
            );
            if !moved.iter().any(|it| is_limit(it, "min") || is_limit(it, "max")) {
                return;
            }
            sketch.group = above(1);
            // The maximum stays apart, so that raising it does not shrink what is running.
            let low = Vec::from_iter(moved.into_iter().filter(|it| !is_limit(it, "max")));
            if !low.contains(&name) || !low.iter().any(|it| is_limit(it, "min")) {
                return;
            }
            (low.into_iter().map(|it| at.place.path.beside(it)).collect(), "size")
        }
        _ => return,
    };
    if partners.len() > 1 {
        sketch.form.settings.retain(|(argument, _)| argument == "decode");
        sketch.set("together", "true");
        (sketch.partners, sketch.form.topic) = (partners, topic.into());
    }
}

fn is_size(name: &str) -> bool {
    CAPACITY.is_in(name) || ["min", "max"].contains(&name)
}
