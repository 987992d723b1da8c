//! Amounts with units, as exact numbers of the smallest whole unit.

use bigdecimal::BigDecimal;

use super::marked;
use crate::value::{Number, Value};

/// The unsigned decimal that starts `text`, and what follows it.
fn amount(text: &str) -> Option<(BigDecimal, &str)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (digits, rest) = text.split_at(end);
    Some((digits.parse::<Number>().ok()?.decimal(), rest))
}

fn signed(text: &str) -> (BigDecimal, &str) {
    match text.strip_prefix('-') {
        Some(rest) => ((-1).into(), rest),
        None => (1.into(), text.strip_prefix('+').unwrap_or(text)),
    }
}

fn number(decimal: BigDecimal) -> Option<Value> {
    Number::new(decimal.normalized()).ok().map(Value::Number)
}

fn power_of_ten(exponent: i64) -> BigDecimal {
    BigDecimal::new(1.into(), -exponent)
}

fn power_of_1024(prefix: &str, prefixes: [&str; 6]) -> Option<BigDecimal> {
    let position = prefixes.iter().position(|known| *known == prefix)?;
    Some((1024u64 << (10 * position)).into())
}

/// Bytes. Every unit is a power of 1024, in any case: `2g`, `2GB` and `2 GiB` are one size.
pub fn size(text: &str) -> Option<Value> {
    let (amount, unit) = amount(text)?;
    let unit = unit.strip_prefix(' ').unwrap_or(unit).to_ascii_lowercase();
    let factor = match unit.strip_suffix('b').unwrap_or(&unit) {
        "" => 1.into(),
        prefix => power_of_1024(
            prefix.strip_suffix('i').unwrap_or(prefix),
            ["k", "m", "g", "t", "p", "e"],
        )?,
    };
    number(amount * factor)
}

/// A Kubernetes quantity, in which case counts and `G` is not `Gi`.
pub fn quantity(text: &str) -> Option<Value> {
    let (sign, rest) = signed(text);
    let (amount, suffix) = amount(rest)?;
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    let factor = match (-3..).zip(decimal).find(|(_, known)| *known == suffix) {
        Some((thousands, _)) => power_of_ten(3 * thousands),
        None if suffix.starts_with(['e', 'E']) && suffix != "Ei" => {
            return text.parse().ok().map(Value::Number);
        }
        None => power_of_1024(suffix, ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"])?,
    };
    number(sign * amount * factor)
}

const MINUTE: u32 = 60;
const HOUR: u32 = 60 * MINUTE;
const DAY: u32 = 24 * HOUR;
const WEEK: u32 = 7 * DAY;

/// Seconds, from a plain number, Go's `1h30m` (with `d` and `w` too), or ISO 8601's `PT90M`.
pub fn duration(text: &str) -> Option<Value> {
    let (sign, rest) = signed(text);
    if let Some((seconds, "")) = amount(rest) {
        return number(sign * seconds);
    }
    let Some(period) = rest.strip_prefix('P') else {
        return number(sign * go_seconds(rest)?);
    };
    let (date, time) = period.split_once('T').unwrap_or((period, ""));
    if period.is_empty() || period.ends_with('T') {
        return None;
    }
    let [years, months, weeks, days] = designated(date, ['Y', 'M', 'W', 'D'])?;
    let [hours, minutes, seconds] = designated(time, ['H', 'M', 'S'])?;
    let seconds =
        number(&sign * (weeks * WEEK + days * DAY + hours * HOUR + minutes * MINUTE + seconds))?;
    // A month is no fixed number of seconds.
    let months = number(sign * (years * 12u32 + months))?;
    Some(if months.is_zero() { seconds } else { marked("period", Value::tuple([months, seconds])) })
}

fn go_seconds(mut text: &str) -> Option<BigDecimal> {
    let mut total = BigDecimal::default();
    loop {
        let (count, rest) = amount(text)?;
        let (unit, rest) =
            rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        let seconds = match unit {
            "ns" => power_of_ten(-9),
            "us" | "\u{b5}s" | "\u{3bc}s" => power_of_ten(-6),
            "ms" => power_of_ten(-3),
            "s" => 1.into(),
            "m" => MINUTE.into(),
            "h" => HOUR.into(),
            "d" => DAY.into(),
            "w" => WEEK.into(),
            _ => return None,
        };
        total += count * seconds;
        if rest.is_empty() {
            return Some(total);
        }
        text = rest;
    }
}

/// The amount before each of `letters`, which may each appear once and in that order.
fn designated<const N: usize>(mut text: &str, letters: [char; N]) -> Option<[BigDecimal; N]> {
    let amounts = letters.map(|letter| {
        let found =
            amount(text).and_then(|(count, rest)| Some((count, rest.strip_prefix(letter)?)));
        let (count, rest) = found.unwrap_or((BigDecimal::default(), text));
        text = rest;
        count
    });
    text.is_empty().then_some(amounts)
}
