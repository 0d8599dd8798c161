//! The time of a record. A calendar library would be built by every crate that defines a tool.

use crate::platform::SystemTime;

/// RFC 3339 to the microsecond, so that the texts sort as the times do.
pub(crate) fn now() -> String {
    let since_1970 = SystemTime::now()
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    let (seconds, micros) = (since_1970.as_secs(), since_1970.subsec_micros());
    let (mut days, mut year, mut month) = (seconds / 86_400, 1970_u32, 1);
    loop {
        let is_leap =
            year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = match month {
            2 => 28 + u64::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if days < length {
            break;
        }
        days -= length;
        (year, month) = (year + month / 12, month % 12 + 1);
    }
    let (day, hour, minute, second) = (
        days + 1,
        seconds / 3600 % 24,
        seconds / 60 % 60,
        seconds % 60,
    );
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{micros:06}Z")
}
