//! Dates as people and programs write them.

use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::zone;

/// Patterns for a date whose commas, ordinal endings and long names have been removed.
const DAYS: [&str; 11] = [
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%b %d %Y", "%d %b %Y", "%d-%b-%Y", "%d/%m/%Y", "%m/%d/%Y",
    "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y",
];
const TIMES: [&str; 6] = [
    "",
    " %H:%M",
    " %H:%M:%S%.f",
    " %I %p",
    " %I:%M %p",
    " %I:%M:%S %p",
];
const NAMES: [&str; 20] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "sept",
    "october",
    "november",
    "december",
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// A date with as much as its text says.
pub(super) enum Written {
    Day(Date),
    /// So many days from today, which depends on the zone.
    Relative(i8),
    Local(DateTime),
    Exact(ZonedDateTime),
}

impl Written {
    pub(super) fn now() -> Self {
        Self::at(Timestamp::now())
    }

    fn at(timestamp: Timestamp) -> Self {
        Self::Exact(timestamp.to_zoned_datetime(TimeZone::UTC))
    }

    /// Whether the text fixed an offset other than UTC, the zone of dates that have none.
    pub(super) fn has_own_offset(&self) -> bool {
        matches!(self, Self::Exact(moment) if !moment.offset().is_zero())
    }

    /// The moment in `zone`; without one, in the text's own zone or UTC.
    pub(super) fn place(self, zone: Option<&TimeZone>) -> Result<ZonedDateTime, String> {
        let home = zone.cloned().unwrap_or(TimeZone::UTC);
        match self {
            // A day starts once even where the clocks change at midnight.
            Self::Day(day) => day
                .to_zoned_datetime(home)
                .map_err(|error| error.to_string()),
            Self::Relative(days) => {
                let today = Timestamp::now().to_zoned_datetime(home).date();
                Self::Day(today.saturating_add(jiff::Span::new().days(days))).place(zone)
            }
            Self::Local(local) => zone::place(local, &home),
            Self::Exact(moment) if zone.is_some() => Ok(moment.with_time_zone(home)),
            Self::Exact(moment) => Ok(moment),
        }
    }
}

/// Reads a date by `pattern`, or else in any common form that has one meaning.
pub(super) fn date(text: &str, pattern: Option<&str>) -> Result<Written, String> {
    let text = text.trim();
    match text.to_ascii_lowercase().as_str() {
        "now" => return Ok(Written::now()),
        "yesterday" => return Ok(Written::Relative(-1)),
        "today" => return Ok(Written::Relative(0)),
        "tomorrow" => return Ok(Written::Relative(1)),
        _ => {}
    }
    if let Some(pattern) = pattern {
        return by_pattern(text, pattern)
            .map_err(|error| format!("`{text}` does not fit `{pattern}`: {error}"));
    }
    if let Some(timestamp) = unix(text) {
        return Ok(Written::at(timestamp));
    }
    let iso_error = match Pieces::parse(text) {
        Ok(pieces) => return iso(text, &pieces),
        Err(error) if text.get(4..5) == Some("-") => format!(" ({error})"),
        Err(_) => String::new(),
    };
    // JavaScript follows the offset with the zone's name in brackets.
    if let Some((exact, _)) = text
        .strip_suffix(')')
        .and_then(|text| text.split_once(" ("))
        && let Ok(exact @ Written::Exact(_)) = date(exact, None)
    {
        return Ok(exact);
    }
    if let Some(reordered) = year_before_time(text) {
        return date(&reordered, None);
    }
    if let Some((local, zone)) = split_zone(text) {
        let zone = zone::find(zone)?;
        return date(local, None)?.place(Some(&zone)).map(Written::Exact);
    }
    prose(text)?.ok_or_else(|| {
        format!("`{text}` is not a valid date in a known form; write it as `2025-03-09T14:30:00`, or give `inputFormat`{iso_error}")
    })
}

/// Seconds from 1973 to 2286, or milliseconds from 2001. Other lengths could be a year or a date.
fn unix(text: &str) -> Option<Timestamp> {
    let count = text.parse().ok()?;
    match text.len() {
        9 | 10 => Timestamp::from_second(count).ok(),
        13 => Timestamp::from_millisecond(count).ok(),
        _ => None,
    }
}

/// Reorders `Sun Mar 9 14:30:00 UTC 2025`, as `date` and `git log` write it.
fn year_before_time(text: &str) -> Option<String> {
    let mut words: Vec<&str> = text.split_whitespace().collect();
    let time = words.iter().position(|word| word.contains(':'))?;
    let is_year = |word: &&str| word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    let year = time + words[time..].iter().position(is_year)?;
    words[time..=year].rotate_right(1);
    Some(words.join(" "))
}

