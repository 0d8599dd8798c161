//! Dates, times and time zones. Needs no settings.

mod parse;
mod zone;

use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::{Span, Unit, ZonedDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_runtime::{ToolError, tool};

use parse::Written;

/// What to do with a date.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(
    missing_docs,
    reason = "variant docs would lengthen every model's prompt"
)]
#[schemars(description = "")]
pub enum Operation {
    Now,
    Parse,
    Format,
    Convert,
    Add,
    Difference,
}

/// A moment in a time zone.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Moment {
    /// The date, time and offset, as RFC 3339. For `difference`, the start.
    pub iso: String,
    /// The IANA zone, or the offset when no zone is known.
    pub timezone: String,
    /// The day of the week, in English.
    pub weekday: String,
    /// Seconds since 1970 began in UTC.
    pub unix: i64,
    /// The moment written with `format`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formatted: Option<String>,
    /// The time from `date` to `end`, negative when `end` is earlier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
}

/// The time between two moments.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    /// As an ISO 8601 duration, in calendar units.
    pub iso: String,
    /// The same in short words, such as `1mo 3d 2h`.
    pub human: String,
    /// Whole calendar days.
    pub days: i32,
    /// Whole seconds that really pass, clock changes included.
    pub seconds: i64,
}

/// Tells the current time, or parses, formats, converts, adds to or subtracts dates.
///
/// A date with two readings, or a local time that a clock change skips or repeats, is refused.
#[tool(
    title = "Work with dates and times",
    read_only,
    open_world = false,
    rename_all = "camelCase",
    tags("time")
)]
#[expect(
    clippy::too_many_arguments,
    reason = "models fill flat parameters best"
)]
pub async fn date_time(
    /// What to do.
    #[arg(default = "now")]
    operation: Operation,
    /// Such as `2025-03-09T14:30:00-05:00`, `2025-03-09 14:30`, `March 9, 2025 2:30 PM` or Unix seconds. Now when left out.
    #[arg(max_len = 200)]
    date: Option<String>,
    /// The IANA zone, such as `Europe/Paris`, of the result and of dates that have no offset. Otherwise the date's own, or UTC.
    #[arg(max_len = 100)]
    timezone: Option<String>,
    /// For `convert`: the IANA zone to convert to.
    #[arg(max_len = 100)]
    to_timezone: Option<String>,
    /// For `add`: such as `2 days 3 hours`, `P1M` or `-90 minutes`. A month after 31 January is February's last day.
    #[arg(max_len = 200)]
    duration: Option<String>,
    /// For `difference`: the date to measure to.
    #[arg(max_len = 200)]
    end: Option<String>,
    /// A strftime pattern for the result, such as `%A %-d %B %Y, %H:%M`.
    #[arg(max_len = 200)]
    format: Option<String>,
    /// A strftime pattern that says how `date` and `end` are written, such as `%d/%m/%Y`.
    #[arg(max_len = 200)]
    input_format: Option<String>,
) -> Result<Moment, ToolError> {
    use Operation::{Add, Convert, Difference, Format, Now, Parse};
    // Models that fill in every parameter leave the unused ones empty.
    let [timezone, to_timezone, duration, end, format, input_format] =
        [timezone, to_timezone, duration, end, format, input_format]
            .map(|text| text.filter(|text| !text.is_empty()));
    let date = date.filter(|date| operation != Now || !date.is_empty());
    for (pointer, is_wrong, message) in [
        (
            "/date",
            operation == Now && date.as_deref().is_some_and(|date| date != "now"),
            "`now` takes no date; use `parse`",
        ),
        (
            "/date",
            operation == Parse && date.is_none(),
            "`parse` needs a date",
        ),
        (
            "/format",
            operation == Format && format.is_none(),
            "`format` needs a pattern",
        ),
        (
            "/duration",
            (operation == Add) != duration.is_some(),
            "`add` needs a duration, and no other operation takes one",
        ),
        (
            "/end",
            (operation == Difference) != end.is_some(),
            "`difference` needs an end, and no other operation takes one",
        ),
    ] {
        if is_wrong {
            return Err(ToolError::invalid_argument(pointer, message));
        }
    }

    let find_zone = |name: Option<String>, pointer| {
        name.map(|name| zone::find(&name))
            .transpose()
            .map_err(at(pointer))
    };
    let home = find_zone(timezone, "/timezone")?;
    let target = find_zone(to_timezone, "/toTimezone")?;
    let read = |text: &str| parse::date(text, input_format.as_deref());

    let written = date
        .as_deref()
        .map_or_else(|| Ok(Written::now()), read)
        .map_err(at("/date"))?;
    let is_local = !matches!(written, Written::Exact(_));
    if is_local && home.is_none() && (operation == Convert || target.is_some()) {
        return Err(at("/timezone")(
            "the date has no offset, so say which zone it is in".into(),
        ));
    }
    if operation == Convert && target.is_none() && (is_local || home.is_none()) {
        return Err(at("/toTimezone")(
            "`convert` needs the zone to convert to".into(),
        ));
    }

    let mut moment = written.place(home.as_ref()).map_err(at("/date"))?;
    if let Some(duration) = duration {
        moment = add(&moment, &duration).map_err(at("/duration"))?;
    }
    let difference = end
        .map(|end| {
            let end = read(&end)?;
            if is_local && home.is_none() && end.has_own_offset() {
                return Err("this has an offset and `date` has none; give `timezone`".into());
            }
            between(&moment, &end.place(Some(moment.time_zone()))?)
                .map_err(|error| error.to_string())
        })
        .transpose()
        .map_err(at("/end"))?;
    if let Some(target) = target {
        moment = moment.with_time_zone(target);
    }

    Ok(Moment {
        iso: moment
            .timestamp()
            .display_with_offset(moment.offset())
            .to_string(),
        timezone: moment.strftime("%:Q").to_string(),
        weekday: moment.strftime("%A").to_string(),
        unix: moment.timestamp().as_second(),
        formatted: format
            .map(|pattern| write(&moment, &pattern))
            .transpose()
            .map_err(at("/format"))?,
        difference,
    })
}

