//! The histories that a seed stands for.

use super::documents::Format;
use super::history::{Change, History, Run, Step, Unknown};
use super::object::{Attr, EMPTY, NULL, Shape, Subject};
use super::policy::{Deny, Extra, Policy, Protect, Rule};
use super::provider::{Habit, Kind, Mishap};

/// Collections come up more often, because more can happen to them.
const SUBJECTS: [Subject; 23] = {
    use Subject::*;
    [
        Image, Tier, Script, Zone, Disk, Labels, Labels, Tags, Tags, Manifest, Args, Args, Hosts,
        Containers, Containers, Containers, Listeners, Ingress, Ingress, Count, Flag, Pods, Pods,
    ]
};
const SIZE_RULES: [Rule; 4] = [Rule::None, Rule::Whole, Rule::Whole, Rule::WholeIfSmall];

/// SplitMix64, so that a seed means the same history whatever the dependencies' versions.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn letter(&mut self, choices: &str) -> char {
        self.pick(choices.as_bytes()).into()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Author {
    User,
    Owner,
}

struct Generator {
    dice: Dice,
    kind: Kind,
    inherits: bool,
    extra: Option<Extra>,
    has_second_rule: bool,
}

/// One with the rules as they act by default, and one with an argument that changes that.
pub fn histories(seed: u64) -> [History; 2] {
    [Generator::new(Dice(seed), &SUBJECTS), Generator::with_argument(Dice(!seed))].map(|mut it| {
        let (policy, steps) = (it.policy(), it.steps());
        let together = !it.has_second_rule && it.kind.holds_record() && it.dice.one_in(4);
        History { kind: it.kind, policy: Policy { together, ..policy }, steps }
    })
}

impl Generator {
    fn new(mut dice: Dice, subjects: &[Subject]) -> Self {
        let subject = dice.pick(subjects);
        let kind = Kind {
            document: None,
            habit: None,
            subject,
            legacy: subject == Subject::Script || (subject != Subject::Manifest && dice.one_in(2)),
            sends_all: dice.one_in(2),
            immutable: matches!(subject, Subject::Image | Subject::Script | Subject::Zone)
                && dice.one_in(2),
        };
        Self { has_second_rule: dice.one_in(8), dice, kind, inherits: false, extra: None }
    }

    fn with_argument(mut dice: Dice) -> Self {
        use Extra::*;
        use Subject::*;
        match dice.below(8) {
            0..2 => {
                let mut it = Self::new(dice, &[Labels, Args, Containers]);
                it.kind.document = Some(it.dice.pick(&[Format::Json, Format::Yaml]));
                Self { inherits: it.dice.one_in(6), ..it }
            }
            2..4 => {
                let subjects = [Image, Tier, Labels, Tags, Args, Hosts, Containers, Ingress];
                Self { inherits: true, ..Self::new(dice, &subjects) }
            }
            _ => {
                let extra = dice.pick(&[
                    Clamp,
                    Clamp,
                    Clamp,
                    OnRemoval,
                    OnRemoval,
                    RemovalReplaces,
                    Always,
                    Results,
                    Send,
                    OnCreate,
                ]);
                let mut it = Self::new(dice, &[if extra == Results { Zone } else { Image }]);
                it.kind.immutable &= !matches!(extra, Always | Send);
                it.kind.habit = match extra {
                    Always => Some(Habit::NeverSends),
                    Results => Some(Habit::Respells),
                    OnCreate => Some(Habit::PlansEarly),
                    _ => None,
                };
                Self { extra: Some(extra), ..it }
            }
        }
    }

    fn shape(&self) -> Shape {
        self.kind.subject.shape(Attr::Main)
    }

    fn rule(&mut self) -> Rule {
        let choices = Rule::choices(self.kind.subject);
        match if self.dice.one_in(10) { Rule::None } else { self.dice.pick(choices) } {
            // `equivalent` takes no `decode`.
            Rule::Equivalent if self.kind.document.is_some() => Rule::Whole,
            Rule::Equivalent | Rule::Reveal if self.has_second_rule => Rule::Whole,
            rule => rule,
        }
    }

