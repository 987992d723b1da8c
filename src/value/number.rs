//! Numbers of any precision that remember how they arrived.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::Arc;

use bigdecimal::{BigDecimal, ToPrimitive};

use super::ValueError;

/// The most digits, and the largest power of ten, that a number may have. Arithmetic on more
/// would let a few bytes of input take minutes.
const MAX_DIGITS: usize = 4096;

/// An exact decimal. Equality and order are numeric.
#[derive(Clone, Debug)]
pub struct Number(Form);

#[derive(Clone, Debug)]
enum Form {
    /// The usual number, which takes no memory of its own. It is written in the shortest msgpack.
    Whole(i64),
    Other(Arc<Other>),
}

#[derive(Debug)]
struct Other {
    /// Normalised, so that equal numbers have equal digits.
    decimal: BigDecimal,
    /// The same number, if it is whole and fits.
    whole: Option<i64>,
    wire: Option<Box<[u8]>>,
    spelling: Option<Box<str>>,
}

impl Number {
    /// Fails on a number beyond the limits.
    pub fn new(decimal: BigDecimal) -> Result<Self, ValueError> {
        let limit = MAX_DIGITS as u64;
        if decimal.digits() > limit || decimal.fractional_digit_count().unsigned_abs() > limit {
            return Err(Self::too_long());
        }
        Ok(Self::bounded(&decimal))
    }

    fn bounded(decimal: &BigDecimal) -> Self {
        let decimal = decimal.normalized();
        match decimal.is_integer().then(|| decimal.to_i64()).flatten() {
            Some(whole) => Self(Form::Whole(whole)),
            None => Self(Form::Other(Arc::new(Other {
                decimal,
                whole: None,
                wire: None,
                spelling: None,
            }))),
        }
    }

    fn too_long() -> ValueError {
        ValueError(format!("a number has more than {MAX_DIGITS} digits"))
    }

    /// Like Terraform, takes a float to be the shortest decimal that rounds to it.
    /// An infinity becomes a number beyond every float.
    pub fn from_float(float: f64) -> Result<Self, ValueError> {
        if float.is_infinite() {
            return format!("{}e4000", float.signum()).parse();
        }
        format!("{float:e}").parse()
    }

    pub fn decimal(&self) -> BigDecimal {
        match &self.0 {
            Form::Whole(whole) => BigDecimal::from(*whole).normalized(),
            Form::Other(other) => other.decimal.clone(),
        }
    }

    /// The number, if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        match &self.0 {
            Form::Whole(whole) => Some(*whole),
            Form::Other(other) => other.whole,
        }
    }

    /// The msgpack that this number was read from, unless it is the one that would be written anyway.
    pub(super) fn wire(&self) -> Option<&[u8]> {
        match &self.0 {
            Form::Whole(_) => None,
            Form::Other(other) => other.wire.as_deref(),
        }
    }

    pub(super) fn with_wire(self, wire: &[u8]) -> Self {
        let (decimal, whole) = (self.decimal(), self.to_i64());
        Self(Form::Other(Arc::new(Other {
            decimal,
            whole,
            wire: Some(wire.into()),
            spelling: None,
        })))
    }

    /// How a document writes it, if that is not as it is displayed: `3.10`, for one.
    pub fn spelling(&self) -> Option<&str> {
        match &self.0 {
            Form::Whole(_) => None,
            Form::Other(other) => other.spelling.as_deref(),
        }
    }

    pub fn spelled(self, text: &str) -> Self {
        if self.to_string() == text {
            return self;
        }
        let (decimal, whole) = (self.decimal(), self.to_i64());
        Self(Form::Other(Arc::new(Other {
            decimal,
            whole,
            wire: None,
            spelling: Some(text.into()),
        })))
    }
}

impl From<i128> for Number {
    fn from(whole: i128) -> Self {
        whole.try_into().map_or_else(|_| Self::bounded(&whole.into()), |it| Self(Form::Whole(it)))
    }
}

impl FromStr for Number {
    type Err = ValueError;

    /// Reads a sign, digits with an optional point, and an optional exponent.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        if text.len() > 2 * MAX_DIGITS + 16 {
            return Err(Self::too_long());
        }
        let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        let unsigned = |part| str::strip_prefix(part, ['+', '-']).unwrap_or(part);
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let mantissa = unsigned(mantissa);
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let well_formed = digits(whole)
            && digits(fraction)
            && whole.len() + fraction.len() > 0
            && digits(unsigned(exponent));
        match well_formed.then(|| BigDecimal::from_str(text)) {
            Some(Ok(decimal)) => Self::new(decimal),
            _ => Err(ValueError("a number is required".into())),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i64() {
            Some(whole) => write!(f, "{whole}"),
            None => self.decimal().write_plain_string(f),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        match (self.to_i64(), other.to_i64()) {
            (None, None) => {
                self.decimal().as_bigint_and_scale() == other.decimal().as_bigint_and_scale()
            }
            (a, b) => a == b,
        }
    }
}

impl Eq for Number {}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.decimal().cmp(&other.decimal())
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.to_i64() {
            Some(whole) => whole.hash(state),
            None => self.decimal().as_bigint_and_scale().hash(state),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_does_not_count_but_every_digit_does() {
        let number = |text: &str| text.parse::<Number>().unwrap();
        assert_eq!(number("1.50"), number("15e-1"));
        assert_eq!(number("0.0"), number("-0"));
        assert_eq!(Number::from_float(0.1).unwrap(), number("0.1"));
        assert_eq!(number("1e3").to_string(), "1000");
        assert_ne!(number("12345678901234567890123"), number("12345678901234567890124"));
    }

    #[test]
    fn refuses_what_is_not_a_plain_number() {
        for text in ["", ".", "1_000", "0x10", " 1", "1e", "1.-2", "--1", "NaN", "1e999999999"] {
            assert!(text.parse::<Number>().is_err(), "{text}");
        }
    }
}
