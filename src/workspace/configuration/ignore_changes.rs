//! What resources have in `ignore_changes`.

use super::File;
use super::file::Body;
use super::types::words;
use crate::engine::Ignorable;

/// That of one `resource` block, by the first name of each path. `None` if it cannot be read.
pub fn of(resource: Body<'_>) -> Option<Ignorable> {
    let mut ignored = Ignorable::default();
    for lifecycle in resource.blocks("lifecycle", 0) {
        let Some(list) = lifecycle.body.argument("ignore_changes") else { continue };
        let list = list?;
        // `["*"]` is an old spelling of `all`.
        let paths = Vec::from_iter(
            list.as_array().into_iter().flatten().map(|path| words(path).into_iter().next()),
        );
        ignored.all |= !list.is_array() || paths.contains(&None);
        ignored.attributes.extend(paths.into_iter().flatten());
    }
    Some(ignored)
}

/// That of all the blocks of a type in `files`. `None` if there is none, or one cannot be read.
pub fn of_type<'f>(files: impl Iterator<Item = &'f File>, type_name: &str) -> Option<Ignorable> {
    let blocks = files.flat_map(|file| file.blocks("resource", 2));
    let mut each =
        blocks.filter(|block| block.labels.first() == Some(&type_name)).map(|block| of(block.body));
    let first = each.next()??;
    each.try_fold(first, |mut all, one| {
        let one = one?;
        all.all |= one.all;
        all.attributes.extend(one.attributes);
        Some(all)
    })
}
