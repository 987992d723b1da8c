//! The steps that give an object a record without an apply.

use super::history::Run;
use super::memory::Memory;
use super::object::{Attr, Object, UNUSED};
use super::places::Place;
use super::plain::{Action, Plain};
use super::world::World;

impl World {
    pub fn import(&mut self) {
        let state = self.provider.read(&Object::default());
        let Some(state) = state.filter(|_| self.kind.holds_record()) else { return };
        self.trueplan.import(&state);
        let live = self.provider.live.as_ref();
        self.memories = self.outcomes(live, live).each_ref().map(Memory::imported);
        self.note_returned();
    }

    /// Does nothing unless the object stays and every rule acts, since `adopt` otherwise spares some.
    pub fn adopt(&mut self) {
        let (resource, live) = (self.resource(Run::default()), self.provider.live.clone());
        let stored = Plain { state: self.trueplan.state(), provider: self.provider.clone() };
        let size = self.places(stored.state.as_ref(), Attr::Size);
        let (note, size) = (self.config[Attr::Note].value(), size.at(Place::Value(UNUSED)));
        let mut rules = Attr::CONFIGURABLE.into_iter().flat_map(|attr| self.policy.rules(attr));
        if !Attr::CONFIGURABLE.into_iter().any(|attr| self.records(attr))
            || stored.action(&resource) > Action::Update
            || !rules.all(|rule| rule.applies(note, size))
        {
            return;
        }
        self.trueplan.adopt(&resource, &mut self.provider);
        let outcomes = self.outcomes(live.as_ref(), live.as_ref());
        for (attr, outcome) in Attr::CONFIGURABLE.into_iter().zip(&outcomes) {
            let records = self.records(attr);
            self.memories[attr as usize].note_adoption(outcome, records);
        }
        self.note_returned();
    }
}