fn at(pointer: &'static str) -> impl Fn(String) -> ToolError {
    move |reason| ToolError::invalid_argument(pointer, reason)
}

/// Days and longer move the calendar and keep the clock time; hours and shorter really pass.
fn add(start: &ZonedDateTime, duration: &str) -> Result<ZonedDateTime, String> {
    // Single letters keep their case, since `1M` may mean a month and `1m` is a minute.
    let words = duration.split_whitespace().map(|word| {
        let is_word = word.len() > 1 && !word.contains(|c: char| c.is_ascii_digit());
        if is_word {
            word.to_lowercase()
        } else {
            word.to_owned()
        }
    });
    let span: Span = words
        .filter(|word| word != "and")
        .collect::<Vec<_>>()
        .join(" ")
        .parse()
        .map_err(|error| {
            format!("write a duration such as `2 days 3 hours`, `P1M` or `-90 minutes` ({error})")
        })?;
    let clock = span.years(0).months(0).weeks(0).days(0);
    let calendar = span
        .hours(0)
        .minutes(0)
        .seconds(0)
        .milliseconds(0)
        .microseconds(0)
        .nanoseconds(0);
    let moved = if calendar.is_zero() {
        start.clone()
    } else {
        let local = start
            .datetime()
            .checked_add(calendar)
            .map_err(|error| error.to_string())?;
        zone::place(local, start.time_zone())?
    };
    moved.checked_add(clock).map_err(|error| error.to_string())
}

fn between(start: &ZonedDateTime, end: &ZonedDateTime) -> Result<Difference, jiff::Error> {
    let span = start.until((Unit::Year, end))?;
    Ok(Difference {
        iso: span.to_string(),
        human: format!("{span:#}"),
        days: start.until((Unit::Day, end))?.get_days(),
        seconds: start.duration_until(end).as_secs(),
    })
}

fn write(moment: &ZonedDateTime, pattern: &str) -> Result<String, String> {
    // `YYYY-MM-DD` is a valid strftime pattern that prints itself.
    if !pattern.contains('%') {
        return Err("write a strftime pattern, such as `%Y-%m-%d %H:%M`".into());
    }
    BrokenDownTime::from(moment)
        .to_string_with_config(&Config::new().custom(PosixCustom::new()), pattern)
        .map_err(|error| error.to_string())
}