    fn policy(&mut self) -> Policy {
        let denies = [Deny::Shrinking, Deny::UpdatingTheNote, Deny::Replacing, Deny::Deleting];
        let has_entries = self.shape() == Shape::Map || self.shape().is_blocks();
        let narrow = if has_entries { Protect::OneEntry } else { Protect::Main };
        let policy = Policy {
            inherits: self.inherits,
            together: false,
            extra: self.extra,
            main: self.rule(),
            second: if self.has_second_rule { self.rule() } else { Rule::None },
            size: self.dice.pick(&SIZE_RULES),
            versions: self.dice.one_in(4),
            deny: self.dice.one_in(4).then(|| self.dice.pick(&denies)),
            protect: (self.dice.one_in(5))
                .then(|| self.dice.pick(&[Protect::Size, Protect::Main, narrow])),
        };
        let Some(extra) = self.extra else { return policy };
        // Terraform refuses the framework's own spelling of a protected value, as without trueplan.
        let is_refused = extra == Extra::Results && !self.kind.legacy;
        let protect = policy.protect.filter(|it| !is_refused || *it == Protect::Size);
        Policy {
            main: Rule::None,
            second: Rule::None,
            size: Rule::None,
            versions: false,
            protect,
            ..policy
        }
    }

    /// Ends with an ordinary apply, which shows what the steps before it left behind.
    fn steps(&mut self) -> Vec<Step> {
        let ordinary = Step::Apply(Run::default());
        let starts_bare = self.kind.subject != Subject::Manifest && self.dice.one_in(8);
        let mut steps =
            Vec::from_iter(starts_bare.then_some(Step::Edit(Attr::Main, Change::Unset)));
        steps.extend((0..self.dice.below(3)).map(|_| self.edit()));
        steps.push(if self.dice.one_in(6) { Step::ApplyWithoutTrueplan } else { ordinary });
        if self.extra.is_none() && self.dice.one_in(12) {
            steps.push(Step::Import);
        }
        let undisturbed = self.dice.one_in(5);
        for _ in 0..5 + self.dice.below(5) {
            steps.extend(self.occasion());
            steps.push(self.step(undisturbed));
        }
        steps.push(ordinary);
        steps
    }

    /// Now and then, a step of the kind that the argument is about.
    fn occasion(&mut self) -> Option<Step> {
        if (self.extra.is_none() && !self.inherits) || !self.dice.one_in(3) {
            return None;
        }
        let (apply, note) = (Step::Apply(Run::default()), Change::Set(self.dice.letter("pqr")));
        let replacing = Run { force_replace: true, ..self.run(false) };
        let steps: &[Step] = match self.extra {
            None => &[Step::Apply(replacing), Step::Edit(Attr::Name, note)],
            Some(Extra::Clamp) => &[Step::Edit(Attr::Note, note), apply],
            Some(Extra::OnRemoval | Extra::RemovalReplaces) => {
                &[Step::Edit(Attr::Size, Change::Unset), apply]
            }
            Some(Extra::OnCreate) => {
                &[Step::Apply(Run { unknown: Some((Attr::Note, Unknown::Whole)), ..replacing })]
            }
            Some(Extra::Always | Extra::Results | Extra::Send) => &[apply],
        };
        Some(self.dice.pick(steps))
    }

    fn step(&mut self, undisturbed: bool) -> Step {
        let owned = self.dice.pick(&[Attr::Main, Attr::Main, Attr::Size]);
        match self.dice.below(108) {
            0..26 if !undisturbed => {
                let (attr, change) = self.outside();
                Step::Outside(attr, change)
            }
            26 if !undisturbed => Step::Vanish,
            0..48 => self.edit(),
            48..51 => Step::CatchUp(owned),
            51..57 => Step::Revert,
            57..60 => Step::Ignore(Some(owned)),
            60..63 => Step::Ignore(None),
            63..66 => Step::Refresh,
            66..70 => Step::ApplyWithoutTrueplan,
            70..72 => Step::DamageRecord,
            72..75 if self.extra.is_some() => Step::Refresh,
            72..75 if owned == Attr::Size => Step::ChangeRule(owned, self.dice.pick(&SIZE_RULES)),
            72..75 => Step::ChangeRule(owned, self.rule()),
            75 if self.extra.is_none() => Step::Import,
            76..78 if self.extra.is_none() => Step::Adopt,
            78..81 => Step::AgeRecord,
            _ => Step::Apply(self.run(undisturbed)),
        }
    }

