//! Time zones by name, and local times within them.

use jiff::ZonedDateTime;
use jiff::civil::DateTime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{AmbiguousOffset, TimeZone};

/// Finds an IANA zone, or a fixed offset such as `+05:30` or `UTC-3`.
pub(super) fn find(name: &str) -> Result<TimeZone, String> {
    let name = name.trim();
    let upper = name.to_ascii_uppercase();
    let offset = upper.trim_start_matches("UTC").trim_start_matches("GMT");
    if !name.is_empty() && matches!(offset, "" | "Z") {
        return Ok(TimeZone::UTC);
    }
    if offset.starts_with(['+', '-']) {
        let (sign, digits) = offset.split_at(1);
        let padding = if digits.find(':').unwrap_or(digits.len()) == 1 {
            "0"
        } else {
            ""
        };
        return DateTimeParser::new()
            .parse_time_zone(format!("{sign}{padding}{digits}"))
            .map_err(|error| error.to_string());
    }
    // The database has `EST`, but without the summer time that people who write it mean.
    if name.len() <= 4 {
        return Err(format!(
            "`{name}` can mean several zones; give an IANA name such as `America/New_York`"
        ));
    }
    TimeZone::get(&name.replace(' ', "_"))
        .ok()
        .filter(|zone| !zone.is_unknown())
        .ok_or_else(|| format!("`{name}` is not an IANA time zone such as `Europe/Paris`"))
}

/// The one moment at which the clocks of `zone` show `local`.
pub(super) fn place(local: DateTime, zone: &TimeZone) -> Result<ZonedDateTime, String> {
    let name = zone.iana_name().unwrap_or("this zone");
    let candidates = zone.to_ambiguous_zoned_datetime(local);
    match candidates.offset() {
        AmbiguousOffset::Gap { before, after } => Err(format!(
            "{local} does not exist in {name}: the clocks skip it, going from offset {before} to {after}"
        )),
        AmbiguousOffset::Fold { before, after } => Err(format!(
            "{local} is ambiguous in {name}: the clocks go back, so it happens twice; write it with the offset {before} or {after}"
        )),
        AmbiguousOffset::Unambiguous { .. } => {
            candidates.unambiguous().map_err(|error| error.to_string())
        }
    }
}
