//! The only reasons for which an edit may be lost. Each names an assumption that a history broke.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    /// An apply without trueplan left a stale record or state behind, and the edit is to the very
    /// value that this has at the place.
    Bypassed,
    /// There was no real record, and the edit is to the very value that stood in for one: the
    /// stored state's, nothing on an imported object, or what `ignore_changes` held back from the
    /// first record.
    NoRecordYet,
    /// A failed apply returned a value that never landed, and that state came to stand in. Or the
    /// provider planned no change for the edit, as if the value were there already.
    ProviderLied,
}

impl Excuse {
    pub const ALL: [Self; 3] = [Self::Bypassed, Self::NoRecordYet, Self::ProviderLied];

    /// How many edits it may cover in 100,000 histories.
    pub fn ceiling(self) -> u64 {
        match self {
            Self::Bypassed => 25,
            Self::NoRecordYet => 300,
            Self::ProviderLied => 50,
        }
    }
}
