//! Compares the keywords that hold no schema: bounds, lengths, formats and lists of values.

use serde_json::Value;

use super::inclusion::Case;
use crate::format::Format;
use crate::json::Decimal;
use crate::types::Types;

pub(super) struct Undecided;

/// Words for the values of the case that a keyword refuses, if there may be any.
pub(super) fn refused(
    case: Case<'_, '_>,
    keyword: &str,
    value: &Value,
) -> Result<Option<String>, Undecided> {
    let (follows, words) = match keyword {
        "enum" | "const" => (false, "a value that is not listed".into()),
        "minimum" => (
            is_bounded(case, keyword, value)?,
            format!("a number below {value}"),
        ),
        "maximum" => (
            is_bounded(case, keyword, value)?,
            format!("a number above {value}"),
        ),
        "exclusiveMinimum" => (
            is_bounded(case, keyword, value)?,
            format!("{value} or less"),
        ),
        "exclusiveMaximum" => (
            is_bounded(case, keyword, value)?,
            format!("{value} or more"),
        ),
        "multipleOf" => {
            let step = decimal(value).ok_or(Undecided)?;
            let whole = (case.kind == Types::INTEGER).then(|| Decimal::new("1"));
            let own = case.parts.iter().filter_map(|part| decimal(&part[keyword]));
            let follows = own
                .chain(whole)
                .any(|own| own.is_multiple_of(&step) == Some(true));
            (
                follows,
                format!("a number that is not a multiple of {value}"),
            )
        }
        "minLength" | "minItems" | "minProperties" => {
            let least = case.counts(keyword).max().unwrap_or(0);
            (
                least >= value.as_u64().ok_or(Undecided)?,
                counted(case, "fewer", value),
            )
        }
        "maxLength" | "maxItems" | "maxProperties" => {
            let most = case.counts(keyword).min().unwrap_or(u64::MAX);
            (
                most <= value.as_u64().ok_or(Undecided)?,
                counted(case, "more", value),
            )
        }
        "uniqueItems" => (*value == false, "an array with equal items".into()),
        "format" => {
            let is_enforced = value.as_str().and_then(Format::named).is_some();
            (!is_enforced, format!("text that lacks the format {value}"))
        }
        "pattern" if case.parts.iter().all(|part| part.get(keyword).is_none()) => {
            (false, format!("text that does not match {value}"))
        }
        _ => return Err(Undecided),
    };
    Ok((!follows).then_some(words))
}

fn counted(case: Case<'_, '_>, relation: &str, count: &Value) -> String {
    let (noun, unit) = match case.kind {
        Types::STRING => ("text", "character"),
        Types::ARRAY => ("an array", "item"),
        _ => ("an object", "key"),
    };
    let plural = if *count == 1 { "" } else { "s" };
    format!("{noun} of {relation} than {count} {unit}{plural}")
}

/// Whether the case has a bound on the same side that is at least as tight.
fn is_bounded(case: Case<'_, '_>, keyword: &str, value: &Value) -> Result<bool, Undecided> {
    let is_upper = keyword.ends_with("aximum");
    let names = match is_upper {
        true => ["maximum", "exclusiveMaximum"],
        false => ["minimum", "exclusiveMinimum"],
    };
    // For integers, "less than 5" is "at most 4".
    let bound = |name: &str, value: &Value| {
        let (limit, is_exclusive) = (decimal(value)?, name == names[1]);
        let inward = if is_upper { -1 } else { 1 };
        Some(
            match limit
                .to_i128()
                .filter(|_| is_exclusive && case.kind == Types::INTEGER)
            {
                Some(whole) => (
                    Decimal::new(&whole.saturating_add(inward).to_string()),
                    false,
                ),
                None => (limit, is_exclusive),
            },
        )
    };
    let (limit, is_exclusive) = bound(keyword, value).ok_or(Undecided)?;
    let mut own = (case.parts.iter())
        .flat_map(|part| names.map(|name| bound(name, &part[name])))
        .flatten();
    Ok(own.any(|(own, own_is_exclusive)| match own == limit {
        true => own_is_exclusive || !is_exclusive,
        false => (own < limit) == is_upper,
    }))
}

fn decimal(value: &Value) -> Option<Decimal> {
    Some(Decimal::new(&value.as_number()?.to_string()))
}
