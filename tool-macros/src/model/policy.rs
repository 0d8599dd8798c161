//! A tool's behaviour hints, and the policies that the runtime applies around it.

use proc_macro2::Span;
use syn::{LitInt, LitStr};

use crate::faults::Faults;
use crate::syntax::Setting;

/// Durations are in milliseconds.
#[derive(Default)]
pub struct Policy {
    pub read_only: bool,
    pub idempotent: bool,
    pub destructive: bool,
    pub confirm: bool,
    pub blocking: bool,
    pub timeout: Option<u64>,
    pub retries: u32,
    /// Calls, and the period that they are counted over.
    pub rate_limit: Option<(u32, u64)>,
    pub rate_limit_per_user: Option<(u32, u64)>,
    pub cache: Option<u64>,
}

impl Policy {
    pub fn read(options: &[Setting], faults: &mut Faults) -> Self {
        let mut policy = Self::default();
        for option in options {
            faults.keep(policy.set(option));
        }
        let mut refuse = |name: &str, message: &str| {
            let option = options.iter().find(|option| option.name == name);
            faults.at(option.map_or_else(Span::call_site, Setting::span), message);
        };
        if policy.destructive && policy.read_only {
            refuse(
                "destructive",
                "a `read_only` tool cannot be `destructive`; remove one of them",
            );
        }
        if policy.retries > 0 && !policy.read_only && !policy.idempotent {
            refuse(
                "retries",
                "a retry could repeat this tool's effect; mark it `read_only` or `idempotent` if that is safe, or remove `retries`",
            );
        }
        if policy.cache.is_some() && !policy.read_only {
            refuse(
                "cache",
                "a cached call does not run, so its effect would be lost; mark the tool `read_only` if it has none, or remove `cache`",
            );
        }
        policy
    }

    fn set(&mut self, option: &Setting) -> syn::Result<()> {
        match option.name.as_str() {
            "read_only" => self.read_only = option.flag()?,
            "idempotent" => self.idempotent = option.flag()?,
            "destructive" => self.destructive = option.flag()?,
            "confirm" => self.confirm = option.flag()?,
            "blocking" => self.blocking = option.flag()?,
            "timeout" => self.timeout = Some(duration(option)?),
            "cache" => self.cache = Some(duration(option)?),
            "rate_limit" => self.rate_limit = Some(rate(option)?),
            "rate_limit_per_user" => self.rate_limit_per_user = Some(rate(option)?),
            "retries" => {
                let count: LitInt = option.value("3")?;
                let refusal = |_| {
                    syn::Error::new(count.span(), "`retries` is a small whole number, such as 3")
                };
                self.retries = count.base10_parse().map_err(refusal)?;
            }
            _ => {}
        }
        Ok(())
    }
}

fn duration(option: &Setting) -> syn::Result<u64> {
    let text: LitStr = option.value(r#""30s""#)?;
    let message =
        r#"write a whole number above zero and a unit: "500ms", "30s", "5min", "2h" or "1d""#;
    milliseconds(&text.value(), None).ok_or_else(|| syn::Error::new(text.span(), message))
}

fn rate(option: &Setting) -> syn::Result<(u32, u64)> {
    let text: LitStr = option.value(r#""10/min""#)?;
    let parse = |text: &str| {
        let (calls, period) = text.split_once('/')?;
        let calls = calls.trim().parse().ok().filter(|calls| *calls > 0)?;
        Some((calls, milliseconds(period, Some(1))?))
    };
    let message = r#"write a number of calls above zero and a period: "5/s", "10/min", "100/15min" or "1000/d""#;
    parse(&text.value()).ok_or_else(|| syn::Error::new(text.span(), message))
}

fn milliseconds(text: &str, implied_count: Option<u64>) -> Option<u64> {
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
    unit.checked_mul(count).filter(|total| *total > 0)
}
