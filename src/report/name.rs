//! What a note calls its object.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::report::Subject;
use crate::value::Text;

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Name {
    /// Where it is stored: nowhere if that is not known, and in several places if it has twins.
    pub addresses: Vec<Text>,
    pub resource_type: String,
    pub resource_id: Option<String>,
}

impl Name {
    pub fn of(subject: &Subject<'_>) -> Self {
        Self {
            addresses: subject.addresses.into(),
            resource_type: subject.resource_type.into(),
            resource_id: subject.resource_id.clone(),
        }
    }
}

/// Its address, or else its type and id.
impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.addresses.as_slice(), &self.resource_id) {
            ([], None) => f.write_str(&self.resource_type),
            ([], Some(id)) => write!(f, "{} {}", self.resource_type, id.escape_debug()),
            ([first, second, _, _, ..], _) => {
                write!(f, "{first}, {second} or one of {} more twins", self.addresses.len() - 2)
            }
            (addresses, _) => f.write_str(&addresses.join(" or ")),
        }
    }
}
