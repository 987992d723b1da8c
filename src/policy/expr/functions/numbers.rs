//! Functions of numbers and addresses, and conversions of single values.

use std::net::IpAddr;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive};
use ipnet::IpNet;

use super::collections::unless_null;
use super::{Call, Fault, Function, MANY, Returned, total};
use crate::policy::expr::operators::{self, decimal, from_truth};
use crate::value::{Number, Value};

/// Terraform's own limit on `range`.
const MAX_RANGE: usize = 1024;
const MAX_INTEGER_DIGITS: usize = 4096;

pub const ALL: &[Function] = &[
    total("abs", 1..=1, |call| decimal(call.number(0)?.decimal().abs())),
    total("ceil", 1..=1, |call| rounded(call, RoundingMode::Ceiling)),
    total("cidrcontains", 2..=2, cidrcontains),
    total("floor", 1..=1, |call| rounded(call, RoundingMode::Floor)),
    total("max", 1..=MANY, |call| {
        Ok(numbers(call.arguments)?.into_iter().max().ok_or(EMPTY)?.into())
    }),
    total("min", 1..=MANY, |call| {
        Ok(numbers(call.arguments)?.into_iter().min().ok_or(EMPTY)?.into())
    }),
    total("parseint", 2..=2, parseint),
    total("pow", 2..=2, |call| {
        let floats = call.number(0)?.decimal().to_f64().zip(call.number(1)?.decimal().to_f64());
        let power =
            floats.map(|(base, exponent)| base.powf(exponent)).filter(|power| power.is_finite());
        Ok(power
            .and_then(|power| Number::from_float(power).ok())
            .ok_or("the result is not a number")?
            .into())
    }),
    total("range", 1..=3, range),
    total("signum", 1..=1, |call| decimal(call.number(0)?.decimal().signum())),
    total("sum", 1..=1, |call| match numbers(call.list(0)?)?.as_slice() {
        [] => Err(EMPTY.into()),
        terms => decimal(terms.iter().map(Number::decimal).sum()),
    }),
    total("tobool", 1..=1, |call| {
        unless_null(call, || operators::truth(call.value(0)).map(from_truth))
    }),
    total("tonumber", 1..=1, |call| unless_null(call, || call.number(0).map(Value::Number))),
    total("tostring", 1..=1, |call| unless_null(call, || call.text(0).map(Value::String))),
];

const EMPTY: &str = "there are no numbers";

fn numbers(values: &[Value]) -> Result<Vec<Number>, Fault> {
    values.iter().map(operators::number).collect()
}

fn rounded(call: &Call<'_>, mode: RoundingMode) -> Returned {
    decimal(call.number(0)?.decimal().with_scale_round(0, mode))
}

fn parseint(call: &Call<'_>) -> Returned {
    let base = u32::try_from(call.whole(1)?).ok().filter(|base| (2..=36).contains(base));
    let (base, digits) = (base.ok_or("the base must be from 2 to 36")?, call.text(0)?);
    let is_plain = digits.len() <= MAX_INTEGER_DIGITS && !digits.contains('_');
    let parsed = is_plain.then(|| BigInt::parse_bytes(digits.as_bytes(), base)).flatten();
    decimal(parsed.ok_or("the string is not a whole number in this base")?.into())
}

fn range(call: &Call<'_>) -> Returned {
    let mut given = numbers(call.arguments)?.into_iter().map(|number| number.decimal());
    let mut next = if call.arguments.len() > 1 { given.next() } else { None }.unwrap_or_default();
    let limit = given.next().unwrap_or_default();
    let step = given.next().unwrap_or_else(|| BigDecimal::from(if limit < next { -1 } else { 1 }));
    let is_ahead = |next: &BigDecimal| (&limit - next).sign() == step.sign();
    if next != limit && !is_ahead(&next) {
        return Err("the step does not lead to the limit".into());
    }
    let mut items = Vec::new();
    while is_ahead(&next) {
        if items.len() == MAX_RANGE {
            return Err(format!("it would make more than {MAX_RANGE} numbers").into());
        }
        items.push(decimal(next.clone())?);
        next += &step;
    }
    Ok(Value::tuple(items))
}

fn cidrcontains(call: &Call<'_>) -> Returned {
    let outer: IpNet =
        call.text(0)?.parse().map_err(|_| "the first argument is not a CIDR block")?;
    let inner = call.text(1)?;
    let inner = inner.parse().or_else(|_| inner.parse::<IpAddr>().map(IpNet::from));
    let inner = inner.map_err(|_| "the second argument is not an address or a CIDR block")?;
    if outer.addr().is_ipv4() != inner.addr().is_ipv4() {
        return Err("one argument is IPv4 and the other IPv6".into());
    }
    Ok(outer.contains(&inner).into())
}