fn iso(text: &str, pieces: &Pieces<'_>) -> Result<Written, String> {
    let local = pieces.time().map_or(Written::Day(pieces.date()), |time| {
        Written::Local(pieces.date().to_datetime(time))
    });
    let named = pieces.to_time_zone().map_err(|error| error.to_string())?;
    match (named, pieces.to_numeric_offset()) {
        (None, None) => Ok(local),
        // jiff's own parser refuses an offset that the zone does not have at that time.
        (Some(_), Some(_)) => text
            .parse()
            .map(Written::Exact)
            .map_err(|error| error.to_string()),
        (Some(zone), None) => local.place(Some(&zone)).map(Written::Exact),
        (None, Some(offset)) => local
            .place(Some(&offset.to_time_zone()))
            .map(Written::Exact),
    }
}

/// Splits off a last word that names a zone: `UTC`, `-0500`, `Europe/Paris`, or `EST` to refuse it.
fn split_zone(text: &str) -> Option<(&str, &str)> {
    let (local, last) = text.rsplit_once(' ')?;
    let word = last.to_ascii_lowercase().replace('.', "");
    let is_name = word.len() >= 3 && NAMES.iter().any(|name| name.starts_with(&word));
    let is_prose = is_name || word == "am" || word == "pm";
    let is_zone =
        !is_prose && last.starts_with(|c: char| c.is_ascii_uppercase() || c == '+' || c == '-');
    (is_zone && local.ends_with(|c: char| c.is_ascii_digit() || "mM.".contains(c)))
        .then_some((local, last))
}

fn by_pattern(text: &str, pattern: &str) -> Result<Written, String> {
    let parts = BrokenDownTime::parse(pattern, text).map_err(|error| error.to_string())?;
    let written = if parts.timestamp().is_some() || parts.offset().is_some() {
        parts.to_zoned_datetime().map(Written::Exact)
    } else if parts.hour().is_some() {
        parts.to_datetime().map(Written::Local)
    } else {
        parts.to_date().map(Written::Day)
    }
    .map_err(|error| error.to_string())?;
    match (parts.iana_time_zone(), &written) {
        (Some(name), Written::Day(_) | Written::Local(_)) => {
            written.place(Some(&zone::find(name)?)).map(Written::Exact)
        }
        _ => Ok(written),
    }
}

/// Tries every pattern, so that a text which fits two is noticed.
fn prose(text: &str) -> Result<Option<Written>, String> {
    let plain = simplify(text);
    let weekday = if BrokenDownTime::parse_prefix("%a", &plain).is_ok() {
        "%a "
    } else {
        ""
    };
    let mut readings: Vec<DateTime> = Vec::new();
    let (mut has_time, mut contradiction) = (false, None);
    for day in DAYS
        .iter()
        .filter(|day| BrokenDownTime::parse_prefix(format!("{weekday}{day}"), &plain).is_ok())
    {
        for time in TIMES {
            let Ok(parts) = BrokenDownTime::parse(format!("{weekday}{day}{time}"), &plain) else {
                continue;
            };
            if let Some(named) = parts.weekday()
                && let Some(day) = date_without_weekday(&parts)
                && day.weekday() != named
            {
                contradiction = Some(format!(
                    "`{text}` contradicts itself: {day} is a {}",
                    day.strftime("%A")
                ));
            }
            // `%Y` would read the `24` of `1/2/24` as the year 24.
            if let Some(local) = parts
                .to_datetime()
                .ok()
                .filter(|local| local.year() >= 1000 && !readings.contains(local))
            {
                has_time = parts.hour().is_some();
                readings.push(local);
            }
        }
    }
    match readings[..] {
        [] => contradiction.map_or(Ok(None), Err),
        [local] if has_time => Ok(Some(Written::Local(local))),
        [local] => Ok(Some(Written::Day(local.date()))),
        [first, second, ..] => Err(format!(
            "`{text}` is ambiguous: it could be {} or {}; write it year first, or give `inputFormat`",
            first.date(),
            second.date()
        )),
    }
}

fn date_without_weekday(parts: &BrokenDownTime) -> Option<Date> {
    Date::new(parts.year()?, parts.month()?, parts.day()?).ok()
}

fn simplify(text: &str) -> String {
    let lower = text
        .to_lowercase()
        .replace(',', " ")
        .replace("a.m.", "am")
        .replace("p.m.", "pm")
        .replace(" noon", " 12 pm");
    let words = lower
        .split_whitespace()
        .filter(|word| !matches!(*word, "at" | "of" | "the"))
        .map(|word| {
            let word = word.trim_end_matches('.');
            let ordinal = ["st", "nd", "rd", "th"]
                .iter()
                .find_map(|ending| word.strip_suffix(ending));
            match ordinal.filter(|day| day.parse::<u8>().is_ok()) {
                Some(day) => day,
                None if NAMES.contains(&word) => &word[..3],
                None => word,
            }
        });
    words.collect::<Vec<_>>().join(" ")
}