    fn run(&mut self, undisturbed: bool) -> Run {
        use Mishap::*;
        let mishaps = [FailsAtOnce, FailsAtTheEnd, FailsAndStoresThePlan, Drops, Drops];
        let mishaps = if self.kind.legacy { &mishaps[..] } else { &mishaps[..2] };
        let unknown = self.dice.one_in(5).then(|| {
            let attr = self.dice.pick(&[Attr::Main, Attr::Main, Attr::Size, Attr::Note]);
            let parts = [Unknown::FirstKey, Unknown::FirstValue, Unknown::Whole];
            let parts = if self.shape().is_blocks() { &parts[..2] } else { &parts[..] };
            // An unknown anywhere in a document makes all of its text unknown.
            let parts = if self.kind.document.is_some() { &[Unknown::Whole] } else { parts };
            (attr, self.dice.pick(parts))
        });
        Run {
            unknown,
            meanwhile: (!undisturbed && self.dice.one_in(5)).then(|| self.outside()),
            mishap: self.dice.one_in(5).then(|| self.dice.pick(mishaps)),
            force_replace: self.dice.one_in(20),
            destroy: self.dice.one_in(30),
            plain_overrides: self.extra.is_none() && self.dice.one_in(3),
        }
    }

    fn edit(&mut self) -> Step {
        match self.dice.below(20) {
            0 => Step::Edit(Attr::Name, Change::Set(self.dice.letter("pq"))),
            1..5 => Step::Edit(Attr::Note, Change::Set(self.dice.letter("pqr"))),
            5 => Step::Edit(Attr::Size, Change::Unset),
            6..9 => Step::Edit(Attr::Size, Change::Set(self.dice.letter("2233770"))),
            9..14 if self.kind.subject == Subject::Tags => {
                let put = Change::Put(self.dice.letter("accx"), self.dice.letter("pq"));
                Step::EditDefaultTags(self.dice.pick(&[put, put, Change::Remove(0)]))
            }
            _ => Step::Edit(Attr::Main, self.change(Author::User)),
        }
    }

    fn outside(&mut self) -> (Attr, Change) {
        match self.dice.below(12) {
            0 => (Attr::Note, Change::Set(self.dice.letter("qs"))),
            1..4 => (Attr::Size, Change::Set(self.dice.letter("012379"))),
            _ => (Attr::Main, self.change(Author::Owner)),
        }
    }

    /// Users and owners prefer different keys and values, but each sometimes takes the other's.
    fn change(&mut self, author: Author) -> Change {
        let (Kind { subject, legacy, .. }, shape) = (self.kind, self.shape());
        let (keys, values) =
            if author == Author::User { ("aabbccx", "ppqqrs") } else { ("abcxxy", "pqsst") };
        let (mut key, mut value) = (self.dice.letter(keys), self.dice.letter(values));
        if author == Author::User && self.dice.one_in(3) {
            match subject {
                Subject::Zone => value.make_ascii_uppercase(),
                Subject::Ingress if legacy => key.make_ascii_uppercase(),
                Subject::Labels if legacy && self.kind.document.is_none() => value = NULL,
                _ => {}
            }
        }
        match subject {
            Subject::Flag => value = self.dice.pick(&['q', EMPTY]),
            Subject::Image | Subject::Count | Subject::Labels if self.dice.one_in(6) => {
                value = EMPTY
            }
            _ => {}
        }
        let at = self.dice.below(3);
        let always_set =
            subject == Subject::Manifest || (subject == Subject::Tier && author == Author::Owner);
        match self.dice.below(16) {
            0..3 if shape == Shape::Scalar && !always_set => Change::Unset,
            _ if shape == Shape::Scalar => Change::Set(value),
            0 if !always_set => Change::Unset,
            0..4 => Change::Remove(at),
            4 => Change::Rename(at, key),
            5..7 if shape.is_ordered() => Change::Rotate,
            7..9 if shape == Shape::BlockList => Change::Port(at, value),
            7..11 if shape == Shape::NestedList => Change::Port(at, self.dice.letter("01233557")),
            9..12 if shape.is_ordered() => Change::PutFirst(key, value),
            _ => Change::Put(key, value),
        }
    }
}
