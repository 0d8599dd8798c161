//! A tool's behaviour hints, and the policies that the runtime applies around it.

use std::time::Duration;

use syn::{LitInt, LitStr};
use tool_runtime_rules::{Hints, Policy, RateLimit};

use super::Kind;
use super::options::ToolOptions;
use crate::faults::Faults;
use crate::syntax::Written;

pub fn read(
    kind: Kind,
    options: &ToolOptions,
    written: &Written,
    faults: &mut Faults,
) -> (Hints, Policy) {
    let hints = Hints {
        read_only: options.read_only.or((kind != Kind::Tool).then_some(true)),
        idempotent: options.idempotent,
        destructive: options.destructive,
        open_world: options.open_world,
    };
    let policy = Policy {
        confirm: options.confirm.unwrap_or_default(),
        blocking: options.blocking.unwrap_or_default(),
        audit: options.audit.unwrap_or_default(),
        timeout: faults.check(options.timeout.as_ref(), duration),
        retries: (faults.check(options.retries.as_ref(), retries)).unwrap_or_default(),
        rate_limit: faults.check(options.rate_limit.as_ref(), rate),
        rate_limit_per_user: faults.check(options.rate_limit_per_user.as_ref(), rate),
        cache: faults.check(options.cache.as_ref(), duration),
    };
    for conflict in policy.conflicts(hints) {
        faults.at(written.span(conflict.option), conflict.advice);
    }
    (hints, policy)
}

fn retries(count: &LitInt) -> syn::Result<u32> {
    let refusal = |_| syn::Error::new(count.span(), "`retries` is a small whole number, such as 3");
    count.base10_parse().map_err(refusal)
}

fn duration(text: &LitStr) -> syn::Result<Duration> {
    let message =
        r#"write a whole number above zero and a unit: "500ms", "30s", "5min", "2h" or "1d""#;
    period(&text.value(), None).ok_or_else(|| syn::Error::new(text.span(), message))
}

fn rate(text: &LitStr) -> syn::Result<RateLimit> {
    let parse = |text: &str| {
        let (calls, per) = text.split_once('/')?;
        let calls = calls.trim().parse().ok().filter(|calls| *calls > 0)?;
        period(per, Some(1)).map(|per| RateLimit { calls, per })
    };
    let message = r#"write a number of calls above zero and a period: "5/s", "10/min", "100/15min" or "1000/d""#;
    parse(&text.value()).ok_or_else(|| syn::Error::new(text.span(), message))
}

fn period(text: &str, implied_count: Option<u64>) -> Option<Duration> {
    let text = text.trim();
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let count = if count.is_empty() {
        implied_count?
    } else {
        count.parse().ok()?
    };
    let unit: u64 = match unit.trim_start() {
        "ms" => 1,
        "s" | "sec" | "second" | "seconds" => 1_000,
        "m" | "min" | "minute" | "minutes" => 60_000,
        "h" | "hour" | "hours" => 3_600_000,
        "d" | "day" | "days" => 86_400_000,
        _ => return None,
    };
    let milliseconds = unit.checked_mul(count).filter(|total| *total > 0);
    milliseconds.map(Duration::from_millis)
}
