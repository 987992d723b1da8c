//! The rule packs that are built in.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{File, Layer, Rule, Source, compile_sound_parts};

/// One version of a pack. Its files hold what it adds to the version before it, or replaces.
#[derive(Debug)]
pub struct Pack {
    pub name: &'static str,
    pub version: u32,
    /// The rules that are on unless `except` names them, and those off unless `include` does.
    texts: [&'static str; 2],
    /// For a version that trueplan 0.1.0 had, the SHA-256 that each text had then.
    first_digests: &'static [&'static str],
}

/// What the name of each file of a pack starts with.
pub const PACK_FILE: &str = "pack:";

macro_rules! pack {
    ($name:literal, $version:literal $(, $digest:literal)*) => {
        Pack {
            name: $name,
            version: $version,
            texts: [
                include_str!(concat!("../../policies/", $name, "/v", $version, "/default.hcl")),
                include_str!(concat!("../../policies/", $name, "/v", $version, "/optional.hcl")),
            ],
            first_digests: &[$($digest),*],
        }
    };
}

/// The versions of one pack go from oldest to newest.
pub static ALL: &[Pack] = &[
    pack!(
        "aws",
        1,
        "d1b4e49b96c9ad1dbedf15323bd8b4ffac543a51ec53461416a282ca88c59902",
        "93cb8d3ef59d028684f51685907e727afbac22ca4509015b596ee8956b2f513d"
    ),
    pack!("aws", 2),
    pack!("aws", 3),
    pack!(
        "azurerm",
        1,
        "a6d92b2900a30fff3f6cc45fda59832b58267a5dd52273a58f2bea6adf3b00cf",
        "9522ba217451bbc4bf3329bbdb25e0f4eccad5bbe48d921bf81d3b4221b51a58"
    ),
    pack!(
        "cockroach",
        1,
        "b7f77fea71682ff96d08d4edef7f99ab6070ba610fa05e3ee2f95979474af8d9",
        "2c5a6dc86084437e62a5b0104809cb405f2b5257a14f297fd5e203f91fe99155"
    ),
    pack!(
        "elastic",
        1,
        "6278e378b8ccb1a58e3dbce45dfabd0695f3216ad82d6a02416e5ccae3ccfe96",
        "2c5a6dc86084437e62a5b0104809cb405f2b5257a14f297fd5e203f91fe99155"
    ),
    pack!(
        "google",
        1,
        "154f0f4eedc81e77731da09c140056c678b0a5929171dd96004358a72debc362",
        "686e8c68df2431cfecbddd0b5a33ff02827f1c4ac30ee86d02803dbf7884632e"
    ),
    pack!("google", 2),
    pack!("google", 3),
    pack!("helm", 1),
    pack!(
        "kubernetes",
        1,
        "0eb5dc2dd2cf0f1cade8b2e214deea0d6a732f1e5a08277ea2621220dac079d4",
        "a613b131060271a0cef494e5ff926ef6c73d3067b15c52d84737177de78adbc5"
    ),
    pack!("kubernetes", 2),
    pack!("kubernetes", 3),
    pack!("vault", 1),
];

impl Pack {
    /// What this version adds to the digest of a policy that uses it. Saved plans hold that digest,
    /// so it does not depend on the texts, which may be corrected.
    pub fn digests(&self) -> impl Iterator<Item = Vec<u8>> {
        let released = self.first_digests.iter().map(|hex| {
            let pairs = (0..hex.len()).step_by(2).filter_map(|at| hex.get(at..at + 2));
            pairs.filter_map(|pair| u8::from_str_radix(pair, 16).ok()).collect()
        });
        let name = format!("pack:{}/v{}", self.name, self.version);
        released.chain(self.first_digests.is_empty().then(|| name.into_bytes()))
    }

    /// The default and the optional rules: for each label, the newest up to this version.
    pub fn rules(&self, mut read: impl FnMut(&Arc<File>) -> Vec<Rule>) -> [Vec<Rule>; 2] {
        let mut parts = [Vec::<Rule>::new(), Vec::new()];
        let is_included = |pack: &&Pack| pack.name == self.name && pack.version <= self.version;
        for pack in ALL.iter().filter(is_included) {
            let [default, optional] = pack.texts;
            let added = [("default", default), ("optional", optional)].map(|(part, text)| {
                read(&File::new(
                    &format!("{PACK_FILE}{}/v{}/{part}.hcl", pack.name, pack.version),
                    text,
                ))
            });
            let labels: BTreeSet<_> =
                added.iter().flatten().map(|rule| rule.origin.label.clone()).collect();
            for (rules, added) in parts.iter_mut().zip(added) {
                rules.retain(|older| !labels.contains(&older.origin.label));
                rules.extend(added);
            }
        }
        parts
    }

    /// [`Self::rules`] for showing, outside any policy.
    pub fn listing(&self) -> [Vec<Rule>; 2] {
        self.rules(|file| {
            compile_sound_parts(&[Source::new(&file.name, &file.text, Layer::Project)]).0.rules
        })
    }
}
