//! `format`, with the verbs `%v`, `%s`, `%q`, `%d`, `%f`, `%t`, `%x`, `%X`, `%o` and `%b`.

use bigdecimal::RoundingMode;
use unicode_segmentation::UnicodeSegmentation;

use super::{Call, Fault, Returned, encoding};
use crate::policy::expr::operators::{self, required};
use crate::value::Value;

const MAX_PRECISION: usize = 4096;

#[derive(Default)]
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// The `n` of `%[n]s`.
    argument: Option<usize>,
    letter: char,
}

pub fn format(call: &Call<'_>) -> Returned {
    let template = call.text(0)?;
    let (mut made, mut rest, mut next, mut highest) = (String::new(), &*template, 1, 0);
    while let Some((literal, after)) = rest.split_once('%') {
        made.push_str(literal);
        let verb;
        (verb, rest) = Verb::read(after).ok_or("the format has a malformed `%`")?;
        if verb.letter == '%' {
            made.push('%');
            continue;
        }
        let position = verb.argument.unwrap_or(next);
        let argument = call.arguments.get(position).filter(|_| position > 0);
        let argument = argument.ok_or("the format needs more arguments")?;
        call.budget.weigh(argument)?;
        call.budget.spend_bytes(verb.width.saturating_add(verb.precision.unwrap_or(0)))?;
        made.push_str(&verb.pad(verb.write(argument)?));
        (next, highest) = (position + 1, highest.max(position));
    }
    if highest + 1 < call.arguments.len() {
        return Err("the format leaves arguments unused".into());
    }
    Ok((made + rest).into())
}

fn digits(text: &str) -> (Option<usize>, &str) {
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    (digits.parse().ok(), rest)
}

impl<'a> Verb<'a> {
    fn read(text: &'a str) -> Option<(Self, &'a str)> {
        let (flags, rest) = text.split_at(text.find(|c| !"0#+- ".contains(c))?);
        let (width, mut rest) = digits(rest);
        let mut verb = Self { flags, width: width.unwrap_or(0), ..Self::default() };
        if let Some(after) = rest.strip_prefix('.') {
            (verb.precision, rest) = digits(after);
        }
        if let Some(after) = rest.strip_prefix('[') {
            (verb.argument, rest) = digits(after);
            rest = rest.strip_prefix(']')?;
        }
        let mut letters = rest.chars();
        verb.letter = letters.next()?;
        Some((verb, letters.as_str()))
    }

    fn write(&self, value: &Value) -> Result<String, Fault> {
        let cut = || {
            let length = self.precision.unwrap_or(usize::MAX);
            operators::text(value).map(|text| text.graphemes(true).take(length).collect::<String>())
        };
        let integer = || {
            let number = operators::number(value)?;
            let whole = number
                .decimal()
                .is_integer()
                .then(|| number.decimal().with_scale(0).into_bigint_and_scale().0);
            whole.ok_or_else(|| Fault::from("a whole number is required"))
        };
        let number = match self.letter {
            'v' if self.flags.contains('#') || value.to_text().is_none() => {
                return Ok(encoding::to_json(value));
            }
            'v' | 's' => return cut(),
            'q' => return Ok(encoding::to_json(&cut()?.into())),
            't' => {
                return Ok(operators::truth(value)?
                    .ok_or_else(|| required("a bool", value))?
                    .to_string());
            }
            'd' => integer()?.to_string(),
            'x' => integer()?.to_str_radix(16),
            'X' => integer()?.to_str_radix(16).to_uppercase(),
            'o' => integer()?.to_str_radix(8),
            'b' => integer()?.to_str_radix(2),
            'f' => {
                let places =
                    i64::try_from(self.precision.unwrap_or(6).min(MAX_PRECISION)).unwrap_or(0);
                operators::number(value)?
                    .decimal()
                    .with_scale_round(places, RoundingMode::HalfEven)
                    .to_plain_string()
            }
            _ => return Err("the format has a verb that is not supported".into()),
        };
        let sign = ["+", " "]
            .into_iter()
            .find(|sign| self.flags.contains(sign) && !number.starts_with('-'));
        Ok(format!("{}{number}", sign.unwrap_or_default()))
    }

    fn pad(&self, text: String) -> String {
        let missing = self.width.saturating_sub(text.graphemes(true).count());
        if self.flags.contains('-') {
            return text + &" ".repeat(missing);
        }
        if !self.flags.contains('0') {
            return " ".repeat(missing) + &text;
        }
        let is_signed = !"vsqt".contains(self.letter) && text.starts_with(['-', '+', ' ']);
        let (sign, rest) = text.split_at(usize::from(is_signed));
        format!("{sign}{}{rest}", "0".repeat(missing))
    }
}
